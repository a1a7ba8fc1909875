//! What has really changed in the working tree since some work began, commits included.

use std::collections::BTreeSet;
use std::fs::Metadata;
use std::io::Read;
use std::path::Path;

use ignore::WalkBuilder;

use super::file_hash::hash_whole_file;
use super::git::{self, Repository, is_object_id};
use super::hint::is_glob;
use super::walk::{CONTEXTS_DIR, TEMPORARY_VIEW, regular_files};
use super::{Project, STORE_DIR};
use crate::disk::open_regular;
use crate::error::{Error, Result};
use crate::event::Hash;
use crate::model::changes::{Baseline, Changes, Difference, Fingerprint, digest};
use crate::model::guard::covers;

/// How many entries of a watched folder are looked at.
const WATCHED_ENTRIES: usize = 1000;
/// About a second's worth of each.
const QUICKLY_READ_FILES: usize = 50_000;
const QUICKLY_READ_BYTES: u64 = 1 << 30;
/// What the start of a file that `handoff report` wrote holds.
const REPORT_TITLE: &str = "<title>Handoff report</title>";
const REPORT_START_BYTES: u64 = 1024;

/// The records that a git command prints with `-z`.
fn git_records(dir: &Path, arguments: &[&str]) -> Result<BTreeSet<String>> {
    let listing = git::read(dir, arguments)?;
    let records = listing
        .split('\0')
        .filter(|record| !record.is_empty())
        // Git lists a nested repository with a slash at its end.
        .map(|record| record.trim_end_matches('/').to_owned());
    Ok(records.collect())
}

/// The paths below `dir` that git tracks, or would if they were added.
pub fn not_ignored(dir: &Path) -> Result<BTreeSet<String>> {
    git_records(
        dir,
        &[
            "ls-files",
            "-z",
            "--cached",
            "--others",
            "--exclude-standard",
        ],
    )
}

/// The paths below `dir` that may differ from `commit`, or without one, all that git would track.
pub fn differing_from(dir: &Path, commit: Option<&str>) -> Result<BTreeSet<String>> {
    let Some(commit) = commit.filter(|commit| is_object_id(commit)) else {
        return not_ignored(dir);
    };

    let mut paths = untracked_below(dir, &[])?;
    paths.append(&mut tracked_differing_from(dir, commit)?);
    Ok(paths)
}

/// The paths below `dir` that git neither tracks nor ignores. `flags` are those of `git ls-files`.
pub(super) fn untracked_below(dir: &Path, flags: &[&str]) -> Result<BTreeSet<String>> {
    let listing = ["ls-files", "-z", "--others", "--exclude-standard"];
    git_records(dir, &[&listing, flags].concat())
}

pub(super) fn tracked_differing_from(dir: &Path, commit: &str) -> Result<BTreeSet<String>> {
    // A partial clone may lack what the commit's files held. Its trees are always there.
    differing_in_content(dir, commit)
        .or_else(|error| differing_by_way_of_head(dir, commit).or(Err(error)))
}

/// The tracked paths that later commits have changed, and those that have changed since the last.
fn differing_by_way_of_head(dir: &Path, commit: &str) -> Result<BTreeSet<String>> {
    let diff = [
        "diff-tree",
        "-r",
        "-z",
        "--relative",
        "--name-only",
        commit,
        "HEAD",
    ];
    let mut paths = git_records(dir, &diff)?;

    paths.append(&mut differing_in_content(dir, "HEAD")?);
    Ok(paths)
}

/// The tracked paths that differ from the commit in more than their line ends.
fn differing_in_content(dir: &Path, commit: &str) -> Result<BTreeSet<String>> {
    let diff = [
        "diff",
        "--numstat",
        "-z",
        "--relative",
        "--no-renames",
        "--no-ext-diff",
        "--no-textconv",
        "--ignore-submodules=none",
        "--ignore-cr-at-eol",
        commit,
        "--",
    ];

    let mut paths = BTreeSet::new();
    for record in git_records(dir, &diff)? {
        // The path comes after the counts of added and removed lines.
        if let Some(path) = record.splitn(3, '\t').nth(2) {
            paths.insert(path.to_owned());
        }
    }
    Ok(paths)
}

/// What is at a path: a file's content, a symlink's target, or a nested repository's commit and
/// changes.
pub fn content(path: &Path) -> Option<Hash> {
    let metadata = path.symlink_metadata().ok()?;
    if metadata.is_symlink() {
        let target = path.read_link().ok()?;
        Some(Hash::of(target.as_os_str().as_encoded_bytes()))
    } else if metadata.is_file() {
        Some(file_content(path, &metadata))
    } else {
        repository_content(path)
    }
}

