//! Which command lines are hooks, and what a hook takes from its own.

use serde_json::json;

use crate::support::Project;

const CLAUDE_ANSWER: &str = "hookSpecificOutput";

fn project_with_handoff() -> Project {
    let project = Project::new();
    project.ok("write --task 'Export invoices'");
    project
}

fn session_start() -> String {
    json!({"hook_event_name": "SessionStart"}).to_string()
}

#[test]
fn a_hook_passes_over_flags_that_it_does_not_know() {
    let project = project_with_handoff();

    for arguments in [
        "hook claude --later",
        "hook claude --later=1 -xyz value",
        "hook --later claude",
        "hook --later value claude",
        "--later hook claude",
        "--later value hook claude",
        "-later value hook claude",
        "--later --json=yes hook claude",
        "--json hook claude",
        "-- hook claude",
        "hook claude -host",
        "hook claude --session-id",
        "--session-id hook claude",
        "hook --session-id claude",
    ] {
        let run = project.pipe(arguments, session_start()).exits(0).quietly();
        assert!(run.out.contains("Export invoices"), "{arguments}");
    }
}

#[test]
fn a_hook_takes_its_folder_and_session_in_every_spelling() {
    let project = project_with_handoff();
    project.ok("write --task Mine --session-id s1 --next-steps 'Go on with mine'");
    project.ok("write --task Theirs --session-id s2");
    let elsewhere = project.at("../elsewhere");

    for arguments in [
        "-C ../project --session-id s1 hook claude",
        "-C../project --session-id=s1 hook claude",
        "hook claude -C=../project --session-id s1",
    ] {
        let run = elsewhere.pipe(arguments, session_start()).exits(0);
        assert!(run.out.contains("Go on with mine"), "{arguments}");
    }
}

#[test]
fn the_value_of_a_flag_is_neither_the_command_nor_the_host() {
    let project = project_with_handoff();

    for arguments in ["--actor cursor hook claude", "--actor hook hook claude"] {
        project
            .pipe(arguments, session_start())
            .exits(0)
            .prints(CLAUDE_ANSWER);
    }
    project
        .ok("--feature hook write --task Hooks")
        .prints("of feature hook");
}

#[test]
fn the_word_hook_after_another_command_is_its_argument() {
    let project = project_with_handoff();

    for arguments in ["remember hook", "--json remember hook", "-C. remember hook"] {
        let before = project.events().len();
        project.ok(arguments);
        assert_eq!(project.events().len(), before + 1, "{arguments}");
    }
}

#[test]
fn a_hook_still_has_help() {
    for arguments in ["hook --help", "hook claude -h", "hook --later --help"] {
        let run = Project::new().run(arguments);
        assert!(
            format!("{}{}", run.out, run.err).contains("Usage:"),
            "{arguments}"
        );
    }
}
