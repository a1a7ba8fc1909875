//! Finds the notes that people and other tools have left in a project.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ignore::{DirEntry, WalkBuilder};
use indexmap::IndexSet;

use super::special_files::is_special;
use super::walk::{CONTEXTS_DIR, Walk};
use super::{Project, STORE_DIR};

/// Notes are imported in this order. Where several may be about the same work, the one that says
/// most of what is next comes last.
const USUAL_NAMES: [&str; 20] = [
    "memory-bank/activeContext.md",
    ".planning/STATE.md",
    "task_plan.md",
    "claude-progress.txt",
    ".remember/remember.md",
    "CONTINUITY.md",
    "whats-next.md",
    "HANDOFF.md",
    "handoff.md",
    "Handoff.md",
    "HANDOVER.md",
    "session-handoff.md",
    "SESSION_HANDOFF.md",
    ".claude/handoff.md",
    ".claude/HANDOFF.md",
    "docs/HANDOFF.md",
    "docs/handoff.md",
    ".continue-here.md",
    ".planning/.continue-here.md",
    ".planning/HANDOFF.json",
];
/// GSD keeps a note in the folder of each phase that was paused.
const PHASES_FOLDER: &str = ".planning/phases";
const PHASE_NOTE: &str = ".continue-here.md";

/// Parts of the names of other files that are often notes, without case and punctuation.
const LIKELY_NAMES: [&str; 20] = [
    "handoff",
    "handover",
    "nextstep",
    "nextsession",
    "whatsnext",
    "continuehere",
    "continuity",
    "activecontext",
    "taskplan",
    "session",
    "progress",
    "todo",
    "передача",
    "交接",
    "引き継ぎ",
    "인수인계",
    "uebergabe",
    "übergabe",
    "proximases",
    "traspaso",
];
const LIKELY_FOLDERS: [&str; 8] = [
    ".",
    "docs",
    ".claude",
    ".codex",
    ".cursor",
    ".planning",
    "memory-bank",
    "notes",
];
/// Where other trackers keep their tickets, apart from Backlog.md's folder.
const USUAL_TRACKERS: [&str; 3] = [
    ".beads/issues.jsonl",
    ".beads/beads.jsonl",
    ".taskmaster/tasks/tasks.json",
];
const USUAL_FOLDER: &str = "thoughts/shared/handoffs";
/// How deep task folders are looked for.
const TASK_DEPTH: usize = 5;

/// The files below a folder that have one of these extensions, whatever git ignores, in order.
/// FIFOs and the like are among them, so that whoever reads the files can refuse those by name.
pub fn files_below(dir: &Path, extensions: &[&str]) -> Vec<PathBuf> {
    let walk = WalkBuilder::new(dir)
        .standard_filters(false)
        .filter_entry(|entry| entry.file_name() != ".git" && entry.file_name() != STORE_DIR)
        .build();

    let mut files: Vec<_> = walk
        .flatten()
        .filter(|entry| {
            entry
                .file_type()
                .is_some_and(|kind| !kind.is_dir() && !kind.is_symlink())
        })
        .map(DirEntry::into_path)
        .filter(|path| has_extension(path, extensions))
        .collect();
    files.sort();
    files
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let Some(extension) = path.extension() else {
        return false;
    };
    extensions
        .iter()
        .any(|wanted| extension.eq_ignore_ascii_case(wanted))
}

fn is_role_context(path: &Path) -> bool {
    let is_in_contexts_dir = path.parent().is_some_and(|dir| dir.ends_with(CONTEXTS_DIR));
    let name = path.file_name().unwrap_or_default();
    is_in_contexts_dir && name.to_string_lossy().contains("-context")
}

fn has_a_likely_name(path: &Path) -> bool {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let letters = stem.to_lowercase().replace(['-', '_', '.', ' '], "");
    has_extension(path, &["md", "txt"]) && LIKELY_NAMES.iter().any(|it| letters.contains(it))
}

fn has_content(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|file| file.is_file() && file.len() > 0)
}