fn file_content(path: &Path, metadata: &Metadata) -> Hash {
    let hash = match hash_whole_file(path) {
        Some((hash, _)) => hash,
        // A file that cannot be read is still there, and still changes.
        None => Hash::of(format!("{} {:?}", metadata.len(), metadata.modified())),
    };

    if is_executable(metadata) {
        Hash::of(format!("executable {hash}"))
    } else {
        hash
    }
}

#[cfg(unix)]
fn is_executable(metadata: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;

    const OWNER_MAY_EXECUTE: u32 = 0o100;
    metadata.mode() & OWNER_MAY_EXECUTE != 0
}

#[cfg(not(unix))]
fn is_executable(_: &Metadata) -> bool {
    false
}

fn repository_content(top: &Path) -> Option<Hash> {
    let commit = Repository::at(top)?.checkout().commit;

    let mut changes = Changes::new();
    for name in differing_from(top, commit.as_deref()).unwrap_or_default() {
        let hash = content(&top.join(&name));
        changes.insert(name, hash);
    }
    Some(Hash::of(format!("{commit:?} {}", digest(&changes))))
}

impl Project {
    /// Whether the ledger writes this path, so that a change to it is nobody's work.
    pub fn is_ours(&self, path: &str, views: &[String]) -> bool {
        let is_internal = path
            .split('/')
            .any(|part| part == STORE_DIR || part == TEMPORARY_VIEW);
        let is_role_context =
            path.ends_with(".md") && path.rsplit('/').nth(1) == Some(CONTEXTS_DIR);

        is_internal || is_role_context || views.iter().any(|view| view != "." && covers(view, path))
    }

    /// The paths that may not be as they are in `commit`. Without git, that is all of them.
    pub(super) fn possibly_changed(&self, commit: Option<&str>) -> Result<BTreeSet<String>> {
        let mut paths = if self.repository.is_some() {
            differing_from(&self.root, commit)?
        } else if commit.is_none() {
            self.all_but_folders()?
        } else {
            return Err(Error::refused(
                "the work began in a git repository, and this is none",
                "run this in the repository",
            ));
        };

        self.keep_only_work(&mut paths);
        Ok(paths)
    }

    /// Leaves out our own files, and the repository's other worktrees where those lie inside this.
    pub(super) fn keep_only_work(&self, paths: &mut BTreeSet<String>) {
        let views = self.view_places();
        paths.retain(|path| !self.is_ours(path, &views) && !self.is_our_report(path));

        if let Some(repository) = &self.repository
            && !paths.is_empty()
        {
            for top in repository.linked_worktrees() {
                if let Some(path) = self.name_of(&top) {
                    paths.remove(&path);
                }
            }
        }
    }

    fn is_our_report(&self, path: &str) -> bool {
        if !path.ends_with(".html") && !path.ends_with(".htm") {
            return false;
        }
        let Ok(file) = open_regular(&self.root.join(path)) else {
            return false;
        };

        let mut start = Vec::new();
        let _ = file.take(REPORT_START_BYTES).read_to_end(&mut start);
        let start = String::from_utf8_lossy(&start);
        // A template of the report has the same title, and a blank for its nonce.
        start.contains(REPORT_TITLE) && start.contains("'nonce-") && !start.contains("'nonce-{")
    }

