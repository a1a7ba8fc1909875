//! What has really changed in the working tree since some work began, commits included.

use std::collections::BTreeSet;
use std::path::Path;

use super::file_hash::hash_whole_file;
use super::git::{self, Repository, is_object_id};
use super::{Project, STORE_DIR};
use crate::error::{Error, Result};
use crate::event::Hash;
use crate::model::changes::{Baseline, Changes, digest};
use crate::model::guard::covers;

/// How many entries of a watched folder are looked at.
const WATCHED: usize = 1000;

fn names(listing: &str) -> impl Iterator<Item = String> {
    listing
        .split('\0')
        .filter(|name| !name.is_empty())
        .map(|name| name.trim_end_matches('/').to_owned())
}

/// The paths below `dir` that may differ from `commit`, or without one, all that git would track.
pub fn differing_from(dir: &Path, commit: Option<&str>) -> Result<BTreeSet<String>> {
    let Some(commit) = commit.filter(|commit| is_object_id(commit)) else {
        return Ok(names(&git::read(
            dir,
            &[
                "ls-files",
                "-z",
                "--cached",
                "--others",
                "--exclude-standard",
            ],
        )?)
        .collect());
    };
    let options = [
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
    let changed = git::read(dir, &options)?;
    let changed = names(&changed).filter_map(|line| Some(line.splitn(3, '\t').nth(2)?.to_owned()));
    Ok(changed
        .chain(names(&git::read(
            dir,
            &["ls-files", "-z", "--others", "--exclude-standard"],
        )?))
        .collect())
}

/// What is at a path: a file's content, a symlink's target, or a nested repository's commit and changes.
pub fn content(path: &Path) -> Option<Hash> {
    let found = path.symlink_metadata().ok()?;
    if found.is_symlink() {
        return Some(Hash::of(
            path.read_link().ok()?.as_os_str().as_encoded_bytes(),
        ));
    }
    if found.is_file() {
        // A file that cannot be read is still there, and still changes.
        let hash = hash_whole_file(path).map_or_else(
            || Hash::of(format!("{} {:?}", found.len(), found.modified())),
            |(hash, _)| hash,
        );
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::mode(&found) & 0o100 != 0 {
            return Some(Hash::of(format!("executable {hash}")));
        }
        return Some(hash);
    }
    let commit = Repository::at(path)?.checkout().commit;
    let inner = differing_from(path, commit.as_deref()).unwrap_or_default();
    let changes: Changes = inner
        .into_iter()
        .map(|name| (name.clone(), content(&path.join(name))))
        .collect();
    Some(Hash::of(format!("{commit:?} {}", digest(&changes))))
}

impl Project {
    /// Whether the ledger writes this path, so that a change to it is nobody's work.
    pub fn is_ours(&self, path: &str, views: &[String]) -> bool {
        path.split('/')
            .any(|part| [STORE_DIR, ".handoff-new.tmp"].contains(&part))
            || (path.ends_with(".md") && path.rsplit('/').nth(1) == Some(".context"))
            || views.iter().any(|view| view != "." && covers(view, path))
    }

    fn suspects(&self, commit: Option<&str>) -> Result<BTreeSet<String>> {
        let mut paths = match &self.repository {
            Some(_) => differing_from(&self.root, commit)?,
            None if commit.is_some() => {
                return Err(Error::refused(
                    "the work began in a git repository, and this is none",
                    "run this in the repository",
                ));
            }
            None => {
                let entries = self
                    .walk(&self.root)
                    .build()
                    .flatten()
                    .filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir()));
                entries
                    .filter_map(|entry| self.relative(&self.root, entry.path().to_str()?))
                    .collect()
            }
        };
        let views = self.view_places();
        paths.retain(|path| !self.is_ours(path, &views));
        Ok(paths)
    }

    pub fn baseline(&self, commit: Option<String>) -> Result<Baseline> {
        let files = self
            .suspects(commit.as_deref())?
            .into_iter()
            .map(|path| (content(&self.root.join(&path)), path));
        Ok(Baseline {
            files: files.map(|(hash, path)| (path, hash)).collect(),
            commit,
        })
    }

    /// As [`baseline`](Self::baseline), also watching these files and folders where git ignores them.
    pub fn baseline_watching(
        &self,
        commit: Option<String>,
        watched: &[String],
    ) -> Result<Baseline> {
        let mut baseline = self.baseline(commit)?;
        let literal = watched
            .iter()
            .filter(|path| !super::hint::is_glob(path) && *path != ".");
        let below = |path: &String| {
            ignore::WalkBuilder::new(self.root.join(path))
                .standard_filters(false)
                .build()
                .flatten()
        };
        let files = literal
            .flat_map(|path| super::file_hash::regular_files(below(path).take(WATCHED)))
            .filter_map(|file| self.relative(&self.root, file.to_str()?));
        let mut files: BTreeSet<_> = files
            .filter(|path| !baseline.files.contains_key(path))
            .collect();
        if !files.is_empty() && self.repository.is_some() {
            let seen_by_git = differing_from(&self.root, None)?;
            files.retain(|path| !seen_by_git.contains(path));
        }
        files.extend(
            watched
                .iter()
                .filter(|path| !self.root.join(path).exists() && !super::hint::is_glob(path))
                .cloned(),
        );
        baseline.files.extend(
            files
                .into_iter()
                .map(|path| (path.clone(), content(&self.root.join(path)))),
        );
        Ok(baseline)
    }

    /// Each file that is not as it was, with what it holds now.
    pub fn changes_since(&self, baseline: &Baseline) -> Result<Changes> {
        let mut paths = self.suspects(baseline.commit.as_deref())?;
        let views = self.view_places();
        paths.extend(
            baseline
                .files
                .keys()
                .filter(|path| !self.is_ours(path, &views))
                .cloned(),
        );
        let now = paths
            .into_iter()
            .map(|path| (content(&self.root.join(&path)), path));
        let is_change = |(hash, path): &(Option<Hash>, String)| match baseline.files.get(path) {
            Some(then) => then != hash,
            None => baseline.commit.is_some() || hash.is_some(),
        };
        Ok(now
            .filter(is_change)
            .map(|(hash, path)| (path, hash))
            .collect())
    }

    /// Whether there was a file at this path when the baseline was taken.
    pub fn existed(&self, baseline: &Baseline, path: &str) -> bool {
        let is_committed = |commit: &String| {
            is_object_id(commit)
                && git::read(
                    &self.root,
                    &["cat-file", "-e", &format!("{commit}:./{path}")],
                )
                .is_ok()
        };
        baseline.files.get(path).map_or_else(
            || baseline.commit.as_ref().is_some_and(is_committed),
            Option::is_some,
        )
    }
}
