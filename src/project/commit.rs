//! Commits chosen files and pushes them, with the user's own git, hooks and credentials.

use std::collections::BTreeSet;

use super::Project;
use super::changes::{differing_from, not_ignored};
use super::git::{self, Checkout, Repository, is_object_id};
use crate::error::{Error, Result};

/// The line of a closing commit's message that names the event.
pub const EVENT_TRAILER: &str = "Handoff-Event: ";

pub struct FileCommit {
    pub id: String,
    pub author: String,
    pub message: String,
}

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

    pub fn has_git_remote(&self) -> bool {
        git::read(&self.root, &["remote"]).is_ok_and(|remotes| !remotes.trim().is_empty())
    }

    /// The commits of this branch that no remote is known to have, the latest first, as far back
    /// as `since`. There are none if git cannot tell.
    pub fn unpushed_commits(&self, since: Option<&str>) -> Vec<String> {
        let mut arguments = vec!["rev-list", "--max-count=500", "HEAD", "--not", "--remotes"];
        arguments.extend(since.filter(|commit| is_object_id(commit)));

        let listing = git::read(&self.root, &arguments).unwrap_or_default();
        listing.lines().map(str::to_owned).collect()
    }

    /// The unpushed commits of this branch that are among `commits`, or are what a rebase has made of
    /// them. A rebase keeps a commit's author, time and subject.
    pub fn unpushed_copies_of(&self, commits: &[String]) -> Vec<String> {
        const FORMAT: &str = "--format=%H %at %ae %s";

        if commits.is_empty() || !commits.iter().all(|commit| is_object_id(commit)) {
            return Vec::new();
        }

        let mut arguments = vec!["log", "--no-walk", "--ignore-missing", FORMAT];
        arguments.extend(commits.iter().map(String::as_str));
        let originals = git::read(&self.root, &arguments).unwrap_or_default();
        let originals: BTreeSet<_> = originals
            .lines()
            .filter_map(|it| Some(it.split_once(' ')?.1))
            .collect();

        let log = ["log", "-500", FORMAT, "HEAD", "--not", "--remotes"];
        let unpushed = git::read(&self.root, &log).unwrap_or_default();
        let unpushed = unpushed.lines().filter_map(|line| line.split_once(' '));
        unpushed
            .filter(|(_, facts)| originals.contains(facts))
            .map(|(id, _)| id.to_owned())
            .collect()
    }

    /// The files in the unpushed commits after `since`, other than those that closed a feature.
    pub fn files_of_unpushed_work(&self, since: Option<&str>) -> BTreeSet<String> {
        let grep = format!("--grep={EVENT_TRAILER}");
        let mut log = vec![
            "log",
            "--invert-grep",
            &grep,
            "--name-only",
            "-z",
            "--relative",
            "--no-renames",
            "--format=",
            "HEAD",
            "--not",
            "--remotes",
        ];
        log.extend(since.filter(|commit| is_object_id(commit)));

        let listing = git::read(&self.root, &log).unwrap_or_default();
        listing.split_terminator('\0').map(str::to_owned).collect()
    }

    /// What follows `prefix` on a line of the latest unpushed commits' messages.
    pub fn unpushed_trailers(&self, prefix: &str) -> Vec<String> {
        let log = ["log", "-500", "--format=%B", "HEAD", "--not", "--remotes"];
        let messages = git::read(&self.root, &log).unwrap_or_default();

        let values = messages.lines().filter_map(|it| it.strip_prefix(prefix));
        values.map(str::to_owned).collect()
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

    /// The commit that left the file as it is now, unless the file has changed since.
    pub fn commit_of(&self, path: &str) -> Option<FileCommit> {
        self.repository.as_ref()?;
        let path = format!(":(literal){path}");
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
        let refspec = match self.upstream_to_push_to(&branch) {
            Some(reference) if upstream.as_ref() == Some(&remote) => format!("HEAD:{reference}"),
            _ => "HEAD".to_owned(),
        };
        push.extend(["--", &remote, &refspec]);

        // A mirror takes no single branch, and the others are not ours to publish.
        let mut git = git::command(&self.root);
        git.args(["-c", &format!("remote.{remote}.mirror=false")]);
        git::output_of(git.args(&push), &push, b"", None)?;
        Ok(Some(remote))
    }

    /// The branch's upstream, which may have another name, if `git push` would go there.
    fn upstream_to_push_to(&self, branch: &str) -> Option<String> {
        let mode = self.git_setting("push.default")?;
        if mode != "upstream" && mode != "tracking" {
            return None;
        }
        self.git_setting(&format!("branch.{branch}.merge"))
    }

    /// The remote that a key of git's configuration names.
    fn configured_remote(&self, key: &str) -> Option<String> {
        // A dot means this repository itself.
        self.git_setting(key).filter(|remote| remote != ".")
    }

    fn git_setting(&self, key: &str) -> Option<String> {
        let value = git::read(&self.root, &["config", "--get", key]).ok()?;
        Some(value.trim().to_owned())
    }
}

/// `origin` if it is among the remotes, which are one to a line, else the first.
fn default_remote(remotes: &str) -> Option<&str> {
    let origin = remotes.lines().find(|name| *name == "origin");
    origin.or(remotes.lines().next())
}
