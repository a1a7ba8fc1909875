//! A stop is quiet, unless there is much to hand off and someone to answer afterwards.

use serde_json::json;

use super::host::Session;
use super::set_up;
use crate::hooks::ALWAYS_ASK;
use crate::support::{Project, assert_contains};

fn always_asking() -> Project {
    let project = set_up();
    project.put(".handoff/config.toml", ALWAYS_ASK);
    project
}

/// The turns, from 1, after which the agent is asked. It does as it is asked if `obeys`.
fn asked_after(turns: usize, obeys: bool, work: impl Fn(&mut Session, usize)) -> Vec<usize> {
    let project = set_up();
    let mut session = Session::start(&project, "a");

    let mut asked = Vec::new();
    for turn in 1..=turns {
        work(&mut session, turn);
        if let Some(request) = session.answer("Done.") {
            assert!(
                request.ends_with("your answer again, in full."),
                "{request}"
            );
            asked.push(turn);
            if obeys {
                project.ok("write --task Work --session-id a");
            }
        }
    }
    asked
}

#[test]
fn twenty_turns_of_one_edit_cost_one_request() {
    let by_tool = |session: &mut Session, turn| {
        session
            .edit(&format!("{turn}.txt"))
            .shell("expr 1 > report.xml");
    };
    let by_shell = |session: &mut Session, _| {
        session.shell("echo line >> a.txt");
    };

    assert_eq!(asked_after(20, true, by_tool), [14]);
    assert_eq!(asked_after(31, true, by_shell), [15, 30]);
    assert_eq!(asked_after(31, false, by_shell), [15]);
}

#[test]
fn one_turn_can_be_a_whole_stretch() {
    let sweep = |session: &mut Session, _| {
        session.shell("for name in $(seq 20); do echo x > $name.txt; done");
    };

    assert_eq!(asked_after(1, false, sweep), [1]);
}

#[test]
fn always_asks_after_each_turn_that_changed_something_and_no_other() {
    let project = always_asking();
    let mut session = Session::start(&project, "a");

    for _ in 0..2 {
        assert!(session.edit("a.txt").answer("Done.").is_some());
        assert!(session.answer("Done.").is_none());
    }

    // A refused write, commands that change nothing, and someone else's file are no work.
    project.put("theirs.txt", "Someone else's.");
    std::thread::sleep(std::time::Duration::from_millis(50));
    session.try_edit("README.md");
    for _ in 0..11 {
        session.shell("expr 1");
    }
    assert!(session.answer("Done.").is_none());

    project.put(".handoff/config.toml", "hooks.ask_at_stop = false");
    assert!(session.edit("a.txt").answer("Done.").is_none());

    project.put(".handoff/config.toml", "hooks.ask_at_stop = 'often'");
    project
        .run("status")
        .exits(1)
        .says("true, false or \"always\"");
}

#[test]
fn a_headless_run_and_a_plan_are_never_asked() {
    let project = always_asking();
    let is_asked = |project: &Project, host: &str, arguments: &[&str], common| {
        let mut session = Session::of_host(project, host, arguments, "a");
        session.common = common;
        session.edit("a.txt").answer("Done.").is_some()
    };

    assert!(is_asked(
        &project,
        "claude",
        &["--model", "opus"],
        json!({})
    ));
    assert!(is_asked(&project, "codex", &["resume"], json!({})));

    assert!(!is_asked(&project, "claude", &["-p", "Do it"], json!({})));
    assert!(!is_asked(
        &project,
        "codex",
        &["-m", "gpt", "exec"],
        json!({})
    ));
    assert!(!is_asked(
        &project,
        "opencode",
        &[],
        json!({"headless": true})
    ));
    assert!(!is_asked(
        &project,
        "claude",
        &[],
        json!({"permission_mode": "plan"})
    ));
    let in_the_sdk = project.with_env("CLAUDE_CODE_ENTRYPOINT", "sdk-py");
    assert!(!is_asked(&in_the_sdk, "claude", &[], json!({})));
}

#[test]
fn a_stop_waits_for_a_subagent_and_not_for_a_server() {
    let project = always_asking();
    let mut session = Session::start(&project, "a");
    session.edit("a.txt");

    session.common = json!({"background_tasks": [{"type": "subagent", "status": "running"}]});
    assert!(session.answer("Waiting.").is_none());

    session.common = json!({"background_tasks": [{"type": "shell", "status": "running"}]});
    assert!(session.answer("Done.").is_some());
}

#[test]
fn one_reminder_rides_on_a_commit() {
    let project = set_up();
    let mut session = Session::start(&project, "a");
    let commit = "git add -A && git commit -qm Work";

    assert_eq!(session.edit("a.txt").shell("git log --grep commit"), "");
    assert_contains(&session.shell(commit), "handoff write --session-id a");
    assert_eq!(session.edit("a.txt").shell(commit), "");
}
