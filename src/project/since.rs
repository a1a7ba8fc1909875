//! Which files have changed since a moment in the past, as far as git and the files' times tell.

use std::collections::BTreeSet;
use std::fs::Metadata;
use std::path::Path;
use std::time::{Duration, Instant, UNIX_EPOCH};

use super::Project;
use super::git::{self, Repository, is_object_id};
use crate::event::Timestamp;
use crate::model::changes::PACKAGE_FOLDERS;

/// This many commits' ids fit on a command line on every system.
const COMMITS_AT_A_TIME: usize = 400;

impl Project {
    /// The time by which a look at the working tree must be over.
    pub fn check_deadline(&self) -> Instant {
        Instant::now() + Duration::from_millis(self.config.resume.check_millis.into())
    }

    /// The paths that are not as they are in `commit`; `None` if git cannot tell in time.
    /// A submodule's files are named one by one. Untracked packages are nobody's work, and are left out.
    pub fn differing_by(&self, commit: &str, deadline: Instant) -> Option<BTreeSet<String>> {
        self.repository.as_ref()?;

        let mut paths = differing_in(&self.root, commit, deadline)?;
        self.keep_only_work(&mut paths);
        Some(paths)
    }

    /// The commits that were made in this worktree since `time`, when it was at the commit `then`,
    /// as its reflog tells.
    fn commits_made_here(
        &self,
        then: &str,
        time: Timestamp,
        deadline: Instant,
    ) -> Option<Vec<String>> {
        let reflog = self.repository.as_ref()?.git_dir.join("logs/HEAD");
        if !reflog.is_file() {
            return None;
        }

        let since = format!("--since={}", time.to_rfc3339_seconds());
        let log = [
            "log",
            "--walk-reflogs",
            "--extended-regexp",
            "--grep-reflog=^(commit|cherry-pick|revert)",
            "--format=%H",
            &since,
            "HEAD",
            "--",
        ];
        let listing = git::read_until(&self.root, &log, deadline)?;

        // Git's times are whole seconds, so `then` and earlier ones may be among them.
        let later = listing.lines().take_while(|commit| *commit != then);
        Some(later.map(str::to_owned).collect())
    }

    fn paths_changed_by(&self, commits: &[String], deadline: Instant) -> Option<BTreeSet<String>> {
        let mut paths = BTreeSet::new();

        for batch in commits.chunks(COMMITS_AT_A_TIME) {
            let mut log = vec![
                "log",
                "--no-walk",
                "--no-merges",
                "--name-only",
                "-z",
                "--relative",
                "--no-renames",
                "--format=",
            ];
            log.extend(batch.iter().map(String::as_str));
            log.push("--");

            let listing = git::read_until(&self.root, &log, deadline)?;
            paths.append(&mut paths_in(&listing));
        }
        Some(paths)
    }

    /// Keeps only the paths that were changed by the work which began at the time `began`, on the
    /// commit `then`. A switch of branch, a merge or a pull changes files too, by others' commits.
    /// If git cannot tell in time, all the paths stay.
    pub fn leave_out_others_commits(&self, paths: &mut Vec<String>, then: &str, began: Timestamp) {
        let Some(now) = self.checked_out().commit else {
            return;
        };
        if now == then || paths.is_empty() {
            return;
        }

        let deadline = self.check_deadline();
        if let Some(commits) = self.commits_made_here(then, began, deadline)
            && let Some(committed) = self.paths_changed_by(&commits, deadline)
            && let Some(uncommitted) = self.differing_by(&now, deadline)
        {
            paths.retain(|path| committed.contains(path) || uncommitted.contains(path));
        }
    }

    /// The last commit of this branch that is older than `time`.
    pub fn commit_at(&self, time: Timestamp) -> Option<String> {
        let repository = self.repository.as_ref()?;
        let before = format!("--before={}", time.to_rfc3339_seconds());
        let listing = repository.run(&["rev-list", "-1", &before, "HEAD"])?;

        let commit = listing.trim();
        is_object_id(commit).then(|| commit.to_owned())
    }

    /// Whether the file was written after `time`.
    pub fn is_touched_since(&self, path: &str, time: Timestamp) -> bool {
        self.touched(path) >= Some(time)
    }

    /// When the file was last written, moved or given another mode. For one that is gone, its
    /// folder's time counts.
    pub fn touched(&self, path: &str) -> Option<Timestamp> {
        let path = self.root.join(path);
        let nearest = path.ancestors().find_map(|it| it.symlink_metadata().ok());
        time_of_change(&nearest?)
    }

    /// When the file was created, or where the file system does not say, last changed.
    pub fn creation_time(&self, relative: &str) -> Option<Timestamp> {
        let file = self.root.join(relative).metadata().ok()?;
        if !file.is_file() {
            return None;
        }

        let time = file.created().or_else(|_| file.modified()).ok()?;
        let since_1970 = time.duration_since(UNIX_EPOCH).ok()?;
        let micros = i64::try_from(since_1970.as_micros()).ok()?;
        Some(Timestamp::from_micros(micros))
    }
}

/// The paths below `dir` that are not as they are in `commit`.
fn differing_in(dir: &Path, commit: &str, deadline: Instant) -> Option<BTreeSet<String>> {
    if !is_object_id(commit) {
        return None;
    }

    let diff = [
        "diff",
        "--name-only",
        "-z",
        "--relative",
        "--no-renames",
        "--no-ext-diff",
        "--ignore-submodules=none",
        commit,
        "--",
    ];
    let exclusions = PACKAGE_FOLDERS.map(|name| format!("--exclude={name}/"));
    let mut list_untracked = vec!["ls-files", "-z", "--others", "--exclude-standard"];
    list_untracked.extend(exclusions.iter().map(String::as_str));

    let [tracked, untracked] = git::read_both_until(dir, [&diff, &list_untracked], deadline)?;
    let mut paths = paths_in(&untracked);
    for path in paths_in(&tracked) {
        match differing_in_submodule(dir, &path, commit, deadline) {
            Some(inner) => paths.extend(inner.iter().map(|inner| format!("{path}/{inner}"))),
            None => {
                paths.insert(path);
            }
        }
    }
    Some(paths)
}

/// What differs inside `path`, if that is a submodule which `commit` had already.
fn differing_in_submodule(
    dir: &Path,
    path: &str,
    commit: &str,
    deadline: Instant,
) -> Option<BTreeSet<String>> {
    let top = dir.join(path);
    Repository::at(&top)?;

    let link = format!("{commit}:./{path}");
    let commit_then = git::read_until(dir, &["rev-parse", &link], deadline)?;
    differing_in(&top, commit_then.trim(), deadline)
}

/// The paths that git has printed with `-z`.
fn paths_in(listing: &str) -> BTreeSet<String> {
    let paths = listing
        .split_terminator('\0')
        .map(|path| path.trim_end_matches('/'))
        .filter(|path| !path.is_empty());
    paths.map(str::to_owned).collect()
}

/// A rename or a change of mode leaves the time of modification as it was, but not this one.
#[cfg(unix)]
pub(super) fn time_of_change(file: &Metadata) -> Option<Timestamp> {
    use std::os::unix::fs::MetadataExt;

    let micros = file
        .ctime()
        .checked_mul(1_000_000)?
        .checked_add(file.ctime_nsec() / 1000)?;
    Some(Timestamp::from_micros(micros))
}

#[cfg(not(unix))]
pub(super) fn time_of_change(file: &Metadata) -> Option<Timestamp> {
    file.modified().ok().map(Timestamp::from_system)
}
