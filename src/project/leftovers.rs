//! Takes uncommitted changes out of the working tree, and keeps them as a stash under a ref of its
//! own. The user's own list of stashes is left alone, or their next `git stash pop` would get ours.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use super::Project;
use super::changes::{content, differing_from};
use super::git::{self, Checkout, is_object_id};
use crate::disk;
use crate::error::{IoContext, Result};
use crate::model::changes::Changes;

const REFS: &str = "refs/handoff/leftovers";
const REJECTED_REFS: &str = "refs/handoff/rejected";

/// What became of bringing leftovers back.
#[derive(PartialEq, Eq)]
pub enum Restored {
    Now,
    /// They are there already, or this repository does not have them.
    NothingToDo,
    /// Some of the files have changed since, so applying the stash may conflict.
    InTheWay,
}

fn nul_separated<'a>(paths: impl IntoIterator<Item = &'a String>) -> String {
    paths.into_iter().map(|path| format!("{path}\0")).collect()
}

impl Project {
    /// Runs git with no hooks, and with `index` in place of the user's if it is given.
    fn run_plumbing(
        &self,
        arguments: &[&str],
        stdin: &str,
        index: Option<&Path>,
    ) -> Result<String> {
        let mut git = git::command(&self.root);
        git.args(["-c", "core.hooksPath=/dev/null"]).args(arguments);
        for role in ["AUTHOR", "COMMITTER"] {
            git.env(format!("GIT_{role}_NAME"), "handoff");
            git.env(format!("GIT_{role}_EMAIL"), "handoff@localhost");
        }
        if let Some(index) = index {
            git.env("GIT_INDEX_FILE", index);
        }

        let output = git::output_of(&mut git, arguments, stdin.as_bytes(), None)?;
        Ok(String::from_utf8_lossy(&output).trim().to_owned())
    }

    /// Whether the branch can go back to `earlier` without taking back a merge or anything pushed.
    pub fn can_rewind_to(&self, earlier: &Checkout) -> bool {
        let now = self.checked_out();
        let Some(commit) = &earlier.commit else {
            return false;
        };
        if now.branch != earlier.branch || now.commit == earlier.commit {
            return false;
        }

        let since = format!("{commit}..HEAD");
        let read = |arguments: &[&str]| git::read(&self.root, arguments).ok();
        let all_commits = read(&["rev-list", &since]);
        let own_commits = read(&["rev-list", "--no-merges", &since, "--not", "--remotes"]);
        let is_ancestor = read(&["merge-base", "--is-ancestor", commit, "HEAD"]).is_some();
        is_ancestor && all_commits == own_commits
    }

    /// Takes the commits since `earlier` off the branch, and leaves every file as it is. Gives the
    /// ref that keeps them, or `None` if the branch cannot go back.
    pub fn uncommit_since(&self, earlier: &Checkout) -> Result<Option<String>> {
        let (Some(base), Some(head)) = (&earlier.commit, self.checked_out().commit) else {
            return Ok(None);
        };
        if !self.can_rewind_to(earlier) {
            return Ok(None);
        }

        let reference = format!("{REJECTED_REFS}/{head:.12}");
        self.run_plumbing(&["update-ref", &reference, &head], "", None)?;
        self.run_plumbing(&["reset", "--quiet", "--soft", base], "", None)?;
        Ok(Some(reference))
    }

    /// Keeps the files as a stash on the commit `base`, and gives its ref. Only then are they put
    /// back as they are in `base`, and the branch with them.
    pub fn stash_away(&self, base: &str, paths: &BTreeSet<String>, name: &str) -> Result<String> {
        let stash = self.make_stash(base, paths, name)?;
        let reference = format!("{REFS}/{stash:.12}");
        self.run_plumbing(&["update-ref", &reference, &stash], "", None)?;

        let mut to_unstage = paths.clone();
        if self.checked_out().commit.as_deref() != Some(base) {
            let diff = ["diff", "--name-only", "-z", "--relative", "--no-renames"];
            let committed = git::read(&self.root, &[&diff[..], &[base, "HEAD"]].concat())?;
            to_unstage.extend(committed.split_terminator('\0').map(str::to_owned));
            self.run_plumbing(&["reset", "--quiet", "--soft", base], "", None)?;
        }
        self.unstage(&to_unstage)?;

        self.put_back(paths)?;
        Ok(reference)
    }

