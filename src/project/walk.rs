//! Walks over the project's own files, without what is ignored or what the ledger writes.

use std::path::{Path, PathBuf};

use ignore::WalkBuilder;

use super::{Project, STORE_DIR};
use crate::model::workflow;

impl Project {
    /// A walk below `start` that honours ignore files and leaves out git's folder, the store and our views.
    pub fn walk(&self, start: &Path) -> WalkBuilder {
        let views: Vec<_> = self
            .view_places()
            .into_iter()
            .map(|view| self.root.join(view))
            .collect();
        let mut walk = WalkBuilder::new(start);
        // Ignore files above the project are none of its business.
        let in_git = self.repository.is_some();
        walk.hidden(false)
            .require_git(in_git)
            .parents(in_git || start != self.root)
            .git_global(false)
            .filter_entry(move |entry| {
                let ours = [".git", STORE_DIR, ".context", ".handoff-new.tmp"]
                    .iter()
                    .any(|name| entry.file_name() == *name);
                !ours
                    && !views
                        .iter()
                        .any(|view| view.as_os_str() == entry.path().as_os_str())
            });
        walk
    }

    /// The configured files and folders that hold views.
    pub fn view_places(&self) -> Vec<String> {
        let views = &self.config.views;
        [
            &views.plan_progress,
            &views.progress_table,
            &views.jsonl,
            &views.context_index_dir,
            &views.journal_dir,
        ]
        .iter()
        .filter_map(|view| self.relative(&self.root, view))
        .chain(
            workflow::VIEWS
                .iter()
                .filter(|_| self.has_workflow())
                .map(|view| (*view).to_owned()),
        )
        .collect()
    }
}

pub fn regular_files(
    entries: impl Iterator<Item = ignore::DirEntry>,
) -> impl Iterator<Item = PathBuf> {
    entries
        .filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()))
        .map(ignore::DirEntry::into_path)
}
