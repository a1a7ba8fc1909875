//! A FIFO where a stage or a dispatch expects a file is refused by name, and hangs nothing.

use std::fs;
use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::stages::approved;
use crate::support::{Project, Run};
use crate::workflow::started;

const NOT_REGULAR: &str = "a FIFO, a socket or a device";
const PATIENCE: Duration = Duration::from_secs(20);

fn make_fifo(project: &Project, path: &str) {
    project.put(path, "");
    fs::remove_file(project.path(path)).unwrap();

    let made = project.program("mkfifo").arg(path).status().unwrap();
    assert!(made.success());
}

/// Runs a command that prints little, and fails the test if it hangs.
#[track_caller]
fn run_briefly(project: &Project, arguments: &str) -> Run {
    let mut command = project.command(arguments);
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();

    let deadline = Instant::now() + PATIENCE;
    while child.try_wait().unwrap().is_none() && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(10));
    }
    child.kill().unwrap();

    let output = child.wait_with_output().unwrap();
    let Some(code) = output.status.code() else {
        panic!("`{arguments}` hung");
    };
    Run {
        code,
        out: String::from_utf8(output.stdout).unwrap(),
        err: String::from_utf8(output.stderr).unwrap(),
    }
}

#[track_caller]
fn assert_refused(project: &Project, arguments: &str, path: &str) {
    let run = run_briefly(project, arguments).exits(1);
    let said = run.out + &run.err;

    let names_it = |line: &str| line.contains(path) && line.contains(NOT_REGULAR);
    assert!(said.lines().any(names_it), "{said}");
}

#[test]
fn as_an_output() {
    let path = "work/artifacts/F-1/architect.md";
    let project = started();
    project.ok("stage start design");
    make_fifo(&project, path);

    assert_refused(&project, "stage finish design", path);
}

#[test]
fn as_a_verdict() {
    let path = "work/artifacts/F-1/qa.json";
    let project = approved();
    make_fifo(&project, path);
    run_briefly(&project, "status").prints("qa_gate stale");

    run_briefly(&project, "stage start qa_gate").exits(0);
    assert_refused(&project, "stage finish qa_gate", path);
}

#[test]
fn as_an_input_or_a_rule() {
    for path in ["spec/tech.md", "AGENTS.md"] {
        let project = started();
        make_fifo(&project, path);

        assert_refused(&project, "stage start design", path);
        assert_refused(&project, "stage prompt design", path);
    }
}

#[test]
fn as_a_file_that_the_workflow_check_reads() {
    for path in [
        "backlog/features.json",
        "work/runtime-status.json",
        "spec/tech.md",
    ] {
        let project = started();
        make_fifo(&project, path);

        assert_refused(&project, "workflow check", path);
    }
}

#[test]
fn as_the_verdict_of_a_feature_that_was_closed_elsewhere() {
    let path = "work/artifacts/F-2/reviewer.json";
    let project = started();
    project.put(
        "backlog/features.json",
        r#"[{"id": "F-2", "title": "Done", "status": "done"}]"#,
    );
    make_fifo(&project, path);

    run_briefly(&project, "workflow check")
        .exits(1)
        .prints(path);
}

#[test]
fn as_a_file_that_a_dispatch_must_read() {
    let project = Project::with_git();
    make_fifo(&project, "notes.txt");

    let dispatch = "dispatch new --agent a --task t --success-criteria s --must-read notes.txt";
    assert_refused(&project, dispatch, "notes.txt");
}
