//! Finds where a missing file or folder went: by git's renames, else by its content.

use std::collections::BTreeSet;
use std::path::Path;

use super::check::Check;
use crate::event::Hash;
use crate::model::handoff::FileHash;
use crate::project::Project;
use crate::project::walk::is_regular_file;
use crate::text::folders_of;

/// The longest chain of renames that is followed.
const RENAMES_FOLLOWED: usize = 16;
/// How far back a file is looked for that git never knew by its old name.
const RECENT_COMMITS: &str = "--max-count=20";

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
        let mut moves = Self::between(check, &[check.commit()?])?;

        let untracked = check.git(&["ls-files", "-z", "--others", "--exclude-standard"])?;
        let untracked = untracked.split_terminator('\0').map(str::to_owned);
        moves.candidates.extend(untracked);
        Some(moves)
    }

    /// What was added or renamed between two commits, or between one and the working tree.
    fn between(check: &Check, commits: &[&str]) -> Option<Self> {
        let flags = [
            "diff",
            "--no-ext-diff",
            "--no-textconv",
            "--relative",
            "-M",
            "--diff-filter=AR",
            "--name-status",
            "-z",
        ];
        let added_or_renamed = check.git(&[&flags, commits, &["--"]].concat())?;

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
        Some(moves)
    }

    /// The files that the last few commits have added.
    fn recently_added(check: &Check) -> Option<Self> {
        let added = check.git(&[
            "log",
            RECENT_COMMITS,
            "--format=",
            "--relative",
            "--no-renames",
            "--diff-filter=A",
            "--name-only",
            "-z",
            "HEAD",
            "--",
        ])?;

        Some(Self {
            renames: Vec::new(),
            candidates: added.split_terminator('\0').map(str::to_owned).collect(),
        })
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
        if let Some(destination) = self.by_rename(path) {
            return Some(destination);
        }
        if let Some(then) = then
            && let Some(destination) = self.by_content(check, path, then)
        {
            return Some(destination);
        }

        // A hint that an update has kept may have moved before the handoff's commit.
        let may_be_kept = !check.handoff.body.follows.is_empty();
        if then.is_none() && !may_be_kept {
            return None;
        }
        let check = check.with_half_the_time();
        match check.deletion_of(path, "HEAD") {
            Some(deletion) => self.through_history(&check, path, deletion),
            None if may_be_kept => {
                let then = then?;
                Self::recently_added(&check)?.by_content(&check, path, then)
            }
            None => None,
        }
    }

    fn by_rename(&self, path: &str) -> Option<String> {
        let mut renames = self.renames.iter();
        let destination = renames.find_map(|rename| rename.destination(path))?;
        Some(destination.to_owned())
    }

    /// Follows a path from the commit that deleted it, one rename at a time.
    fn through_history(&self, check: &Check, path: &str, mut deletion: String) -> Option<String> {
        let exists = |path: &str| check.project.root.join(path).exists();
        let mut path = path.to_owned();

        for _ in 0..RENAMES_FOLLOWED {
            let in_commit = Self::between(check, &[&format!("{deletion}^"), &deletion])?;
            path = in_commit.by_rename(&path)?;
            if exists(&path) {
                return Some(path);
            }
            if let Some(destination) = self.by_rename(&path) {
                return Some(destination);
            }

            let Some(next) = check.deletion_of(&path, "HEAD") else {
                return self.by_committed_content(check, &path);
            };
            deletion = next;
        }
        None
    }

    /// For a committed file that was moved without telling git.
    fn by_committed_content(&self, check: &Check, path: &str) -> Option<String> {
        let text = check.file_at("HEAD", path)?.replace("\r\n", "\n");
        let committed = FileHash {
            path: path.to_owned(),
            hash: Hash::of(&text),
            bytes: Some(text.len() as u64),
        };
        self.by_content(check, path, &committed)
    }

    fn by_content(&self, check: &Check, path: &str, then: &FileHash) -> Option<String> {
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
