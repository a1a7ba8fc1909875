//! Removing the ledger from a project.

use std::fs;
use std::path::Path;

use crate::error::{IoContext, Result};
use crate::ledger::Ledger;
use crate::model::workflow;
use crate::project::git;
use crate::projection::ViewState;

const FETCHED_REFS: &str = "refs/handoff/remotes";

impl Ledger {
    /// Deletes the log, its spare, the cache, trails, displaced files, the local refs and unedited views,
    /// and names what went. The config, templates, the shared folder and the workflow's views stay.
    pub fn purge(&self) -> Result<Vec<String>> {
        self.refuse_the_past()?;
        let mut views = self.check_views()?;
        views.retain(|view| {
            view.state == ViewState::Unchanged && !workflow::VIEWS.contains(&view.path.as_str())
        });

        let writer = if self.store.exists() {
            Some(self.store.write()?)
        } else {
            None
        };

        let mut removed = Vec::new();
        for view in views {
            let path = self.project.view_path(&view.path)?;
            fs::remove_file(&path).doing("remove", &path)?;
            remove_emptied_folders(&path, &self.project.root);
            removed.push(view.path);
        }

        if self.project.repository.is_some() {
            let root = &self.project.root;
            let listing = ["for-each-ref", "--format=delete %(refname)", FETCHED_REFS];
            let deletions = git::read(root, &listing)?;
            if !deletions.is_empty() {
                git::run(root, &["update-ref", "--stdin"], deletions.as_bytes())?;
                removed.push(FETCHED_REFS.to_owned());
            }
        }

        self.project.forget_worktree_ids()?;
        if writer.is_none() {
            let dirs = self.store.purge_without_a_log()?;
            removed.extend(dirs.iter().map(|dir| dir.display().to_string()));
        }
        if let Some(writer) = writer {
            for dir in writer.purge()? {
                removed.push(dir.display().to_string());
            }
        }
        Ok(removed)
    }
}

/// Removes the folders that held only this file, up to the project's top.
fn remove_emptied_folders(file: &Path, root: &Path) {
    for dir in file.ancestors().skip(1) {
        if dir == root || fs::remove_dir(dir).is_err() {
            break;
        }
    }
}
