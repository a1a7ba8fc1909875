//! Commits chosen files and pushes them, with the user's own git, hooks and credentials.

use std::collections::BTreeSet;

use super::Project;
use super::changes::differing_from;
use super::git;
use crate::error::{Error, Result};

impl Project {
    fn head(&self) -> Option<String> {
        self.repository.as_ref()?.checkout().commit
    }

    /// The commit on this branch whose message holds `text`.
    pub fn commit_saying(&self, text: &str) -> Option<String> {
        let found = git::read(
            &self.root,
            &[
                "log",
                "-1",
                "--format=%H",
                "--fixed-strings",
                &format!("--grep={text}"),
            ],
        )
        .ok()?;
        Some(found.trim().to_owned()).filter(|commit| !commit.is_empty())
    }

    /// Commits those of the paths that have changed and are not ignored. Whatever else is staged stays so.
    pub fn commit_only(&self, paths: &BTreeSet<String>, message: &str) -> Result<Option<String>> {
        let head = self.head();
        let mut changed = differing_from(&self.root, head.as_deref())?;
        changed.retain(|path| paths.contains(path));
        if changed.is_empty() {
            return Ok(None);
        }
        let run = |arguments: &[&str], paths: Vec<&String>| {
            let listing: String = paths
                .into_iter()
                .map(|path| format!(":(literal){path}\0"))
                .collect();
            git::run(
                &self.root,
                &[
                    arguments,
                    &["--pathspec-from-file=-", "--pathspec-file-nul"],
                ]
                .concat(),
                listing.as_bytes(),
            )
        };
        let present: Vec<_> = changed
            .iter()
            .filter(|path| self.root.join(path).symlink_metadata().is_ok())
            .collect();
        if !present.is_empty() {
            run(&["add", "--force"], present)?;
        }
        run(
            &["commit", "--quiet", "--only", "--message", message],
            changed.iter().collect(),
        )?;
        Ok(self.head())
    }

    pub fn files_of_commit(&self, commit: &str) -> Vec<String> {
        let listing = git::read(
            &self.root,
            &[
                "diff-tree",
                "-r",
                "-z",
                "--root",
                "--relative",
                "--name-only",
                "--no-commit-id",
                commit,
            ],
        );
        listing
            .unwrap_or_default()
            .split_terminator('\0')
            .map(str::to_owned)
            .collect()
    }

    /// Those of the paths that are not committed as they are.
    pub fn uncommitted<'a>(&self, paths: &'a BTreeSet<String>) -> Result<Vec<&'a String>> {
        let (changed, tracked) = (
            differing_from(&self.root, self.head().as_deref())?,
            differing_from(&self.root, None)?,
        );
        Ok(paths
            .iter()
            .filter(|path| {
                changed.contains(*path)
                    || (!tracked.contains(*path) && self.root.join(path).exists())
            })
            .collect())
    }

    /// Pushes the branch, and says to which remote; to none if there is none.
    pub fn push(&self) -> Result<Option<String>> {
        let remotes = git::read(&self.root, &["remote"])?;
        let Some(first) = remotes.lines().next() else {
            return Ok(None);
        };
        let branch = self
            .repository
            .as_ref()
            .and_then(|repository| repository.checkout().branch);
        let branch =
            branch.ok_or_else(|| Error::refused("no branch is checked out", "switch to one"))?;
        let setting = |key: String| {
            git::read(&self.root, &["config", "--get", &key])
                .ok()
                .map(|value| value.trim().to_owned())
                .filter(|value| value != ".")
        };
        let upstream = setting(format!("branch.{branch}.remote"));
        let remote = setting(format!("branch.{branch}.pushRemote"))
            .or_else(|| setting("remote.pushDefault".to_owned()))
            .or(upstream.clone());
        let remote = remote.unwrap_or_else(|| {
            remotes
                .lines()
                .find(|name| *name == "origin")
                .unwrap_or(first)
                .to_owned()
        });
        let tracking = if upstream.is_none() {
            "--set-upstream"
        } else {
            "--quiet"
        };
        git::run(
            &self.root,
            &["push", "--quiet", tracking, "--", &remote, "HEAD"],
            b"",
        )
        .map(|_| Some(remote))
    }
}
