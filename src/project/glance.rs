//! A look at the working tree that is quick whatever lies in it, for hooks and briefs.
//!
//! A gate must know every file's content. A hook only wants to know what its session has changed, and
//! an agent waits for it. So a large file is known by its size and time, and an untracked folder
//! of thousands of files only by its name.

use std::collections::BTreeSet;
use std::path::Path;

use super::Project;
use super::changes::{content, tracked_differing_from, untracked_below};
use super::walk::holds_packages;
use crate::error::Result;
use crate::event::Hash;
use crate::model::changes::{Baseline, Fingerprint};
use crate::text::folders_of;

/// An untracked folder with more entries than this is not looked into.
const MOST_IN_A_FOLDER: usize = 500;
/// How much a glance reads. Further files are known by their size and time.
const MOST_HASHED_BYTES: u64 = 16 << 20;
const MOST_HASHED_FILES: usize = 2000;

pub struct Glance {
    pub baseline: Baseline,
    /// Whether it has every file's content, as [`Project::baseline`] would.
    pub is_exact: bool,
    /// Whether a folder that it has not looked into may hold more than installed packages.
    pub may_miss_work: bool,
}

pub struct GlancedChanges {
    pub changed: Vec<String>,
    /// The bulky folders, in which a change would not show.
    pub unexamined: Vec<String>,
}

/// What may not be as it is in a commit.
struct Candidates {
    paths: BTreeSet<String>,
    /// The untracked folders that have too many entries to be looked into.
    bulky_folders: BTreeSet<String>,
}

impl Project {
    /// How the working tree stands, wherever that may differ from `commit`.
    pub fn glance(&self, commit: Option<String>) -> Result<Glance> {
        let candidates = self.candidates_at_a_glance(commit.as_deref())?;
        let is_packages = |folder: &String| holds_packages(&self.root.join(folder));
        let mut glance = Glance {
            is_exact: candidates.bulky_folders.is_empty(),
            may_miss_work: !candidates.bulky_folders.iter().all(is_packages),
            baseline: Baseline {
                commit,
                ..Baseline::default()
            },
        };

        let mut bytes_left = MOST_HASHED_BYTES;
        for (position, name) in candidates.paths.into_iter().enumerate() {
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

        for name in candidates.bulky_folders {
            glance.baseline.files.insert(name, Some(bulky_folder()));
        }
        Ok(glance)
    }

    /// How the working tree differs from a fingerprint, as far as a glance shows. `None` if that has no
    /// glance, or if a folder that it left out can be looked into now.
    pub fn glance_at_changes(&self, fingerprint: &Fingerprint) -> Option<GlancedChanges> {
        let then = Baseline {
            commit: fingerprint.commit.clone(),
            files: fingerprint.glance.clone()?,
            listing: None,
        };
        let mut changed = self.changed_since_a_glance(&then).ok()?;
        self.leave_out_merely_touched(&mut changed, fingerprint);

        let mut unexamined = then.files;
        unexamined.retain(|_, known_by| *known_by == Some(bulky_folder()));
        for path in &changed {
            if folders_of(path).any(|folder| unexamined.contains_key(folder)) {
                return None;
            }
        }

        Some(GlancedChanges {
            changed: changed.into_iter().collect(),
            unexamined: unexamined.into_keys().collect(),
        })
    }

    /// A large file's time changes with a stash or a checkout. If it is quick to read, its content decides.
    fn leave_out_merely_touched(&self, changed: &mut BTreeSet<String>, then: &Fingerprint) {
        let mut listed = changed.clone();
        listed.retain(|path| then.files.contains_key(path));
        if !self.can_read_quickly(&listed) {
            return;
        }

        for path in listed {
            if then.files.get(&path) == Some(&self.content_of(&path)) {
                changed.remove(&path);
            }
        }
    }

    /// The paths that are not as they were at an earlier glance.
    pub fn changed_since_a_glance(&self, then: &Baseline) -> Result<BTreeSet<String>> {
        let candidates = self.candidates_at_a_glance(then.commit.as_deref())?;
        let mut paths = candidates.paths;
        paths.extend(candidates.bulky_folders);
        paths.append(&mut self.work_listed_in(then));

        paths.retain(|path| match then.files.get(path) {
            Some(before) => !self.is_unchanged_since_glance(path, *before),
            // The path was then as in the commit, and now is not. With no commit it was absent.
            None => then.commit.is_some() || self.root.join(path).symlink_metadata().is_ok(),
        });
        Ok(paths)
    }

    /// Whether the path is unchanged, given what an earlier glance noted of it. The glance may have
    /// noted its content, or only its size and time, so either may match.
    pub fn is_unchanged_since_glance(&self, name: &str, before: Option<Hash>) -> bool {
        let path = self.root.join(name);
        if before == Some(bulky_folder()) {
            return path.is_dir();
        }

        let length = path.symlink_metadata().map_or(0, |file| file.len());
        size_and_time(&path) == before || (length <= MOST_HASHED_BYTES && content(&path) == before)
    }

    fn candidates_at_a_glance(&self, commit: Option<&str>) -> Result<Candidates> {
        let Some(commit) = commit else {
            return Ok(Candidates {
                paths: self.possibly_changed(None)?,
                bulky_folders: BTreeSet::new(),
            });
        };

        let mut paths = tracked_differing_from(&self.root, commit)?;
        let mut bulky_folders = BTreeSet::new();
        let mut has_small_folders = false;
        for name in untracked_below(&self.root, &["--directory", "--no-empty-directory"])? {
            let path = self.root.join(&name);
            if !path.symlink_metadata().is_ok_and(|it| it.is_dir()) {
                paths.insert(name);
            } else if self.walk(&path).entries().nth(MOST_IN_A_FOLDER).is_some() {
                bulky_folders.insert(name);
            } else {
                has_small_folders = true;
            }
        }

        if has_small_folders {
            let prefix = self.prefix_in_repository();
            let patterns: Vec<_> = bulky_folders
                .iter()
                .map(|folder| exclude_flag(&format!("{prefix}{folder}")))
                .collect();
            let flags: Vec<_> = patterns.iter().map(String::as_str).collect();
            paths.extend(untracked_below(&self.root, &flags)?);
        }

        self.keep_only_work(&mut paths);
        self.keep_only_work(&mut bulky_folders);
        Ok(Candidates {
            paths,
            bulky_folders,
        })
    }

    /// The way from the repository's top to the project's, with a slash after each folder.
    fn prefix_in_repository(&self) -> String {
        let Some(repository) = &self.repository else {
            return String::new();
        };
        let Ok(way) = self.root.strip_prefix(&repository.top) else {
            return String::new();
        };
        way.iter().map(|it| format!("{}/", it.display())).collect()
    }
}

/// Whether a file may have changed since the glance `then`, given the paths that are known to have.
pub fn may_differ(path: &str, then: &Baseline, changed: &BTreeSet<String>) -> bool {
    let is_unseen = |folder: &str| {
        changed.contains(folder) || then.files.get(folder) == Some(&Some(bulky_folder()))
    };

    changed.contains(path) || folders_of(path).any(is_unseen)
}

/// The flag that keeps git out of a folder, which is named from the repository's top. A pathspec
/// would only hide what git has found there.
fn exclude_flag(folder: &str) -> String {
    let mut flag = "--exclude=/".to_owned();
    for c in folder.chars() {
        if r"\*?[ ".contains(c) {
            flag.push('\\');
        }
        flag.push(c);
    }
    flag + "/"
}

/// What a glance notes of a bulky folder, in place of its content.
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
