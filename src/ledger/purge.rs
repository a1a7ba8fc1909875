//! Removing the ledger from a project.

use std::fs;

use super::{Ledger, ViewState};
use crate::disk;
use crate::error::{IoContext, Result};
use crate::model::workflow;
use crate::project::git;

impl Ledger {
    /// Deletes the log, its spare, the cache, displaced files, the local refs and unedited views, and names what went.
    /// The config, templates, the shared folder and the workflow's views stay.
    pub fn purge(&self) -> Result<Vec<String>> {
        self.refuse_the_past()?;
        let (root, mut removed) = (&self.project.root, Vec::new());
        let unedited = self.check_views()?.into_iter().filter(|view| {
            view.state == ViewState::Unchanged && !workflow::VIEWS.contains(&view.path.as_str())
        });
        let _lock = self
            .store
            .exists()
            .then(|| self.store.write_within(self.lock_wait))
            .transpose()?;
        for view in unedited {
            let path = self.project.view_path(&view.path)?;
            fs::remove_file(&path).doing("remove", &path)?;
            path.ancestors()
                .skip(1)
                .take_while(|dir| dir != root)
                .all(|dir| fs::remove_dir(dir).is_ok());
            removed.push(view.path);
        }
        if self.project.repository.is_some() {
            let deletions = git::read(
                root,
                &[
                    "for-each-ref",
                    "--format=delete %(refname)",
                    "refs/handoff/remotes",
                ],
            )?;
            git::run(root, &["update-ref", "--stdin"], deletions.as_bytes())?;
            removed.extend((!deletions.is_empty()).then(|| "refs/handoff/remotes".to_owned()));
        }
        self.project.forget_worktree_ids()?;
        let folders = self.store.spare_dir().map(Into::into).into_iter().chain([
            self.store.cache_dir(),
            self.store.displaced_dir(),
            self.store.log_dir(),
        ]);
        for dir in folders {
            removed.extend(
                disk::unless_missing(fs::remove_dir_all(&dir))
                    .doing("remove", &dir)?
                    .map(|()| dir.display().to_string()),
            );
            let _ = dir.parent().map(fs::remove_dir);
        }
        Ok(removed)
    }
}
