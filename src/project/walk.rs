//! Walks over the project's own files, without what is ignored or what the ledger writes.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use ignore::{DirEntry, WalkBuilder, WalkParallel};

use super::git::Repository;
use super::special_files::{is_special, refuse_special};
use super::{Project, STORE_DIR};
use crate::error::Result;
use crate::model::changes::PACKAGE_FOLDERS;
use crate::model::workflow;

/// The folder in which a task's role contexts are rendered.
pub const CONTEXTS_DIR: &str = ".context";
/// What a view is called until it takes its place.
pub const TEMPORARY_VIEW: &str = ".handoff-new.tmp";

/// No walk enters or lists these, at any depth.
const SKIPPED_NAMES: [&str; 4] = [".git", STORE_DIR, CONTEXTS_DIR, TEMPORARY_VIEW];

/// A walk that honours ignore files, and never waits on one.
///
/// The `ignore` crate opens those files itself, and would wait for ever on a FIFO. So a folder to
/// which a special ignore file applies is left out, and the walk remembers why.
pub struct Walk {
    builder: WalkBuilder,
    special_ignore_files: Arc<Mutex<BTreeSet<PathBuf>>>,
}

impl Walk {
    /// A walk below `start` with the crate's standard filters, over what `is_wanted` accepts.
    pub fn new(
        start: &Path,
        is_wanted: impl Fn(&DirEntry) -> bool + Send + Sync + 'static,
    ) -> Self {
        // The crate also reads the ignore files of every folder above the start.
        let real_start = dunce::canonicalize(start).unwrap_or_else(|_| start.to_owned());
        let above: BTreeSet<_> = real_start
            .ancestors()
            .filter_map(special_ignore_file)
            .collect();
        let mut builder = if above.is_empty() {
            WalkBuilder::new(start)
        } else {
            WalkBuilder::empty()
        };

        let special_ignore_files = Arc::new(Mutex::new(above));
        let found = Arc::clone(&special_ignore_files);
        builder.filter_entry(move |entry| is_wanted(entry) && may_enter(entry, &found));
        Self {
            builder,
            special_ignore_files,
        }
    }

    pub fn include_hidden(&mut self) {
        self.builder.hidden(false);
    }

    pub fn limit_depth(&mut self, depth: usize) {
        self.builder.max_depth(Some(depth));
    }

    /// The start and all below it, without what cannot be read.
    pub fn entries(&self) -> impl Iterator<Item = DirEntry> + use<> {
        self.builder.build().flatten()
    }

    pub fn files(&self) -> impl Iterator<Item = PathBuf> + use<> {
        regular_files(self.entries())
    }

    pub fn in_parallel(&self) -> WalkParallel {
        self.builder.build_parallel()
    }

    /// The special files for which a folder has been left out so far.
    pub fn special_ignore_files(&self) -> BTreeSet<PathBuf> {
        let found = self.special_ignore_files.lock();
        found.unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Refuses by name a special file for which a folder has been left out so far.
    pub fn check_complete(&self) -> Result<()> {
        for path in self.special_ignore_files() {
            refuse_special(&path)?;
        }
        Ok(())
    }
}

/// Gives false for a folder with a special ignore file, and adds that file to `found`.
fn may_enter(entry: &DirEntry, found: &Mutex<BTreeSet<PathBuf>>) -> bool {
    if !entry.file_type().is_some_and(|kind| kind.is_dir()) {
        return true;
    }
    let Some(path) = special_ignore_file(entry.path()) else {
        return true;
    };

    found
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .insert(path);
    false
}

/// A special file among those that say what is ignored in this folder.
fn special_ignore_file(dir: &Path) -> Option<PathBuf> {
    let mut paths = vec![dir.join(".ignore"), dir.join(".gitignore")];
    if dir.join(".git").exists() {
        // The crate reads this one even where `.git` holds no repository.
        paths.push(dir.join(".git/info/exclude"));
        if let Some(repository) = Repository::at(dir) {
            paths.extend(repository.exclusion_files());
        }
    }

    paths.into_iter().find(|path| is_special(path))
}

impl Project {
    /// A walk below `start` that honours ignore files, and leaves out git's folder, the store and
    /// our views.
    pub fn walk(&self, start: &Path) -> Walk {
        let views: Vec<_> = self
            .view_places()
            .into_iter()
            .map(|view| with_native_separators(&self.root.join(view)))
            .collect();
        let in_git = self.repository.is_some();

        let start = &with_native_separators(start);
        let mut walk = Walk::new(start, move |entry| !is_skipped(entry, &views));
        walk.builder.hidden(false);
        walk.builder.git_global(false);
        walk.builder.require_git(in_git);
        // Outside a repository, ignore files above the project have nothing to do with it.
        walk.builder.parents(in_git || *start != self.root);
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

/// On Windows a path that was joined from ours has both kinds, and so differs as a string.
fn with_native_separators(path: &Path) -> PathBuf {
    path.components().collect()
}

fn is_skipped(entry: &DirEntry, views: &[PathBuf]) -> bool {
    // Paths are compared as strings, which is much faster than by their components.
    let path = entry.path().as_os_str();
    SKIPPED_NAMES.iter().any(|name| entry.file_name() == *name)
        || views.iter().any(|view| view.as_os_str() == path)
}

/// Whether a folder holds installed packages, which git may not have been told to ignore.
pub fn holds_packages(folder: &Path) -> bool {
    PACKAGE_FOLDERS.iter().any(|name| folder.ends_with(name)) || folder.join("pyvenv.cfg").exists()
}

pub fn is_regular_file(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_file())
}

pub fn regular_files(entries: impl Iterator<Item = DirEntry>) -> impl Iterator<Item = PathBuf> {
    entries.filter(is_regular_file).map(DirEntry::into_path)
}