impl Project {
    /// The files that `import` takes when it is given none. Logs come before the notes that they
    /// may repeat.
    pub fn usual_notes(&self) -> Vec<PathBuf> {
        let views = &self.config.views;
        let mut names = vec![views.jsonl.as_str(), views.progress_table.as_str()];
        names.extend(USUAL_NAMES);
        names.push(&views.plan_progress);
        names.extend(USUAL_TRACKERS);

        // Where the file system ignores case, several of the names are one file.
        let mut notes: IndexSet<_> = names
            .into_iter()
            .filter_map(|name| self.readable(name))
            .collect();

        let folders = [
            (USUAL_FOLDER, &["md", "yaml", "yml"][..]),
            (&views.context_index_dir, &["json"]),
            (&views.journal_dir, &["md"]),
        ];
        for (folder, extensions) in folders {
            if let Some(folder) = self.readable(folder) {
                notes.extend(files_below(&folder, extensions));
            }
        }
        if let Some(phases) = self.readable(PHASES_FOLDER) {
            let files = files_below(&phases, &["md"]).into_iter();
            notes.extend(files.filter(|path| path.ends_with(PHASE_NOTE)));
        }
        notes.extend(self.role_context_files());

        notes.retain(|path| has_content(path) || is_special(path));
        notes.into_iter().collect()
    }

    /// The most telling of the notes with a usual name, found without a search.
    pub fn plainest_note(&self) -> Option<&'static str> {
        let is_here = |name: &&str| self.readable(name).is_some_and(|it| has_content(&it));
        USUAL_NAMES.into_iter().rfind(is_here)
    }

    /// The other files whose names suggest a note.
    pub fn likely_notes(&self) -> Vec<PathBuf> {
        let usual = self.usual_notes();
        let mut likely = Vec::new();

        for folder in LIKELY_FOLDERS.iter().filter_map(|name| self.readable(name)) {
            let Ok(entries) = folder.read_dir() else {
                continue;
            };
            for entry in entries.flatten() {
                let path = entry.path();
                if has_a_likely_name(&path) && has_content(&path) && !usual.contains(&path) {
                    likely.push(path);
                }
            }
        }
        likely.sort();
        likely
    }

    /// The roles' contexts, and any special file that kept a folder from being searched for them.
    fn role_context_files(&self) -> BTreeSet<PathBuf> {
        let mut walk = Walk::new(&self.root, |_| true);
        walk.limit_depth(TASK_DEPTH);
        let mut folders: Vec<_> = walk
            .entries()
            .filter(|entry| entry.path().is_dir())
            .map(|entry| entry.path().join(CONTEXTS_DIR))
            .collect();
        // Task folders are often ignored by git, so the usual one is walked regardless.
        folders.push(self.root.join("tasks"));

        folders
            .iter()
            .filter(|folder| folder.is_dir() && !folder.is_symlink())
            .flat_map(|folder| files_below(folder, &["md"]))
            .filter(|path| is_role_context(path))
            .chain(walk.special_ignore_files())
            .collect()
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;
    use std::process::Command;

    use super::*;

    /// A project with FIFOs at these paths.
    fn with_fifos(paths: &[&str]) -> (tempfile::TempDir, Project) {
        let folder = tempfile::tempdir().unwrap();
        for path in paths {
            let path = folder.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            assert!(Command::new("mkfifo").arg(path).status().unwrap().success());
        }

        let project = Project::discover(folder.path()).unwrap();
        (folder, project)
    }

    #[test]
    fn a_fifo_among_the_notes_is_found_so_that_it_can_be_named() {
        let paths = [
            "HANDOFF.md",
            "thoughts/shared/handoffs/a.md",
            "tasks/a/.context/coder-context.md",
        ];
        let (_folder, project) = with_fifos(&paths);
        let fifos = paths.map(|path| project.root.join(path));

        assert_eq!(project.usual_notes(), fifos);
        assert_eq!(
            files_below(&project.root.join("thoughts"), &["md"]),
            fifos[1..2]
        );
    }

    #[test]
    fn so_is_one_that_hides_a_folder_from_the_search() {
        let (_folder, project) = with_fifos(&["work/.ignore"]);
        assert_eq!(project.usual_notes(), [project.root.join("work/.ignore")]);
    }
}
