//! Another process holds the lock, or takes it whenever it is given up.

use serde_json::json;

use super::stepped::Stepped;
use super::{events_holding, foreign_lines, hold_lock, impatient};
use crate::hooks::hook;
use crate::support::{JSONL, Project, VIEW, assert_contains, assert_lacks};

const WRITE: &str = "write --feature precious --task 'My precious handoff'";

/// Runs the write, and takes the lock when it asks for it the Nth time. Says if it got that far.
fn write_with_lock_withheld(project: &Project, withheld_at: usize) -> bool {
    let mut write = Stepped::start(project, WRITE);
    let mut requests = 0;

    while let Some(point) = write.pause() {
        if point == "before the lock" {
            requests += 1;
        }
        if requests == withheld_at {
            let _lock = hold_lock(project);
            write
                .finish()
                .exits(4)
                .says("lock")
                .omits("Handoff recorded");
            return true;
        }
        write.step();
    }

    write.finish().exits(0).prints("Handoff recorded");
    false
}

#[test]
fn a_write_that_cannot_get_the_lock_back_fails_and_gives_no_receipt() {
    for withheld_at in 1.. {
        let project = impatient(&Project::with_git()).with_env("HANDOFF_TEST_BATCH", 3);
        project.ok("write --task First");
        project.put(JSONL, foreign_lines("theirs", 7));

        let was_withheld = write_with_lock_withheld(&project, withheld_at);
        let is_recorded = project.ok("log").out.contains("My precious handoff");
        assert_eq!(is_recorded, !was_withheld);

        project.ok(WRITE);
        let log = project.ok("log --json").out;
        for number in 0..7 {
            assert_eq!(events_holding(&log, &format!("theirs-{number}-end")), 1);
        }
        if !was_withheld {
            assert!(withheld_at > 3, "the lock was never given up");
            break;
        }
    }
}

#[test]
fn a_denial_is_answered_while_the_lock_is_held_and_recorded_afterwards() {
    let project = Project::with_git();
    let dispatch = project.json(
        "dispatch new --feature f --agent coder --task x --success-criteria ok \
         --must-read README.md --must-not-touch vendor/",
    );
    let id = dispatch["id"].as_str().unwrap();
    project.ok(&format!("--session-id s1 dispatch claim {id}"));
    let call = json!({"tool_name": "Write", "tool_input": {"file_path": "vendor/x"}});

    let lock = hold_lock(&project);
    hook(&project, "PreToolUse", call.clone()).prints("\"deny\"");
    project.remove(".handoff/cache");
    hook(&project, "PreToolUse", call).prints("\"deny\"");
    assert_lacks(&project.text_below(".handoff/log"), "vendor/x");
    drop(lock);

    let log = project.ok("log --json").out;
    assert_eq!(log.matches("vendor/x").count(), 2, "{log}");
}

#[test]
fn a_reader_that_cannot_record_an_edit_shows_it_and_says_so() {
    let project = impatient(&Project::with_git());
    project.ok("write --task T --next-steps 'Old step'");
    project.edit(VIEW, "Old step", "New step");

    let lock = hold_lock(&project);
    let brief = project.ok("resume");
    brief.prints("New step").says("not recorded yet");
    drop(lock);

    project
        .ok("resume")
        .prints("New step")
        .omits("not recorded");
    assert_contains(&project.text_below(".handoff/log"), "New step");
}

#[test]
fn a_view_that_another_writer_has_just_rendered_is_not_called_an_edit() {
    let project = impatient(&Project::with_git());
    project.put(JSONL, "");
    project.ok("write --task T --notes first");

    // The reader's snapshot is older than the view, and the lock is not to be had.
    let mut resume = Stepped::start(&project, "resume");
    resume.run_to("before folding the log");
    project.ok("write --task T --notes second");
    project.remove(".handoff/cache/marks");
    let _lock = hold_lock(&project);

    resume.finish().exits(0).quietly().prints("second");
}

#[test]
fn a_slow_search_keeps_no_writer_waiting_for_the_cache() {
    let project = Project::new();
    for number in 0..20 {
        project.ok(&format!("remember 'fact {number}'"));
    }

    let mut search = Stepped::start(&project, "log --grep fact");
    search.run_to("before reading from an offset");

    // An exclusive lock is refused for as long as any process has a read transaction open.
    let cache = rusqlite::Connection::open(project.path(".handoff/cache/index.sqlite")).unwrap();
    cache.busy_timeout(std::time::Duration::ZERO).unwrap();
    cache.execute_batch("BEGIN EXCLUSIVE; COMMIT").unwrap();

    search.finish().exits(0).prints("fact 19");
}
