//! Reading the log, and the state as it was.

use std::io::Read;
use std::process::Stdio;

use serde_json::json;

use crate::support::forge::Chain;
use crate::support::{Project, VIEW};

fn with_rows(count: usize) -> Project {
    let (project, mut chain) = (Project::new(), Chain::new(1));
    let rows = (0..count).map(|step| {
        chain.line(
            "progress.logged",
            "f",
            json!({"step": step.to_string(), "status": "done"}),
        )
    });
    project.put(&Chain::new(1).file(), rows.collect::<String>());
    project
}

#[test]
fn the_log_is_newest_first_and_filters() {
    let project = Project::new();
    project.ok("write --task First --actor ana --session-id s1");
    project.ok("write --task Second --actor bo");
    project.ok("feature close second");
    let count = |filter: &str| {
        project
            .with_env("HANDOFF_ACTOR", "me")
            .ok(&format!("log {filter}"))
            .out
            .lines()
            .count()
    };
    let filters = [
        "",
        "-n 2",
        "--feature second",
        "--type feature",
        "--type handoff.written",
        "--actor bo",
        "--session-id s1",
        "--since 1h",
        "--until 2020-01-01",
    ];
    assert_eq!(filters.map(count), [3, 2, 2, 1, 2, 1, 1, 3, 0]);
    project.ok("log -n 1").prints("closed the feature");
}

#[test]
fn the_json_log_is_every_stored_line() {
    let project = with_rows(700);
    let stored = project.read(&project.log_file());
    assert!(
        project
            .ok("log --json")
            .out
            .lines()
            .eq(stored.lines().rev())
    );
    assert_eq!(
        project.ok("log").says("-n shows more").out.lines().count(),
        20
    );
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
    child
        .stdout
        .take()
        .unwrap()
        .read_exact(&mut [0; 1])
        .unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));
}

#[test]
fn the_past_can_be_read_and_rendered_but_not_changed() {
    let project = Project::new();
    let first = project.record("write --task T --notes early");
    let (view, state) = (project.read(VIEW), project.ok("replay").out);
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

#[test]
fn the_same_events_give_the_same_state_in_whatever_order_they_arrive() {
    let mut chains = [Chain::new(1), Chain::new(2)];
    let files = chains.each_mut().map(|chain| {
        let id = chain.id.clone();
        let body = |round| json!({"task": format!("{id} {round}"), "status": "in_progress", "decisions": [format!("{id} {round}")]});
        (chain.file(), (0..3).map(|round| chain.line("handoff.written", "f", body(round))).collect::<String>())
    });
    let answers = [[0, 1], [1, 0]].map(|order| {
        let project = Project::new();
        for index in order {
            project.put(&files[index].0, &files[index].1).ok("render");
        }
        (
            project.ok("replay").out,
            project.json("resume")["decisions"].clone(),
            project.read(VIEW),
        )
    });
    assert_eq!(answers[0], answers[1]);
    assert_eq!(answers[0].1.as_array().unwrap().len(), 6);
}

#[test]
fn a_new_handoff_comes_after_one_from_a_clock_that_runs_ahead() {
    let (project, mut chain) = (Project::new(), Chain::new(1));
    chain.clock = 4_000_000_000_000_000;
    project.put(
        &chain.file(),
        chain.line(
            "handoff.written",
            "f",
            json!({"task": "Future", "status": "blocked"}),
        ),
    );
    project.ok("write --feature f --task Present");
    assert_eq!(project.json("resume")["task"], "Present");
}
