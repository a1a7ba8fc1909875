//! Finds the notes that people and other tools have left in a project.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Project;
use super::file_hash::regular_files;

const USUAL_NAMES: [&str; 13] = [
    "memory-bank/activeContext.md",
    "HANDOFF.md",
    "handoff.md",
    "Handoff.md",
    "HANDOVER.md",
    ".planning/.continue-here.md",
    "CONTINUITY.md",
    "session-handoff.md",
    "SESSION_HANDOFF.md",
    ".claude/handoff.md",
    ".claude/HANDOFF.md",
    "docs/HANDOFF.md",
    "claude-progress.txt",
];
/// How deep task folders are looked for.
const TASK_DEPTH: usize = 5;

/// The files below a folder that have one of these extensions, whatever git ignores, in order.
pub fn files_below(dir: &Path, extensions: &[&str]) -> Vec<PathBuf> {
    let mut walk = ignore::WalkBuilder::new(dir);
    let entries = walk
        .standard_filters(false)
        .filter_entry(|entry| {
            ![".git", super::STORE_DIR]
                .iter()
                .any(|name| entry.file_name() == *name)
        })
        .build();
    let is_wanted = |path: &PathBuf| {
        path.extension().is_some_and(|extension| {
            extensions
                .iter()
                .any(|wanted| extension.eq_ignore_ascii_case(wanted))
        })
    };
    regular_files(entries.flatten())
        .filter(is_wanted)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect()
}

impl Project {
    /// The files that `import` takes when it is given none. Logs come before the notes that they may repeat.
    pub fn usual_notes(&self) -> Vec<PathBuf> {
        let views = &self.config.views;
        let named = [&*views.jsonl, &views.progress_table]
            .into_iter()
            .chain(USUAL_NAMES)
            .chain([&*views.plan_progress]);
        let mut found: Vec<_> = named.filter_map(|name| self.readable(name)).collect();
        for (dir, extension) in [
            ("thoughts/shared/handoffs", "md"),
            (&views.context_index_dir, "json"),
            (&views.journal_dir, "md"),
        ] {
            found.extend(
                self.readable(dir)
                    .into_iter()
                    .flat_map(|dir| files_below(&dir, &[extension])),
            );
        }
        // Task folders are often ignored by git, so the usual one is walked regardless.
        let mut walk = ignore::WalkBuilder::new(&self.root);
        let folders = walk
            .max_depth(Some(TASK_DEPTH))
            .build()
            .flatten()
            .map(ignore::DirEntry::into_path)
            .filter(|path| path.is_dir());
        let contexts = folders
            .map(|folder| folder.join(".context"))
            .chain([self.root.join("tasks")])
            .filter(|dir| dir.is_dir() && !dir.is_symlink());
        let is_context = |path: &PathBuf| {
            path.parent().is_some_and(|dir| dir.ends_with(".context"))
                && path
                    .to_string_lossy()
                    .rsplit(['/', '\\'])
                    .next()
                    .is_some_and(|name| name.contains("-context"))
        };
        found.extend(
            contexts
                .flat_map(|dir| files_below(&dir, &["md"]))
                .filter(is_context)
                .collect::<BTreeSet<_>>(),
        );
        let has_content = |path: &PathBuf| {
            path.metadata()
                .is_ok_and(|file| file.is_file() && file.len() > 0)
        };
        found
            .into_iter()
            .filter(has_content)
            .collect::<indexmap::IndexSet<_>>()
            .into_iter()
            .collect()
    }

    /// This project's folder in each of the repository's other worktrees.
    pub fn sibling_roots(&self) -> Vec<PathBuf> {
        let Some(repository) = &self.repository else {
            return Vec::new();
        };
        let (listing, inner) = (
            repository
                .run(&["worktree", "list", "--porcelain", "-z"])
                .unwrap_or_default(),
            self.root
                .strip_prefix(&repository.top)
                .unwrap_or(Path::new("")),
        );
        let roots = listing.split('\0').filter_map(|line| {
            Path::new(line.strip_prefix("worktree ")?)
                .join(inner)
                .canonicalize()
                .ok()
        });
        roots.filter(|root| *root != self.root).collect()
    }
}
