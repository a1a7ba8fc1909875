//! Reading the log, and the state as it was.

use std::io::Read;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::forge::Chain;
use crate::support::{Project, VIEW};

fn with_rows(count: usize) -> Project {
    let project = Project::new();
    let mut chain = Chain::new(1);

    let rows = (0..count).map(|step| json!({"step": step.to_string(), "status": "done"}));
    project.put(&chain.file(), chain.lines("progress.logged", "f", rows));
    project
}

#[test]
fn the_log_is_newest_first_and_filters() {
    let project = Project::new();
    project.ok("write --task First --actor ana --session-id s1");
    project.ok("write --task Second --actor bo");
    project.ok("feature close second");

    // Only flags filter, so this variable must hide nothing.
    let reader = project.with_env("HANDOFF_ACTOR", "me");
    for (filter, count) in [
        ("", 3),
        ("-n 2", 2),
        ("--feature second", 2),
        ("--type feature", 1),
        ("--type handoff.written", 2),
        ("--actor bo", 1),
        ("--session-id s1", 1),
        ("--since 1h", 3),
        ("--until 2020-01-01", 0),
    ] {
        let log = reader.ok(&format!("log {filter}")).out;
        assert_eq!(log.lines().count(), count, "{filter}");
    }
    project.ok("log -n 1").prints("closed the feature");
}

#[test]
fn the_json_log_is_every_stored_line() {
    let project = with_rows(700);
    let stored = project.read(&project.log_file());

    let printed = project.ok("log --json").out;
    assert!(printed.lines().eq(stored.lines().rev()));

    let page = project.ok("log").says("-n shows more").out;
    assert_eq!(page.lines().count(), 20);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let project = with_rows(700);
    let mut child = project
        .command("log --json")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();

    let mut pipe = child.stdout.take().unwrap();
    pipe.read_exact(&mut [0; 1]).unwrap();
    drop(pipe);

    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(0));
    assert_eq!(output.stderr, b"");
}

#[test]
fn the_past_can_be_read_and_rendered_but_not_changed() {
    let project = Project::new();
    let first = project.record("write --task T --notes early");
    let view = project.read(VIEW);
    let state = project.ok("replay").out;
    project.ok("write --task T --notes late");

    let at = format!("--at {}", &first[..8]);
    assert_eq!(project.json(&format!("resume {at}"))["notes"], "early");
    assert_eq!(project.ok(&format!("replay {at}")).out, state);
    project.ok(&format!("replay {at} --out then"));
    assert_eq!(project.read(&format!("then/{VIEW}")), view);

    project.run("replay --out then").exits(1).says("not empty");
    project.run("resume --at 2020-01-01").exits(1);
    project.run("resume --at soon").exits(2).says("neither");
    project.run(&format!("write --task T {at}")).exits(2);

    project
        .ok(&format!("show {}", &first[..6]))
        .prints("\"notes\": \"early\"");
}

#[derive(Debug, PartialEq)]
struct Outcome {
    state: String,
    decisions: Value,
    view: String,
}

/// What a store shows once these chains have arrived in turn, each with three handoffs.
fn after_arrivals(chains: [u64; 2]) -> Outcome {
    let project = Project::new();
    for number in chains {
        let mut chain = Chain::new(number);
        let bodies = (0..3).map(|round| {
            let text = format!("{number} {round}");
            json!({"task": text, "status": "in_progress", "decisions": [text]})
        });
        project.put(&chain.file(), chain.lines("handoff.written", "f", bodies));
        project.ok("render");
    }

    Outcome {
        state: project.ok("replay").out,
        decisions: project.json("resume")["decisions"].take(),
        view: project.read(VIEW),
    }
}

#[test]
fn the_same_events_give_the_same_state_in_whatever_order_they_arrive() {
    let outcome = after_arrivals([1, 2]);

    assert_eq!(outcome, after_arrivals([2, 1]));
    assert_eq!(outcome.decisions.as_array().unwrap().len(), 6);
}

#[test]
fn a_new_handoff_comes_after_one_from_a_clock_that_runs_ahead() {
    let project = Project::new();
    let mut chain = Chain::new(1);
    chain.clock = 4_000_000_000_000_000;
    let future = json!({"task": "Future", "status": "blocked"});
    project.put(&chain.file(), chain.line("handoff.written", "f", future));

    project.ok("write --feature f --task Present");

    assert_eq!(project.json("resume")["task"], "Present");
}
