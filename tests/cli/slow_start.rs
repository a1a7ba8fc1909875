//! A session's start is answered in time, however slow the machine is.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::{Project, assert_contains};

/// A `git` that never answers, and ends when the process that started it has.
const STUCK_GIT: &str = "#!/bin/sh\nwhile kill -0 $PPID; do sleep 0.2; done\n";

#[test]
fn a_start_that_waits_for_git_says_that_it_is_degraded() {
    let project = Project::with_git();
    project.ok("write --task T");

    // In a reftable repository only git can say what is checked out.
    project.put(".git/HEAD", "ref: refs/heads/.invalid\n");
    project.put("../bin/git", STUCK_GIT);
    fs::set_permissions(project.path("../bin/git"), Permissions::from_mode(0o755)).unwrap();
    let bin = project.path("../bin");
    let path = format!("{}:{}", bin.display(), std::env::var("PATH").unwrap());

    let start = json!({
        "hook_event_name": "SessionStart",
        "session_id": "s1",
        "cwd": project.root,
        "source": "startup",
    });
    let run = project
        .with_env("PATH", path)
        .pipe("hook claude", start.to_string());

    let answer = run.exits(0).json();
    let context = &answer["hookSpecificOutput"]["additionalContext"];
    assert_contains(context.as_str().unwrap(), "degraded");
    assert_contains(context.as_str().unwrap(), "waiting for git");
}
