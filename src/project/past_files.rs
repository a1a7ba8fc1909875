//! What git knows of a file's past.

use indexmap::IndexSet;

use super::Project;
use super::file_hash::hash_bytes;
use super::git::{self, is_object_id};
use crate::event::Timestamp;
use crate::model::handoff::FileHash;

/// A larger file is not read from git.
const BLOB_BYTES: usize = 1 << 20;

pub struct FileCommit {
    pub id: String,
    pub author: String,
    pub message: String,
}

pub struct LastCommit {
    pub id: String,
    /// When its author made it, which a rebase leaves as it is.
    pub time: Timestamp,
}

impl Project {
    /// The commit that left the file as it is now, unless the file has changed since.
    pub fn commit_of(&self, path: &str) -> Option<FileCommit> {
        self.repository.as_ref()?;
        let path = git::literal_pathspec(path);
        let status = git::read(&self.root, &["status", "--porcelain", "--", &path]).ok()?;
        if !status.is_empty() {
            return None;
        }

        let log = ["log", "-1", "--format=%H%n%an%n%B", "--", &path];
        let text = git::read(&self.root, &log).ok()?;
        let mut parts = text.splitn(3, '\n').map(str::to_owned);
        Some(FileCommit {
            id: parts.next()?,
            author: parts.next()?,
            message: parts.next()?,
        })
    }

    /// As [`commit_of`](Self::commit_of), with the commit's time; `None` if git cannot tell that.
    pub fn last_commit_of(&self, path: &str) -> Option<LastCommit> {
        let id = self.commit_of(path)?.id;

        let listing = git::read(&self.root, &["log", "-1", "--format=%aI %P", &id]).ok()?;
        let (time, parents) = listing.split_once(' ')?;

        // In a shallow clone, the oldest commit seems to have added every file.
        if parents.trim().is_empty() && self.repository.as_ref()?.is_shallow() {
            return None;
        }
        let time = Timestamp::from_written(time)?;
        Some(LastCommit { id, time })
    }

    /// The hashes of those of the paths that were regular files in the commit.
    pub fn hashes_at(&self, commit: &str, paths: &IndexSet<String>) -> Vec<FileHash> {
        if !is_object_id(commit) || paths.is_empty() {
            return Vec::new();
        }

        let mut arguments = vec![
            "--literal-pathspecs",
            "ls-tree",
            "-z",
            "--long",
            commit,
            "--",
        ];
        arguments.extend(paths.iter().map(String::as_str));
        let listing = git::read(&self.root, &arguments).unwrap_or_default();

        let entries = listing.split_terminator('\0');
        entries
            .filter_map(|entry| self.hash_of_entry(commit, entry))
            .collect()
    }

    /// `entry` is a line of `git ls-tree --long`: the mode, type, id and size, a tab and the path.
    fn hash_of_entry(&self, commit: &str, entry: &str) -> Option<FileHash> {
        let (facts, path) = entry.split_once('\t')?;
        let size: usize = facts.split_whitespace().last()?.parse().ok()?;
        let is_regular_file = facts.starts_with("100");
        if !is_regular_file || size > BLOB_BYTES {
            return None;
        }

        // A filter can make the working file differ from git's copy, though nobody has changed it.
        let pathspec = git::literal_pathspec(path);
        let changed = git::read(
            &self.root,
            &["diff", "--name-only", commit, "--", &pathspec],
        )
        .ok()?;
        if changed.is_empty() {
            return self.hash_path(path);
        }

        let blob = format!("{commit}:./{path}");
        let content = git::run(&self.root, &["cat-file", "blob", &blob], b"").ok()?;
        hash_bytes(path, &content)
    }
}