    fn make_stash(&self, base: &str, paths: &BTreeSet<String>, name: &str) -> Result<String> {
        let scratch = tempfile::tempdir().doing("create", Path::new("a temporary folder"))?;
        let index = scratch.path().join("index");
        let run =
            |arguments: &[&str], stdin: &str| self.run_plumbing(arguments, stdin, Some(&index));

        run(&["read-tree", base], "")?;
        let update = [
            "update-index",
            "--add",
            "--remove",
            "--replace",
            "-z",
            "--stdin",
        ];
        run(&update, &nul_separated(paths))?;
        let tree = run(&["write-tree"], "")?;

        // A stash's second parent stands for the index. Ours also keeps the commits since `base`.
        let message = format!("Leftovers of {name}");
        let base_tree = format!("{base}^{{tree}}");
        let second = run(&["commit-tree", &base_tree, "-p", "HEAD"], &message)?;
        run(&["commit-tree", &tree, "-p", base, "-p", &second], &message)
    }

    fn unstage(&self, paths: &BTreeSet<String>) -> Result<()> {
        // With no path, git would reset the whole index.
        if !paths.is_empty() {
            let reset = [&["reset", "--quiet"][..], &git::PATHSPECS_FROM_STDIN].concat();
            self.run_plumbing(&reset, &git::literal_pathspecs(paths), None)?;
        }
        Ok(())
    }

    /// Makes the files as the index has them, which for a new one is to remove it.
    fn put_back(&self, paths: &BTreeSet<String>) -> Result<()> {
        for path in paths {
            let file = self.root.join(path);
            if content(&file).is_some() {
                disk::remove_if_present(&file).doing("remove", &file)?;
            }

            // Folders that are now empty go too, except those that the user is standing in.
            for folder in file.ancestors().skip(1) {
                if self.cwd.starts_with(folder) || fs::remove_dir(folder).is_err() {
                    break;
                }
            }
        }

        let tracked = self.tracked()?.unwrap_or_default();
        let checkout = ["checkout-index", "--force", "--index", "-z", "--stdin"];
        self.run_plumbing(
            &checkout,
            &nul_separated(paths.intersection(&tracked)),
            None,
        )?;
        Ok(())
    }

    /// Applies a stash that holds `files`, if that cannot conflict with anything.
    pub fn bring_back(&self, stash: &str, files: &Changes) -> Result<Restored> {
        // The name comes from an event, which may be another machine's.
        let id = stash.strip_prefix(REFS).and_then(|it| it.strip_prefix('/'));
        if !id.is_some_and(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit())) {
            return Ok(Restored::NothingToDo);
        }

        let base = git::read(&self.root, &["rev-parse", "--verify", &format!("{stash}^")]);
        let base = base.unwrap_or_default();
        let base = base.trim();

        let is_there = |(path, then): (&String, &_)| content(&self.root.join(path)) == *then;
        if !is_object_id(base) || files.iter().all(is_there) {
            return Ok(Restored::NothingToDo);
        }

        let mut changed = differing_from(&self.root, Some(base))?;
        let head = self.checked_out().commit;
        changed.extend(differing_from(&self.root, head.as_deref())?);
        if files.keys().any(|path| changed.contains(path)) {
            return Ok(Restored::InTheWay);
        }

        self.run_plumbing(&["stash", "apply", "--quiet", stash], "", None)?;
        self.unstage(&files.keys().cloned().collect())?;
        Ok(Restored::Now)
    }
}
