//! Which project a folder belongs to.

use std::path::{Path, PathBuf};

use super::config::Config;
use super::git::Repository;
use super::{Project, STORE_DIR, config_path_in, git_config, special_files};
use crate::disk;
use crate::error::{Error, IoContext, Result};

impl Project {
    /// The nearest folder at or above `start` that holds `.git` or `.handoff`, else `start` itself.
    /// A submodule that does not use the ledger belongs to the project above it, if that one does.
    pub fn discover(start: &Path) -> Result<Self> {
        let cwd = dunce::canonicalize(start).doing("open the folder", start)?;
        if !cwd.is_dir() {
            return Err(Error::usage(
                format!("{} is not a folder", start.display()),
                "give the project's folder",
            ));
        }

        let root = nearest_root(&cwd, &cwd).unwrap_or(&cwd);
        let nearest = Self::at(root, &cwd)?;
        if nearest.uses_the_ledger() {
            return Ok(nearest);
        }
        Ok(nearest.superproject_with_a_ledger()?.unwrap_or(nearest))
    }

    fn at(root: &Path, cwd: &Path) -> Result<Self> {
        let repository = root.ancestors().find_map(Repository::at);
        match &repository {
            Some(repository) => repository.refuse_special_files_of_layout()?,
            None => special_files::refuse_special(&root.join(".git"))?,
        }

        Ok(Self {
            config: Config::load(&config_path_in(root))?,
            root: root.to_owned(),
            cwd: cwd.to_owned(),
            repository,
        })
    }

    /// Whether it has a store or a config, here or in its repository's main worktree.
    pub fn uses_the_ledger(&self) -> bool {
        if self.root.join(STORE_DIR).is_dir() {
            return true;
        }

        let location = self.store_location();
        location.home.is_dir() || location.spare.is_some_and(|spare| spare.is_dir())
    }

    /// The projects that this one lies in, the nearest first. One that cannot be read ends them.
    pub fn enclosing(&self) -> impl Iterator<Item = Self> + use<> {
        let above = |inner: &Self| {
            let root = nearest_root(inner.root.parent()?, &inner.cwd)?;
            Self::at(root, &inner.cwd).ok()
        };
        std::iter::successors(above(self), above)
    }

    pub fn is_the_home_folder(&self) -> bool {
        is_home(&self.root)
    }

    fn superproject_with_a_ledger(&self) -> Result<Option<Self>> {
        let Some(repository) = &self.repository else {
            return Ok(None);
        };
        if !is_a_submodule(&repository.top) {
            return Ok(None);
        }

        let above = repository.top.parent();
        let Some(root) = above.and_then(|dir| nearest_root(dir, &self.cwd)) else {
            return Ok(None);
        };

        let outer = Self::at(root, &self.cwd)?;
        if outer.uses_the_ledger() {
            return Ok(Some(outer));
        }
        outer.superproject_with_a_ledger()
    }
}

/// The nearest folder at or above `dir` that is the top of a project for someone in `cwd`.
fn nearest_root<'a>(dir: &'a Path, cwd: &Path) -> Option<&'a Path> {
    dir.ancestors().find(|folder| {
        if folder.join(".git").exists() {
            return true;
        }
        // One stray command in the home folder must not capture every project below it.
        folder.join(STORE_DIR).is_dir() && (*folder == cwd || !is_home(folder))
    })
}

fn is_home(dir: &Path) -> bool {
    let home = std::env::home_dir().and_then(|home| dunce::canonicalize(home).ok());
    home.is_some_and(|home| home == dir)
}

/// Whether the repository around `top` lists it in its `.gitmodules`.
fn is_a_submodule(top: &Path) -> bool {
    let Some(outer) = top.ancestors().skip(1).find_map(Repository::at) else {
        return false;
    };
    submodules_of(&outer).iter().any(|path| path == top)
}

fn submodules_of(repository: &Repository) -> Vec<PathBuf> {
    let bytes = disk::read_regular(&repository.top.join(".gitmodules")).unwrap_or_default();

    git_config::settings(&String::from_utf8_lossy(&bytes))
        .into_iter()
        .filter(|setting| setting.section == "submodule" && setting.key == "path")
        .map(|setting| repository.top.join(setting.value))
        .collect()
}
