//! A look at the working tree that is quick whatever lies in it, for hooks.
//!
//! A gate must know every file's content. A hook only wants to know what its session has changed, and
//! an agent waits for it. So a large file is known by its size and time, and an untracked folder
//! of thousands of files only by its name.

use std::collections::BTreeSet;
use std::path::Path;

use super::Project;
use super::changes::{content, tracked_differing_from, untracked_below};
use crate::error::Result;
use crate::event::Hash;
use crate::model::changes::Baseline;

/// An untracked folder with more entries than this is not looked into.
const MOST_IN_A_FOLDER: usize = 500;
/// How much a glance reads. Further files are known by their size and time.
const MOST_HASHED_BYTES: u64 = 16 << 20;
const MOST_HASHED_FILES: usize = 2000;

pub struct Glance {
    pub baseline: Baseline,
    /// Whether it has every file's content, as [`Project::baseline`] would.
    pub is_exact: bool,
}

impl Project {
    /// How the working tree stands, wherever that may differ from `commit`.
    pub fn glance(&self, commit: Option<String>) -> Result<Glance> {
        let (paths, bulky) = self.paths_at_a_glance(commit.as_deref())?;
        let mut glance = Glance {
            is_exact: bulky.is_empty(),
            baseline: Baseline {
                commit,
                ..Baseline::default()
            },
        };

        let mut bytes_left = MOST_HASHED_BYTES;
        for (position, name) in paths.into_iter().enumerate() {
            let path = self.root.join(&name);
            let length = path.symlink_metadata().map_or(0, |file| file.len());

            let known_by = if position < MOST_HASHED_FILES && length <= bytes_left {
                bytes_left -= length;
                content(&path)
            } else {
                glance.is_exact = false;
                size_and_time(&path)
            };
            glance.baseline.files.insert(name, known_by);
        }

        let folders = bulky.into_iter().map(|name| (name, Some(bulky_folder())));
        glance.baseline.files.extend(folders);
        Ok(glance)
    }

    /// The paths that are not as they were at an earlier glance.
    pub fn changed_since_a_glance(&self, then: &Baseline) -> Result<BTreeSet<String>> {
        let (mut paths, mut bulky) = self.paths_at_a_glance(then.commit.as_deref())?;
        let mut known = then.files.keys().cloned().collect();
        self.keep_only_work(&mut known);
        paths.append(&mut known);
        paths.append(&mut bulky);

        paths.retain(|path| match then.files.get(path) {
            Some(before) => !self.is_as_at_a_glance(path, *before),
            // The path was then as in the commit, and now is not. With no commit it was absent.
            None => then.commit.is_some() || self.root.join(path).symlink_metadata().is_ok(),
        });
        Ok(paths)
    }

    /// Whether the path has what a glance has noted of it.
    pub fn is_as_at_a_glance(&self, name: &str, before: Option<Hash>) -> bool {
        let path = self.root.join(name);
        if before == Some(bulky_folder()) {
            return path.is_dir();
        }

        let length = path.symlink_metadata().map_or(0, |file| file.len());
        size_and_time(&path) == before || (length <= MOST_HASHED_BYTES && content(&path) == before)
    }

    /// The paths that may not be as they are in `commit`, and the folders that were not looked into.
    fn paths_at_a_glance(
        &self,
        commit: Option<&str>,
    ) -> Result<(BTreeSet<String>, BTreeSet<String>)> {
        let Some(commit) = commit else {
            return Ok((self.possibly_changed(None)?, BTreeSet::new()));
        };

        let mut paths = tracked_differing_from(&self.root, commit)?;
        let mut bulky = BTreeSet::new();
        let mut has_small_folders = false;
        for name in untracked_below(&self.root, &["--directory", "--no-empty-directory"])? {
            let path = self.root.join(&name);
            if !path.symlink_metadata().is_ok_and(|it| it.is_dir()) {
                paths.insert(name);
            } else if self.walk(&path).entries().nth(MOST_IN_A_FOLDER).is_some() {
                bulky.insert(name);
            } else {
                has_small_folders = true;
            }
        }

        if has_small_folders {
            let patterns: Vec<_> = bulky.iter().map(|it| excluding(it)).collect();
            let flags: Vec<_> = patterns.iter().map(String::as_str).collect();
            paths.extend(untracked_below(&self.root, &flags)?);
        }

        self.keep_only_work(&mut paths);
        self.keep_only_work(&mut bulky);
        Ok((paths, bulky))
    }
}

/// Whether a file may have changed since the glance `then`, given the paths that are known to have.
pub fn may_differ(path: &str, then: &Baseline, changed: &BTreeSet<String>) -> bool {
    let is_unseen = |folder: &str| {
        changed.contains(folder) || then.files.get(folder) == Some(&Some(bulky_folder()))
    };
    let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);

    changed.contains(path) || folders.any(is_unseen)
}

/// The flag that keeps git out of a folder. A pathspec would only hide what git has found there.
fn excluding(folder: &str) -> String {
    let mut flag = "--exclude=/".to_owned();
    for c in folder.chars() {
        if r"\*?[ ".contains(c) {
            flag.push('\\');
        }
        flag.push(c);
    }
    flag + "/"
}

fn bulky_folder() -> Hash {
    Hash::of("a folder that was not looked into")
}

fn size_and_time(path: &Path) -> Option<Hash> {
    let file = path.symlink_metadata().ok()?;
    Some(Hash::of(format!(
        "{} bytes at {:?}",
        file.len(),
        file.modified().ok()
    )))
}
