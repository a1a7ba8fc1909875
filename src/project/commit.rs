//! Commits chosen files with the user's own git and hooks, and looks commits up.

use std::collections::BTreeSet;

use super::Project;
use super::changes::{differing_from, not_ignored};
use super::git::{self, Checkout, Repository};
use crate::error::{Error, Result};

/// The line of a closing commit's message that names the event.
pub const EVENT_TRAILER: &str = "Handoff-Event: ";

impl Project {
    pub fn checked_out(&self) -> Checkout {
        self.repository
            .as_ref()
            .map(Repository::checkout)
            .unwrap_or_default()
    }

    /// The commit on this branch whose message holds `text`.
    pub fn commit_saying(&self, text: &str) -> Option<String> {
        let grep = format!("--grep={text}");
        let log = ["log", "-1", "--format=%H", "--fixed-strings", &grep];
        let found = git::read(&self.root, &log).ok()?;

        match found.trim() {
            "" => None,
            commit => Some(commit.to_owned()),
        }
    }

    /// Commits those of the paths that have changed and are not ignored, and gives the commit.
    /// Whatever else is staged stays so.
    pub fn commit_only(&self, paths: &BTreeSet<String>, message: &str) -> Result<Option<String>> {
        let mut changed = differing_from(&self.root, self.checked_out().commit.as_deref())?;
        changed.retain(|path| paths.contains(path));
        if changed.is_empty() {
            return Ok(None);
        }

        let mut present = changed.clone();
        present.retain(|path| self.root.join(path).symlink_metadata().is_ok());
        if !present.is_empty() {
            let mut add = vec!["add", "--force"];
            // Only a git that has sparse checkouts knows this flag.
            if self.git_setting("core.sparseCheckout").as_deref() == Some("true") {
                add.push("--sparse");
            }
            self.run_git_on(&present, &add)?;
        }

        self.run_git_on(
            &changed,
            &["commit", "--quiet", "--only", "--message", message],
        )?;
        Ok(self.checked_out().commit)
    }

    /// Runs a git command on exactly these paths, however many they are and whatever they hold.
    fn run_git_on(&self, paths: &BTreeSet<String>, command: &[&str]) -> Result<()> {
        let mut arguments = command.to_vec();
        arguments.extend(git::PATHSPECS_FROM_STDIN);
        let pathspecs = git::literal_pathspecs(paths);

        git::run(&self.root, &arguments, pathspecs.as_bytes())?;
        Ok(())
    }

    /// The project's files that a commit changed; none if git cannot tell.
    pub fn files_of_commit(&self, commit: &str) -> Vec<String> {
        let diff = [
            "diff-tree",
            "-r",
            "-z",
            "--root",
            "--relative",
            "--name-only",
            "--no-commit-id",
            commit,
        ];
        let listing = git::read(&self.root, &diff).unwrap_or_default();
        listing.split_terminator('\0').map(str::to_owned).collect()
    }

    /// Those of the paths that are not committed as they are.
    pub fn uncommitted<'a>(&self, paths: &'a BTreeSet<String>) -> Result<Vec<&'a String>> {
        let changed = differing_from(&self.root, self.checked_out().commit.as_deref())?;
        let seen_by_git = not_ignored(&self.root)?;
        let is_ignored = |path: &str| !seen_by_git.contains(path) && self.root.join(path).exists();

        let uncommitted = paths
            .iter()
            .filter(|path| changed.contains(*path) || is_ignored(path));
        Ok(uncommitted.collect())
    }

    /// The commit at which this branch parted from `reference`. A shallow clone may not reach back
    /// to that, and then it is the reference's own.
    pub fn fork_point(&self, reference: &str) -> Result<String> {
        let commit = format!("{reference}^{{commit}}");
        let named = git::read(
            &self.root,
            &["rev-parse", "--verify", "--end-of-options", &commit],
        );
        let Ok(named) = named else {
            return Err(Error::usage(
                format!("`{reference}` is no commit in this repository"),
                "give a branch, a tag or a commit; in CI, fetch it first",
            ));
        };

        let fork = git::read(&self.root, &["merge-base", named.trim(), "HEAD"]);
        Ok(fork.unwrap_or(named).trim().to_owned())
    }

    pub(super) fn git_setting(&self, key: &str) -> Option<String> {
        let value = git::read(&self.root, &["config", "--get", key]).ok()?;
        Some(value.trim().to_owned())
    }
}
