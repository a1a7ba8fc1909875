//! The other working trees of a repository, read from its files.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::repository::{Repository, first_line};

impl Repository {
    /// The tops of the worktrees that were added to this repository.
    pub fn linked_worktrees(&self) -> Vec<PathBuf> {
        let Ok(registry) = fs::read_dir(self.common_dir.join("worktrees")) else {
            return Vec::new();
        };
        let entries = registry.flatten();
        entries.filter_map(|entry| top_of(&entry.path())).collect()
    }

    /// For each branch that another worktree has checked out, the top of that worktree.
    pub fn other_worktrees(&self) -> BTreeMap<String, PathBuf> {
        let mut tops = Vec::from_iter(self.main_worktree());
        tops.extend(self.linked_worktrees());

        let mut by_branch = BTreeMap::new();
        for top in tops {
            if top != self.top
                && let Some(other) = Self::at(&top)
                && other.common_dir == self.common_dir
                && let Some(branch) = other.checkout().branch
            {
                by_branch.insert(branch, top);
            }
        }
        by_branch
    }
}

/// The worktree that an entry of git's registry stands for, unless its folder was deleted.
fn top_of(entry: &Path) -> Option<PathBuf> {
    let dot_git = entry.join(first_line(&entry.join("gitdir"))?);
    dunce::canonicalize(dot_git.parent()?).ok()
}
