//! Ways in which an event, a file or a denial could be lost where two processes meet.

mod appends;
mod folders;
mod interleaving;
mod lock;
mod redaction;
mod rewrites;
mod spare;
mod stepped;

use std::collections::BTreeSet;
use std::fs::File;

use crate::support::Project;

/// Holds the ledger's lock until the file is dropped.
fn hold_lock(project: &Project) -> File {
    let lock = File::open(project.path(".handoff/log/lock")).unwrap();
    lock.lock().unwrap();
    lock
}

/// The project, for commands that give up on a lock after a moment.
fn impatient(project: &Project) -> Project {
    project.with_env("HANDOFF_TEST_LOCK_WAIT_MS", 30)
}

fn hashes_in(project: &Project) -> BTreeSet<String> {
    let mut hashes = BTreeSet::new();
    for event in project.events() {
        hashes.insert(event["hash"].as_str().unwrap().to_owned());
    }
    hashes
}

/// The files of the project, git's folder included, that hold this text.
fn files_holding(project: &Project, text: &str) -> Vec<String> {
    let mut files = project.files("");
    files.retain(|_, bytes| memchr::memmem::find(bytes, text.as_bytes()).is_some());
    files.into_keys().collect()
}

/// Handoffs as another tool would append them to the JSONL file.
fn foreign_lines(label: &str, count: usize) -> String {
    let mut lines = String::new();
    for number in 0..count {
        let line = serde_json::json!({
            "task": "Old work",
            "status": "in_progress",
            "notes": format!("{label}-{number}-end"),
            "timestamp": "2024-01-01T00:00:00Z",
        });
        lines.push_str(&format!("{line}\n"));
    }
    lines
}

/// How many events of a `log --json` hold the text.
fn events_holding(log: &str, text: &str) -> usize {
    log.lines().filter(|event| event.contains(text)).count()
}
