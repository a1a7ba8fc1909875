//! Walks over the project's own files, without what is ignored or what the ledger writes.

use std::path::{Path, PathBuf};

use ignore::{DirEntry, WalkBuilder};

use super::{Project, STORE_DIR};
use crate::model::workflow;

/// The folder in which a task's role contexts are rendered.
pub const CONTEXTS_DIR: &str = ".context";
/// What a view is called until it takes its place.
pub const TEMPORARY_VIEW: &str = ".handoff-new.tmp";

/// No walk enters or lists these, at any depth.
const SKIPPED_NAMES: [&str; 4] = [".git", STORE_DIR, CONTEXTS_DIR, TEMPORARY_VIEW];

impl Project {
    /// A walk below `start` that honours ignore files, and leaves out git's folder, the store and
    /// our views.
    pub fn walk(&self, start: &Path) -> WalkBuilder {
        let views: Vec<_> = self
            .view_places()
            .into_iter()
            .map(|view| self.root.join(view))
            .collect();
        let in_git = self.repository.is_some();

        let mut walk = WalkBuilder::new(start);
        walk.hidden(false);
        walk.git_global(false);
        walk.require_git(in_git);
        // Outside a repository, ignore files above the project have nothing to do with it.
        walk.parents(in_git || start != self.root);
        walk.filter_entry(move |entry| !is_skipped(entry, &views));
        walk
    }

    /// The configured files and folders that hold views.
    pub fn view_places(&self) -> Vec<String> {
        let views = &self.config.views;
        let configured = [
            &views.plan_progress,
            &views.progress_table,
            &views.jsonl,
            &views.context_index_dir,
            &views.journal_dir,
        ];

        let mut places: Vec<_> = configured
            .iter()
            .filter_map(|view| self.relative(&self.root, view))
            .collect();
        if self.has_workflow() {
            places.extend(workflow::VIEWS.iter().map(|view| (*view).to_owned()));
        }
        places
    }
}

fn is_skipped(entry: &DirEntry, views: &[PathBuf]) -> bool {
    // Paths are compared as strings, which is much faster than by their components.
    let path = entry.path().as_os_str();
    SKIPPED_NAMES.iter().any(|name| entry.file_name() == *name)
        || views.iter().any(|view| view.as_os_str() == path)
}

pub fn is_regular_file(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_file())
}

pub fn regular_files(entries: impl Iterator<Item = DirEntry>) -> impl Iterator<Item = PathBuf> {
    entries.filter(is_regular_file).map(DirEntry::into_path)
}
