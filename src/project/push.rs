//! Finds what has yet to be pushed, and pushes it with the user's own git, hooks and credentials.

use std::collections::BTreeSet;

use super::Project;
use super::commit::EVENT_TRAILER;
use super::git::{self, is_object_id};
use crate::error::{Error, Result};

/// No more of the latest unpushed commits than this are looked at.
const MOST_COMMITS: &str = "--max-count=500";

impl Project {
    pub fn has_git_remote(&self) -> bool {
        git::read(&self.root, &["remote"]).is_ok_and(|remotes| !remotes.trim().is_empty())
    }

    /// The commits of this branch that no remote is known to have, the latest first, as far back
    /// as `since`. There are none if git cannot tell.
    pub fn unpushed_commits(&self, since: Option<&str>) -> Vec<String> {
        let mut arguments = vec!["rev-list", MOST_COMMITS, "HEAD", "--not", "--remotes"];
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
        let original_facts: BTreeSet<_> = originals
            .lines()
            .filter_map(|line| line.split_once(' '))
            .map(|(_id, facts)| facts)
            .collect();

        let log = ["log", MOST_COMMITS, FORMAT, "HEAD", "--not", "--remotes"];
        let unpushed = git::read(&self.root, &log).unwrap_or_default();

        let mut copies = Vec::new();
        for line in unpushed.lines() {
            if let Some((id, facts)) = line.split_once(' ')
                && original_facts.contains(facts)
            {
                copies.push(id.to_owned());
            }
        }
        copies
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
        let log = [
            "log",
            MOST_COMMITS,
            "--format=%B",
            "HEAD",
            "--not",
            "--remotes",
        ];
        let messages = git::read(&self.root, &log).unwrap_or_default();

        let values = messages.lines().filter_map(|it| it.strip_prefix(prefix));
        values.map(str::to_owned).collect()
    }

    /// Pushes the branch, and gives the name of the remote; `None` if the repository has no remote.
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

        // Git refuses to push a single branch to a mirror, and the other branches are not ours to
        // publish. So for this push the remote is no mirror.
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
}

/// `origin` if it is among the remotes, which are one to a line, else the first.
fn default_remote(remotes: &str) -> Option<&str> {
    let origin = remotes.lines().find(|name| *name == "origin");
    origin.or(remotes.lines().next())
}
