//! Where a sandbox keeps a linked worktree from the shared store, it writes to an annex of its own.
//! The next command that can lock the shared store merges the annex into it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use super::head::Head;
use super::layout::{self, Layout};
use crate::disk;

/// A linked worktree.
#[derive(Clone, PartialEq)]
pub struct Worktree {
    pub top: PathBuf,
    /// Its own folder inside the repository's git folder.
    pub git_dir: PathBuf,
}

/// Says whether git tracks this path, given from the worktree's top, or cannot tell.
type MayBeTracked = fn(&Worktree, &Path) -> bool;

/// The annexes of one repository.
pub struct Annexes {
    /// The worktree that we are in, if it is a linked one.
    own: Option<Worktree>,
    /// The folder in which git lists linked worktrees.
    registry: PathBuf,
    /// Where a store is, from the top of any worktree.
    inner: PathBuf,
    may_be_tracked: MayBeTracked,
    is_in_use: AtomicBool,
}

/// An annex that holds events.
pub(super) struct Waiting {
    pub layout: Layout,
    pub chain_files: Vec<PathBuf>,
}

impl Annexes {
    pub fn new(
        own: Option<Worktree>,
        registry: PathBuf,
        inner: PathBuf,
        may_be_tracked: MayBeTracked,
    ) -> Self {
        Self {
            own,
            registry,
            inner,
            may_be_tracked,
            is_in_use: AtomicBool::new(false),
        }
    }

    /// This worktree's annex, whether or not it exists.
    pub(super) fn own(&self) -> Option<Layout> {
        self.own.as_ref().map(|own| self.layout_in(own))
    }

    pub(super) fn is_in_use(&self) -> bool {
        self.is_in_use.load(Ordering::Relaxed)
    }

    pub(super) fn start_using(&self) {
        self.is_in_use.store(true, Ordering::Relaxed);
    }

    /// Where each linked worktree's annex would be.
    pub(super) fn all(&self) -> Vec<Layout> {
        let worktrees = self.worktrees();
        worktrees.iter().map(|tree| self.layout_in(tree)).collect()
    }

    pub(super) fn waiting(&self) -> Vec<Waiting> {
        let mut waiting: Vec<Waiting> = Vec::new();
        for worktree in self.worktrees() {
            // One annex may be reached by two paths, and must be locked only once.
            if let Some(annex) = self.waiting_in(&worktree)
                && waiting.iter().all(|other| other.layout != annex.layout)
            {
                waiting.push(annex);
            }
        }
        waiting
    }

    fn layout_in(&self, worktree: &Worktree) -> Layout {
        Layout::new(worktree.top.join(&self.inner))
    }

    fn worktrees(&self) -> Vec<Worktree> {
        let entries = fs::read_dir(&self.registry).into_iter().flatten().flatten();
        let mut worktrees: Vec<_> = entries
            .filter_map(|entry| registered_worktree(entry.path()))
            .collect();

        // Git's list still has the old place of a worktree that was moved without its help.
        if let Some(own) = &self.own
            && !worktrees.contains(own)
        {
            worktrees.push(own.clone());
        }
        worktrees
    }

    fn waiting_in(&self, worktree: &Worktree) -> Option<Waiting> {
        let layout = self.layout_in(worktree);
        if !layout.log_dir().is_dir() {
            return None;
        }
        let layout = Layout::new(dunce::canonicalize(layout.dir()).ok()?);
        let names = disk::files_below(&layout.log_dir()).ok()?;

        let mut chain_files = Vec::new();
        for head in Head::read_all(&layout, &names) {
            let name = layout::chain_file_name(head.tip.chain);
            if !names.contains(&name) {
                continue;
            }

            // A chain that a checkout put here is the branch's, and is neither read nor removed.
            // The head vouches for one that was written at this very path. After a move, or a write
            // through a container's mount, only git can tell the two apart.
            let in_worktree = self.inner.join("log").join(&name);
            if head.is_ours() || !(self.may_be_tracked)(worktree, &in_worktree) {
                chain_files.push(layout.log_dir().join(name));
            }
        }

        if chain_files.is_empty() {
            return None;
        }
        Some(Waiting {
            layout,
            chain_files,
        })
    }
}

/// Reads git's entry for a worktree, whose `gitdir` file names the `.git` file at its top.
fn registered_worktree(git_dir: PathBuf) -> Option<Worktree> {
    let pointer = disk::read_regular(&git_dir.join("gitdir")).ok()?;
    let dot_git = git_dir.join(std::str::from_utf8(&pointer).ok()?.trim_end());

    Some(Worktree {
        top: dot_git.parent()?.to_owned(),
        git_dir,
    })
}
