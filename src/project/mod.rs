//! The project around the ledger: its root, configuration, git facts and files.

pub mod changes;
pub mod commit;
pub mod config;
pub mod dependencies;
mod discovery;
pub mod drift;
pub mod file_hash;
pub mod git;
mod git_config;
mod git_user;
pub mod glance;
pub mod hint;
pub mod host_process;
pub mod leftovers;
mod listings;
pub mod notes;
mod past_files;
mod paths;
pub mod process;
mod push;
pub mod scope;
pub mod signing;
mod since;
mod size;
pub mod special_files;
mod store_location;
mod target;
pub mod tee;
pub mod test_command;
pub mod walk;
mod worktree_id;

use std::path::{Path, PathBuf};

use crate::disk;
use crate::error::{IoContext, Result};
use crate::event::Hash;
use crate::model::workflow::{self, Workflow};
use crate::text::decode::read_document;
use config::Config;
use git::Repository;

pub const STORE_DIR: &str = ".handoff";

#[derive(Clone)]
pub struct Project {
    pub root: PathBuf,
    /// Where relative paths that a user gives start.
    pub cwd: PathBuf,
    pub repository: Option<Repository>,
    pub config: Config,
}

impl Project {
    /// An opaque id of this working tree. It outlasts a move of the folder, and no copy shares it.
    pub fn worktree_id(&self) -> String {
        if crate::seam::is_seeded() {
            let folder = self.root.file_name().unwrap_or_default();
            return Hash::of(folder.as_encoded_bytes()).short();
        }

        let store = || self.store_location().home;
        worktree_id::id_of(&self.root, self.repository.as_ref(), store)
    }

    /// This project in the repository's worktree that has this id, which may be this very one.
    pub fn worktree_with_id(&self, id: &str) -> Option<Self> {
        if self.worktree_id() == id {
            return Some(self.clone());
        }

        let roots = self.sibling_roots();
        let mut siblings = roots.iter().filter_map(|root| Self::discover(root).ok());
        siblings.find(|sibling| sibling.worktree_id() == id)
    }

    /// This project's folder in each of the repository's other worktrees.
    pub fn sibling_roots(&self) -> Vec<PathBuf> {
        let Some(repository) = &self.repository else {
            return Vec::new();
        };
        let inner = self
            .root
            .strip_prefix(&repository.top)
            .unwrap_or(Path::new(""));

        let listing = repository
            .run(&["worktree", "list", "--porcelain", "-z"])
            .unwrap_or_default();
        listing
            .split('\0')
            .filter_map(|line| line.strip_prefix("worktree "))
            .filter_map(|top| dunce::canonicalize(Path::new(top).join(inner)).ok())
            .filter(|root| *root != self.root)
            .collect()
    }

    /// Removes the remembered ids of this working tree and the others that share its store.
    pub fn forget_worktree_ids(&self) -> Result<()> {
        let Some(repository) = &self.repository else {
            return Ok(());
        };

        for root in self.sibling_roots().iter().chain([&self.root]) {
            worktree_id::forget(root, repository)?;
        }
        Ok(())
    }

    /// The workflow, if the project has one.
    pub fn workflow(&self) -> Result<Option<Workflow>> {
        let path = self.root.join(workflow::FILE);
        let Some(file) = disk::unless_missing(disk::open_regular(&path)).doing("read", &path)?
        else {
            return Ok(None);
        };

        let text = read_document(workflow::FILE, file)?;
        Workflow::parse(&text).map(Some)
    }

    pub fn has_workflow(&self) -> bool {
        self.root.join(workflow::FILE).exists()
    }

    pub fn config_path(&self) -> PathBuf {
        config_path_in(&self.root)
    }

    pub fn templates_dir(&self) -> PathBuf {
        self.root.join(STORE_DIR).join("templates")
    }
}

fn config_path_in(root: &Path) -> PathBuf {
    root.join(STORE_DIR).join("config.toml")
}
