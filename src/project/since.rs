//! Which files have changed since a moment in the past, as far as git and the files' times tell.

use std::collections::BTreeSet;
use std::time::{Duration, Instant, UNIX_EPOCH};

use super::Project;
use super::git::{self, is_object_id};
use crate::event::Timestamp;

impl Project {
    /// The time by which a look at the working tree must be over.
    pub fn check_deadline(&self) -> Instant {
        Instant::now() + Duration::from_millis(self.config.resume.check_millis.into())
    }

    /// The paths that are not as they are in `commit`; `None` if git cannot tell in time.
    pub fn differing_by(&self, commit: &str, deadline: Instant) -> Option<BTreeSet<String>> {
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
            commit,
            "--",
        ];
        let untracked = ["ls-files", "-z", "--others", "--exclude-standard"];
        let mut paths = self.paths_from_git(&diff, deadline)?;
        paths.extend(self.paths_from_git(&untracked, deadline)?);
        Some(paths)
    }

    /// The paths in commits that were made since `time`, and that `commit` lacks.
    pub fn committed_since(
        &self,
        commit: &str,
        time: Timestamp,
        deadline: Instant,
    ) -> Option<BTreeSet<String>> {
        if !is_object_id(commit) {
            return None;
        }

        let since = format!("--since={}", time.to_rfc3339_seconds());
        let range = format!("{commit}..HEAD");
        let log = [
            "log",
            "--name-only",
            "-z",
            "--relative",
            "--no-renames",
            "--no-merges",
            "--format=",
            &since,
            &range,
            "--",
        ];
        self.paths_from_git(&log, deadline)
    }

    fn paths_from_git(&self, arguments: &[&str], deadline: Instant) -> Option<BTreeSet<String>> {
        self.repository.as_ref()?;
        let listing = git::read_until(&self.root, arguments, deadline)?;

        let views = self.view_places();
        let paths = listing
            .split_terminator('\0')
            .map(|path| path.trim_end_matches('/'))
            .filter(|path| !path.is_empty() && !self.is_ours(path, &views));
        Some(paths.map(str::to_owned).collect())
    }

    /// Whether the file was written after `time`. For one that is gone, its folder's time counts.
    pub fn is_touched_since(&self, path: &str, time: Timestamp) -> bool {
        let path = self.root.join(path);
        let nearest = path.ancestors().find_map(|it| it.symlink_metadata().ok());
        let modified = nearest.and_then(|metadata| metadata.modified().ok());

        let then = UNIX_EPOCH + Duration::from_micros(time.micros().try_into().unwrap_or(0));
        modified.is_some_and(|modified| modified >= then)
    }
}
