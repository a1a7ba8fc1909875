//! Sessions that are at work in one worktree at once.

use serde_json::json;

use super::host::Session;
use super::{REQUEST, set_up};
use crate::support::{assert_contains, assert_fields};

#[test]
fn an_agent_is_told_once_that_a_running_session_has_changed_its_file() {
    let project = set_up();
    let mut other = Session::of_host(&project, "codex", &[], "other");
    let mut session = Session::start(&project, "a");
    other
        .ask(REQUEST)
        .edit("shared.py")
        .edit("later.py")
        .try_edit("refused.py");
    other.shell("echo x > by-shell.py");
    other.answer("Done.");

    let note = session.try_edit("shared.py");

    assert_contains(&note, "another session of codex is running");
    assert_contains(&note, "has changed shared.py");
    assert_contains(&session.try_edit("by-shell.py"), "has changed by-shell.py");
    for path in ["shared.py", "own.py", "refused.py"] {
        assert_eq!(session.try_edit(path), "");
    }

    other.kill();
    assert_eq!(session.try_edit("later.py"), "");
}

#[test]
fn status_shows_who_is_live_and_on_what() {
    let project = set_up();
    project.ok("write --task Export");
    let mut session = Session::start(&project, "a");
    session.ask(REQUEST).edit("src/export.py");
    session.hook("PreCompact", json!({}));

    let expected = json!({
        "host": "claude", "ended_by": "running", "feature": "export",
        "request": REQUEST, "paths": ["src/export.py"],
    });
    assert_fields(&project.json("status")["sessions"][0], expected);
    project
        .ok("status")
        .prints("Live sessions")
        .omits("left no handoff");

    session.kill();
    project.ok("status").omits("Live sessions").prints("killed");
}
