//! Commits chosen files and pushes them, with the user's own git, hooks and credentials.

use std::collections::BTreeSet;

use super::Project;
use super::changes::{differing_from, not_ignored};
use super::git::{self, Checkout, Repository};
use crate::error::{Error, Result};

impl Project {
    fn checked_out(&self) -> Checkout {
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
            self.run_git_on(&present, &["add", "--force"])?;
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
        arguments.extend(["--pathspec-from-file=-", "--pathspec-file-nul"]);
        let pathspecs: String = paths
            .iter()
            .map(|path| format!(":(literal){path}\0"))
            .collect();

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

    /// Pushes the branch, and says to which remote; to none if there is none.
    pub fn push(&self) -> Result<Option<String>> {
        let remotes = git::read(&self.root, &["remote"])?;
        let Some(default_remote) = default_remote(&remotes) else {
            return Ok(None);
        };
        let Some(branch) = self.checked_out().branch else {
            return Err(Error::refused("no branch is checked out", "switch to one"));
        };

        // This is the order in which git itself chooses a remote.
        let upstream = self.configured_remote(&format!("branch.{branch}.remote"));
        let remote = self
            .configured_remote(&format!("branch.{branch}.pushRemote"))
            .or_else(|| self.configured_remote("remote.pushDefault"))
            .or_else(|| upstream.clone())
            .unwrap_or_else(|| default_remote.to_owned());

        let mut push = vec!["push", "--quiet"];
        if upstream.is_none() {
            push.push("--set-upstream");
        }
        push.extend(["--", &remote, "HEAD"]);
        git::run(&self.root, &push, b"")?;
        Ok(Some(remote))
    }

    /// The remote that a key of git's configuration names.
    fn configured_remote(&self, key: &str) -> Option<String> {
        let value = git::read(&self.root, &["config", "--get", key]).ok()?;
        match value.trim() {
            // A dot means this repository itself.
            "." => None,
            remote => Some(remote.to_owned()),
        }
    }
}

/// `origin` if it is among the remotes, which are one to a line, else the first.
fn default_remote(remotes: &str) -> Option<&str> {
    let origin = remotes.lines().find(|name| *name == "origin");
    origin.or(remotes.lines().next())
}
