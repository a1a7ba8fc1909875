//! Tells the files that the ledger writes from those that are someone's work.

use std::collections::BTreeSet;
use std::io::Read;

use crate::disk::open_regular;
use crate::model::guard::covers;
use crate::project::walk::{CONTEXTS_DIR, TEMPORARY_VIEW};
use crate::project::{Project, STORE_DIR};

/// A file that `handoff report` wrote has this title within its first bytes.
const REPORT_TITLE: &str = "<title>Handoff report</title>";
const REPORT_START_BYTES: u64 = 1024;

impl Project {
    /// Whether the ledger writes this path, so that a change to it is nobody's work.
    pub fn is_ours(&self, path: &str, views: &[String]) -> bool {
        let is_internal = path
            .split('/')
            .any(|part| part == STORE_DIR || part == TEMPORARY_VIEW);
        let is_role_context =
            path.ends_with(".md") && path.rsplit('/').nth(1) == Some(CONTEXTS_DIR);

        is_internal || is_role_context || views.iter().any(|view| view != "." && covers(view, path))
    }

    /// Leaves out our own files, and the repository's other worktrees where those lie inside this.
    pub(in crate::project) fn keep_only_work(&self, paths: &mut BTreeSet<String>) {
        let views = self.view_places();
        paths.retain(|path| !self.is_ours(path, &views) && !self.is_our_report(path));

        if !paths.is_empty() {
            for worktree in self.inner_worktrees() {
                paths.remove(&worktree);
            }
        }
    }

    /// The repository's other worktrees that lie inside this project, from its top.
    pub fn inner_worktrees(&self) -> BTreeSet<String> {
        let Some(repository) = &self.repository else {
            return BTreeSet::new();
        };

        let mut tops = repository.linked_worktrees();
        tops.retain(|top| *top != self.root);
        tops.iter().filter_map(|top| self.name_of(top)).collect()
    }

    fn is_our_report(&self, path: &str) -> bool {
        if !path.ends_with(".html") && !path.ends_with(".htm") {
            return false;
        }
        let Ok(file) = open_regular(&self.root.join(path)) else {
            return false;
        };

        let mut start = Vec::new();
        let _ = file.take(REPORT_START_BYTES).read_to_end(&mut start);
        let start = String::from_utf8_lossy(&start);
        // A template of the report has the same title, and a blank for its nonce.
        start.contains(REPORT_TITLE) && start.contains("'nonce-") && !start.contains("'nonce-{")
    }
}
