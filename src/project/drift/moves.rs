//! Finds where a missing file or folder went: by git's renames, else by its content.

use std::collections::BTreeSet;
use std::path::Path;

use super::check::Check;
use crate::model::handoff::FileHash;
use crate::project::Project;
use crate::project::walk::is_regular_file;

struct Rename {
    old: String,
    new: String,
}

impl Rename {
    /// Where `path` went, if it is the renamed file or a folder above it.
    fn destination(&self, path: &str) -> Option<&str> {
        let below = self.old.strip_prefix(path)?;
        if !below.is_empty() && !below.starts_with('/') {
            return None;
        }
        self.new.strip_suffix(below)
    }
}

#[derive(Default)]
pub struct Moves {
    renames: Vec<Rename>,
    /// Files that may be new since the handoff.
    candidates: BTreeSet<String>,
}

impl Moves {
    pub fn find(check: &Check) -> Self {
        let mut moves = Self::from_git(check).unwrap_or_else(|| Self::from_walk(check));

        // These were there already, whatever they hold.
        for file in &check.handoff.body.files {
            moves.candidates.remove(&file.path);
        }
        moves
    }

    fn from_git(check: &Check) -> Option<Self> {
        let added_or_renamed = check.git(&[
            "diff",
            "--no-ext-diff",
            "--no-textconv",
            "--relative",
            "-M",
            "--diff-filter=AR",
            "--name-status",
            "-z",
            check.commit()?,
            "--",
        ])?;
        let untracked = check.git(&["ls-files", "-z", "--others", "--exclude-standard"])?;

        // Each record is a status and a path, and for a rename the new path after them.
        let mut moves = Self::default();
        let mut fields = added_or_renamed.split('\0').map(str::to_owned);
        while let Some(status) = fields.next()
            && let Some(path) = fields.next()
        {
            if status.starts_with('R')
                && let Some(new) = fields.next()
            {
                moves.candidates.insert(new.clone());
                moves.renames.push(Rename { old: path, new });
            } else {
                moves.candidates.insert(path);
            }
        }

        let untracked = untracked.split_terminator('\0').map(str::to_owned);
        moves.candidates.extend(untracked);
        Some(moves)
    }

    /// Without git's help, any file may be new.
    fn from_walk(check: &Check) -> Self {
        let project = check.project;
        let mut moves = Self::default();
        for entry in project.walk(&project.root).entries() {
            if check.is_out_of_time() {
                break;
            }
            if is_regular_file(&entry)
                && let Some(name) = project.name_of(entry.path())
            {
                moves.candidates.insert(name);
            }
        }
        moves
    }

    /// Where a missing path is now. `then` is what the handoff recorded of it.
    pub fn destination(
        &self,
        check: &Check,
        path: &str,
        then: Option<&FileHash>,
    ) -> Option<String> {
        for rename in &self.renames {
            if let Some(destination) = rename.destination(path) {
                return Some(destination.to_owned());
            }
        }

        let then = then?;
        for candidate in self.candidates_for(path, then) {
            if check.is_out_of_time() {
                break;
            }
            if has_content(check.project, candidate, then) {
                return Some(candidate.to_owned());
            }
        }
        None
    }

    /// The files or folders that `path` may have become, those with its name first.
    fn candidates_for(&self, path: &str, then: &FileHash) -> Vec<&str> {
        let name = Path::new(path).file_name();
        let has_its_name = |candidate: &&str| Path::new(candidate).file_name() == name;
        let files = self.candidates.iter().map(String::as_str);

        let mut candidates: Vec<_> = match then.bytes {
            // Every empty file has the same hash, so only the name can tell.
            Some(0) => files.filter(has_its_name).collect(),
            Some(_) => files.collect(),
            None => {
                let folders: BTreeSet<_> = files.flat_map(folders_of).collect();
                folders.into_iter().collect()
            }
        };
        candidates.sort_by_key(|candidate| !has_its_name(candidate));
        candidates
    }
}

/// For `a/b/c`, `a` and `a/b`.
fn folders_of(file: &str) -> impl Iterator<Item = &str> {
    file.match_indices('/').map(|(slash, _)| &file[..slash])
}

fn has_content(project: &Project, candidate: &str, then: &FileHash) -> bool {
    // The length rules most files out unread. With CRLF a file is at most twice what was hashed.
    if let Some(bytes) = then.bytes {
        let possible_lengths = bytes..=bytes.saturating_mul(2);
        let metadata = project.root.join(candidate).metadata();
        if !metadata.is_ok_and(|file| possible_lengths.contains(&file.len())) {
            return false;
        }
    }

    project
        .hash_path(candidate)
        .is_some_and(|now| now.hash == then.hash)
}
