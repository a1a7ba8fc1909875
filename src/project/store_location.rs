//! Where a project keeps its ledger.

use std::path::Path;

use super::git::{self, Repository};
use super::{Project, STORE_DIR};
use crate::event::Hash;
use crate::store::{Annexes, Location, Worktree};

impl Project {
    /// The store is in the main worktree, which all linked ones share.
    pub fn store_location(&self) -> Location {
        let Some(repository) = &self.repository else {
            return Location {
                home: self.root.join(STORE_DIR),
                spare: None,
                annexes: None,
            };
        };

        // One repository may hold several projects, each with a store of its own.
        let inner = self.root.strip_prefix(&repository.top);
        let inner = inner.unwrap_or(Path::new(""));
        let suffix = if inner.as_os_str().is_empty() {
            String::new()
        } else {
            format!("-{:.12}", Hash::of(inner.as_os_str().as_encoded_bytes()))
        };

        let in_git_dir = repository.common_dir.join("handoff");
        let annexes = Some(annexes_of(repository, inner));
        match repository.main_worktree() {
            Some(main) => Location {
                home: main.join(inner).join(STORE_DIR),
                spare: Some(in_git_dir.join(format!("spare{suffix}"))),
                annexes,
            },
            // A bare repository has no main worktree, and nothing cleans its git folder.
            None => Location {
                home: in_git_dir.join(format!("store{suffix}")),
                spare: None,
                annexes,
            },
        }
    }
}

fn annexes_of(repository: &Repository, inner: &Path) -> Annexes {
    let own = repository.is_linked().then(|| Worktree {
        top: repository.top.clone(),
        git_dir: repository.git_dir.clone(),
    });

    let registry = repository.common_dir.join("worktrees");
    Annexes::new(own, registry, inner.join(STORE_DIR), may_be_tracked)
}

/// Naming the git folder lets this work for a worktree that belongs to a sandbox's user.
fn may_be_tracked(worktree: &Worktree, path: &Path) -> bool {
    let git_dir = format!("--git-dir={}", worktree.git_dir.display());
    let path = path.to_string_lossy();
    let arguments = [&git_dir, "--work-tree=.", "ls-files", "--", &path];

    match git::read(&worktree.top, &arguments) {
        Ok(tracked) => !tracked.is_empty(),
        Err(_) => true,
    }
}
