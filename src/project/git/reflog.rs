//! Git's record of where each reference has pointed in this clone, read from its files.

use std::path::Path;

use super::references::is_valid_reference;
use super::repository::{Repository, is_object_id};
use crate::disk;

/// One move of a reference.
pub struct ReflogEntry {
    pub old: String,
    pub new: String,
    /// In seconds since 1970.
    pub time: i64,
    pub message: String,
}

impl ReflogEntry {
    /// Reads `OLD NEW NAME <EMAIL> TIME ZONE`, a tab and the message.
    fn parse(line: &str) -> Option<Self> {
        let (head, message) = line.split_once('\t').unwrap_or((line, ""));
        let mut words = head.split(' ');
        let old = words.next()?;
        let new = words.next()?;
        let time = words.nth_back(1)?.parse().ok()?;

        is_object_id(new).then(|| Self {
            old: old.to_owned(),
            new: new.to_owned(),
            time,
            message: message.to_owned(),
        })
    }

    /// For a switch of branches, what was checked out before and after.
    pub fn checkout(&self) -> Option<(&str, &str)> {
        let names = self.message.strip_prefix("checkout: moving from ")?;
        names.split_once(" to ")
    }

    /// For the renaming of a branch, its old name and its new one.
    pub fn rename(&self) -> Option<(&str, &str)> {
        let names = self.message.strip_prefix("Branch: renamed refs/heads/")?;
        names.split_once(" to refs/heads/")
    }

    /// For the making of a branch, its starting point as it was typed, such as `HEAD`.
    pub fn created_from(&self) -> Option<&str> {
        self.message.strip_prefix("branch: Created from ")
    }

    /// For a merge that only moved the reference forward, the branch that was merged.
    pub fn fast_forwarded_to(&self) -> Option<&str> {
        let (branch, outcome) = self.message.strip_prefix("merge ")?.split_once(": ")?;
        outcome.starts_with("Fast-forward").then_some(branch)
    }

    pub fn starts_rebase(&self) -> bool {
        self.action().ends_with("(start)")
    }

    /// For the end of a rebase in the log of `HEAD`, the branch that is checked out again.
    pub fn returns_to(&self) -> Option<&str> {
        let (_, branch) = self.message.split_once("): returning to refs/heads/")?;
        self.ends_rebase().then_some(branch)
    }

    /// Whether the commit that it moved to was made by this very move.
    pub fn makes_commit(&self) -> bool {
        if self.ends_rebase() {
            // A rebase with nothing to replay ends on the commit that it started from.
            let onto = self.message.rsplit_once(" onto ");
            return onto.is_some_and(|(_, onto)| onto != self.new);
        }

        let command = self.action().split(' ').next().unwrap_or_default();
        match command {
            "commit" | "revert" | "am" => true,
            "cherry-pick" => !self.message.ends_with(": fast-forward"),
            "merge" | "pull" => self.message.contains(": Merge made by"),
            _ => false,
        }
    }

    fn ends_rebase(&self) -> bool {
        self.action().ends_with("(finish)") || self.action().ends_with("(abort)")
    }

    /// The message's first part, such as `commit (amend)`.
    fn action(&self) -> &str {
        self.message.split(": ").next().unwrap_or_default()
    }
}

impl Repository {
    /// The moves of a reference such as `refs/heads/main`, oldest first. Git drops them with the
    /// branch, and may keep none.
    pub fn reflog(&self, reference: &str) -> Vec<ReflogEntry> {
        if !is_valid_reference(reference) {
            return Vec::new();
        }
        read_reflog(&self.common_dir.join("logs").join(reference))
    }

    /// The moves of this worktree's `HEAD`, oldest first.
    pub fn head_reflog(&self) -> Vec<ReflogEntry> {
        read_reflog(&self.git_dir.join("logs/HEAD"))
    }
}

fn read_reflog(path: &Path) -> Vec<ReflogEntry> {
    let bytes = disk::read_regular(path).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    text.lines().filter_map(ReflogEntry::parse).collect()
}
