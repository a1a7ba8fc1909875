//! The project around the ledger: its root, configuration, git facts and files.

pub mod config;
mod drift;
pub mod file_hash;
pub mod git;
pub mod hint;
pub mod notes;
mod paths;
mod size;

use std::path::{Path, PathBuf};

use crate::error::{Error, IoContext, Result};
use crate::event::Hash;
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
    /// The nearest folder at or above `start` that holds `.git` or `.handoff`, else `start` itself.
    pub fn discover(start: &Path) -> Result<Self> {
        let cwd = start.canonicalize().doing("open the folder", start)?;
        if !cwd.is_dir() {
            return Err(Error::usage(format!("{} is not a folder", start.display()), "give the project's folder"));
        }
        let root = cwd
            .ancestors()
            .find(|dir| dir.join(".git").exists() || dir.join(STORE_DIR).is_dir())
            .unwrap_or(&cwd)
            .to_owned();
        let repository = root.ancestors().find_map(Repository::at);
        let config = Config::load(&root.join(STORE_DIR).join("config.toml"))?;
        Ok(Self { root, cwd, repository, config })
    }

    /// The store's folder, which linked worktrees share, and its spare's.
    pub fn store_dirs(&self) -> (PathBuf, Option<PathBuf>) {
        let Some(repository) = &self.repository else { return (self.root.join(STORE_DIR), None) };
        let inner = self.root.strip_prefix(&repository.top).unwrap_or(Path::new(""));
        let suffix = if inner.as_os_str().is_empty() {
            String::new()
        } else {
            format!("-{:.12}", Hash::of(inner.as_os_str().as_encoded_bytes()))
        };
        let ours = repository.common_dir.join("handoff");
        match repository.main_worktree() {
            Some(main) => (main.join(inner).join(STORE_DIR), Some(ours.join(format!("spare{suffix}")))),
            None => (ours.join(format!("store{suffix}")), None),
        }
    }

    /// An opaque id of this working tree.
    pub fn worktree_id(&self) -> String {
        Hash::of(self.root.as_os_str().as_encoded_bytes()).short()
    }

    pub fn templates_dir(&self) -> PathBuf {
        self.root.join(STORE_DIR).join("templates")
    }
}
