//! What has really changed in the working tree since some work began, commits included.

mod git_paths;
mod huge_files;
mod own_files;
mod path_content;

use std::collections::BTreeSet;

use ignore::WalkBuilder;

use super::Project;
use super::git::{self, is_object_id};
use super::hint::is_glob;
use super::walk::regular_files;
use crate::error::{Error, Result};
use crate::event::Hash;
use crate::model::changes::{Baseline, Changes, Difference, Fingerprint, digest};

pub use git_paths::differing_from;
pub(super) use git_paths::{not_ignored, tracked_differing_from, untracked_below};
pub use path_content::content;

/// How many entries of a watched folder are looked at.
const WATCHED_ENTRIES: usize = 1000;
/// Reading this many files, or this many bytes, takes about a second.
const QUICKLY_READ_FILES: usize = 50_000;
const QUICKLY_READ_BYTES: u64 = 1 << 30;

impl Project {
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
            let hash = self.content_of(&path);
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

    /// The paths that differed from its commit when the baseline was taken, apart from our own.
    /// Git no longer lists one that has been put back since, though that is a change too.
    pub(super) fn work_listed_in(&self, baseline: &Baseline) -> BTreeSet<String> {
        let mut paths = baseline.files.keys().cloned().collect();
        self.keep_only_work(&mut paths);
        paths
    }

    /// `paths` are those that may differ from the baseline's commit.
    fn changes_among(&self, mut paths: BTreeSet<String>, baseline: &Baseline) -> Changes {
        paths.append(&mut self.work_listed_in(baseline));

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
            return Difference::In(self.changed_names_among(paths, fingerprint));
        };

        if digest(&self.with_contents(paths).collect()) == then {
            Difference::In(Vec::new())
        } else {
            Difference::Somewhere
        }
    }

    /// As [`changes_among`](Self::changes_among), for a fingerprint that lists its files. Only those
    /// are read, since any other path differs whatever it holds.
    fn changed_names_among(&self, paths: BTreeSet<String>, then: &Fingerprint) -> Vec<String> {
        let mut changed = paths;
        changed.retain(|path| !then.files.contains_key(path));
        // With no commit, such a path was absent, and may be so still.
        if then.commit.is_none() {
            changed.retain(|path| self.content_of(path).is_some());
        }

        let baseline = Baseline {
            commit: then.commit.clone(),
            files: then.files.clone(),
            listing: None,
        };
        changed.extend(self.changes_among(BTreeSet::new(), &baseline).into_keys());
        changed.into_iter().collect()
    }

    /// As [`difference_from`](Self::difference_from), but also `None` if it would take long to read
    /// the files that are not committed.
    pub fn quick_difference_from(&self, fingerprint: &Fingerprint) -> Option<Difference> {
        let paths = self.possibly_changed(fingerprint.commit.as_deref()).ok()?;

        let is_quick = if fingerprint.digest.is_none() && fingerprint.commit.is_some() {
            self.can_read_quickly(&fingerprint.files.keys().cloned().collect())
        } else {
            self.can_read_quickly(&paths)
        };
        if !is_quick {
            return None;
        }
        Some(self.difference_among(paths, fingerprint))
    }

    pub(super) fn can_read_quickly(&self, paths: &BTreeSet<String>) -> bool {
        if paths.len() > QUICKLY_READ_FILES {
            return false;
        }

        let mut bytes = 0;
        for path in paths {
            if let Ok(file) = self.root.join(path).symlink_metadata() {
                bytes += file.len();
            }
        }
        bytes <= QUICKLY_READ_BYTES
    }

    /// The paths that git tracks; `None` outside git.
    pub fn tracked(&self) -> Result<Option<BTreeSet<String>>> {
        if self.repository.is_none() {
            return Ok(None);
        }
        git_paths::tracked_below(&self.root).map(Some)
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