    fn all_but_folders(&self) -> Result<BTreeSet<String>> {
        let walk = self.walk(&self.root);
        let paths = walk
            .entries()
            .filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir()))
            .filter_map(|entry| self.name_of(entry.path()))
            .collect();

        walk.check_complete()?;
        Ok(paths)
    }

    /// What the working tree holds now, wherever that may differ from `commit`.
    pub fn baseline(&self, commit: Option<String>) -> Result<Baseline> {
        let paths = self.possibly_changed(commit.as_deref())?;
        Ok(Baseline {
            files: self.with_contents(paths).collect(),
            commit,
            listing: None,
        })
    }

    fn with_contents(
        &self,
        paths: BTreeSet<String>,
    ) -> impl Iterator<Item = (String, Option<Hash>)> {
        paths.into_iter().map(|path| {
            let hash = content(&self.root.join(&path));
            (path, hash)
        })
    }

    /// As [`baseline`](Self::baseline), also watching these files and folders where git ignores
    /// them.
    pub fn baseline_watching(
        &self,
        commit: Option<String>,
        watched: &[String],
    ) -> Result<Baseline> {
        let mut baseline = self.baseline(commit)?;
        let literal: Vec<_> = watched.iter().filter(|path| !is_glob(path)).collect();

        let mut paths = BTreeSet::new();
        for path in &literal {
            if *path != "." {
                paths.extend(self.watched_files(path));
            }
        }
        paths.retain(|path| !baseline.files.contains_key(path));
        if !paths.is_empty() && self.repository.is_some() {
            let seen_by_git = not_ignored(&self.root)?;
            paths.retain(|path| !seen_by_git.contains(path));
        }

        // A path that does not exist is recorded as missing, so that creating it is a change.
        for path in literal {
            if !self.root.join(path).exists() {
                paths.insert(path.clone());
            }
        }

        baseline.files.extend(self.with_contents(paths));
        Ok(baseline)
    }

    /// The first files at or below a path, whether or not they are ignored.
    fn watched_files(&self, path: &str) -> Vec<String> {
        let walk = WalkBuilder::new(self.root.join(path))
            .standard_filters(false)
            .build();
        regular_files(walk.flatten().take(WATCHED_ENTRIES))
            .filter_map(|file| self.name_of(&file))
            .collect()
    }

    /// Each file that is not as it was, with what it holds now.
    pub fn changes_since(&self, baseline: &Baseline) -> Result<Changes> {
        let paths = self.possibly_changed(baseline.commit.as_deref())?;
        Ok(self.changes_among(paths, baseline))
    }

    /// `paths` are those that may differ from the baseline's commit.
    fn changes_among(&self, mut paths: BTreeSet<String>, baseline: &Baseline) -> Changes {
        let mut dirty_then = baseline.files.keys().cloned().collect();
        self.keep_only_work(&mut dirty_then);
        paths.append(&mut dirty_then);

        let mut changes = Changes::new();
        for (path, now) in self.with_contents(paths) {
            let is_changed = match baseline.files.get(&path) {
                Some(then) => *then != now,
                // The path was then as in the commit, and now is not. With no commit it was absent.
                None => baseline.commit.is_some() || now.is_some(),
            };
            if is_changed {
                changes.insert(path, now);
            }
        }
        changes
    }

    /// `None` if it cannot be told, as when the fingerprint's commit is not in this clone.
    pub fn difference_from(&self, fingerprint: &Fingerprint) -> Option<Difference> {
        let paths = self.possibly_changed(fingerprint.commit.as_deref()).ok()?;
        Some(self.difference_among(paths, fingerprint))
    }

    fn difference_among(&self, paths: BTreeSet<String>, fingerprint: &Fingerprint) -> Difference {
        let Some(then) = fingerprint.digest else {
            let baseline = Baseline {
                commit: fingerprint.commit.clone(),
                files: fingerprint.files.clone(),
                listing: None,
            };
            return Difference::In(self.changes_among(paths, &baseline).into_keys().collect());
        };

        if digest(&self.with_contents(paths).collect()) == then {
            Difference::In(Vec::new())
        } else {
            Difference::Somewhere
        }
    }

    /// As [`difference_from`](Self::difference_from), but also `None` if it would take long to read
    /// the files that are not committed.
    pub fn quick_difference_from(&self, fingerprint: &Fingerprint) -> Option<Difference> {
        let paths = self.possibly_changed(fingerprint.commit.as_deref()).ok()?;
        let length = |path: &String| Some(self.root.join(path).symlink_metadata().ok()?.len());

        let is_quick = paths.len() <= QUICKLY_READ_FILES
            && paths.iter().filter_map(length).sum::<u64>() <= QUICKLY_READ_BYTES;
        is_quick.then(|| self.difference_among(paths, fingerprint))
    }

    /// The paths that git tracks; `None` outside git.
    pub fn tracked(&self) -> Result<Option<BTreeSet<String>>> {
        if self.repository.is_none() {
            return Ok(None);
        }
        git_records(&self.root, &["ls-files", "-z", "--cached"]).map(Some)
    }

    /// Whether there was a file at this path when the baseline was taken.
    pub fn existed(&self, baseline: &Baseline, path: &str) -> bool {
        if let Some(then) = baseline.files.get(path) {
            return then.is_some();
        }

        match &baseline.commit {
            Some(commit) if is_object_id(commit) => {
                let object = format!("{commit}:./{path}");
                git::read(&self.root, &["cat-file", "-e", &object]).is_ok()
            }
            _ => false,
        }
    }
}
