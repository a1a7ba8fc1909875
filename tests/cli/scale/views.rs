//! Views that grow with the ledger.

use std::fs::File;
use std::time::{Duration, SystemTime};

use serde_json::json;

use super::{FILL_CACHE, assert_reads_little_of};
use crate::support::Project;
use crate::support::forge::Chain;

#[test]
fn a_touched_view_is_read_by_one_command_only() {
    const ROWS: &str = ".plan_progress.jsonl";

    let project = Project::with_git();
    let mut chain = Chain::new(1);
    let row = |number| json!({"task": format!("Task {number} {}", "in words ".repeat(60)), "status": "in_progress", "progress_row": true});
    project.put(
        &chain.file(),
        chain.lines("handoff.written", "f", (0..3000).map(row)),
    );
    project.put(ROWS, "").ok(FILL_CACHE);
    project.ok("write --feature f --update --also-progress-log");

    let a_minute_ago = SystemTime::now() - Duration::from_secs(60);
    File::open(project.path(ROWS))
        .unwrap()
        .set_modified(a_minute_ago)
        .unwrap();
    project.ok("resume");

    assert_reads_little_of(ROWS, &project, "resume");
}

#[test]
fn a_backlog_that_we_wrote_is_read_whatever_its_size() {
    let project = Project::with_git();
    project.ok("workflow init");
    let mut chain = Chain::new(1);
    let mut lines = String::new();
    for number in 0..300 {
        let name = format!("F-{number}");
        let body = json!({"title": "Ticket", "description": "d".repeat(4000), "folder": name, "status": "pending"});
        lines += &chain.line("feature.created", &name, body);
    }

    project
        .put(&chain.file(), lines)
        .ok("feature new X --title Last");

    assert!(project.read("backlog/features.json").len() > 1 << 20);
    project.ok("workflow check");
}
