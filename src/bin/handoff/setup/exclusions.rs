//! Git's own list of files to pass over, which belongs to one clone and is never committed.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::part::{Content, Part};
use super::text::Block;

pub struct Exclusions {
    /// The list's path, from the project's top or absolute.
    path: String,
    /// The project's folder in its repository, with a slash at its end unless it is empty.
    prefix: String,
}

impl Exclusions {
    /// `None` outside git.
    pub fn of(root: &Path) -> Option<Self> {
        let asked = ["rev-parse", "--git-path", "info/exclude", "--show-prefix"];
        let answer = ask_git(root, &asked)?;

        let mut lines = answer.lines().map(str::to_owned);
        Some(Self {
            path: lines.next()?,
            prefix: lines.next().unwrap_or_default(),
        })
    }

    /// The block with these patterns, of which one with a leading slash starts at the project's top.
    pub fn part(&self, block: Block, patterns: Vec<String>) -> Part {
        let mut from_gits_top = Vec::new();
        for pattern in patterns {
            match pattern.strip_prefix('/') {
                Some(path) => from_gits_top.push(format!("/{}{path}", self.prefix)),
                None => from_gits_top.push(pattern),
            }
        }

        let mut part = Part::new(&self.path, Content::IgnoreBlock(block, from_gits_top));
        part.may_lie_outside = true;
        part
    }
}

/// The tops of the repository's other worktrees, which share the list.
pub fn other_worktrees(root: &Path) -> Vec<PathBuf> {
    let mut tops = worktrees(root);
    tops.retain(|top| top != root);
    tops
}

pub fn main_worktree(root: &Path) -> Option<PathBuf> {
    worktrees(root).into_iter().next()
}

/// The tops of the repository's worktrees, the main one first.
fn worktrees(root: &Path) -> Vec<PathBuf> {
    let listing = ask_git(root, &["worktree", "list", "--porcelain"]).unwrap_or_default();
    listing
        .lines()
        .filter_map(|it| it.strip_prefix("worktree "))
        .map(PathBuf::from)
        .collect()
}

pub fn is_tracked(root: &Path, path: &str) -> bool {
    ask_git(root, &["ls-files", "--", path]).is_some_and(|listed| !listed.is_empty())
}

/// The file as it is in the last commit.
pub fn committed_text(root: &Path, path: &str) -> Option<String> {
    ask_git(root, &["cat-file", "blob", &format!("HEAD:./{path}")])
}

fn ask_git(root: &Path, arguments: &[&str]) -> Option<String> {
    let mut git = Command::new("git");
    git.current_dir(root).args(arguments).stdin(Stdio::null());

    let output = git.output().ok().filter(|it| it.status.success())?;
    String::from_utf8(output.stdout).ok()
}
