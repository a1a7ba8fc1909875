//! A command in a host's shell acts for that session, and each host's payload is read as it means it.

use serde_json::json;

use super::{bind_to_a_dispatch, file_call, in_claudes_shell, repository, send};
use crate::support::Project;

#[test]
fn a_command_in_claudes_shell_needs_no_session_flag() {
    let project = Project::with_git();
    let [one, other] = ["s1", "s2"].map(|id| in_claudes_shell(&project, id));
    one.ok("write --task Export --next-steps Quote");
    other.ok("write --task Import --next-steps Parse");

    one.ok("write --add --next-steps Stream");
    let handoff = one.json("resume");
    assert_eq!(handoff["next_steps"], json!(["Quote", "Stream"]));
    assert_eq!(handoff["session_id"], "s1");
    one.ok("resume").omits("--session-id");
}

#[test]
fn a_new_task_continues_a_feature_only_for_a_session_that_was_named() {
    let project = in_claudes_shell(&Project::with_git(), "s1");
    project.ok("write --task Export --next-steps Quote");

    assert_eq!(project.json("write --task Import")["feature"], "import");
    assert_eq!(
        project.json("write --task 'Import more' --session-id s1")["feature"],
        "import"
    );
}

#[test]
fn a_runner_is_not_the_session_that_started_it() {
    let project = in_claudes_shell(&Project::with_git(), "s1").with_env("HANDOFF_STAGE", "build");
    project.ok("write --task Export");

    assert_eq!(project.json("resume")["session_id"], "unknown");
}

#[test]
fn copilot_gets_its_own_answer_from_claudes_hooks_until_it_has_its_own() {
    let project = repository(&Project::new(), "app");
    project.ok("write --task Export --next-steps Quote");
    let copilot = project.with_env("COPILOT_CLI", 1);
    let start = json!({"source": "new", "timestamp": "2026-03-14T10:00:00Z"});

    let answer = send(&copilot, "", "SessionStart", start.clone()).json();
    assert!(
        answer["additionalContext"]
            .as_str()
            .unwrap()
            .contains("Quote")
    );

    project.ok("setup copilot");
    assert_eq!(send(&copilot, "", "SessionStart", start).out, "");
    send(&copilot, "", "SessionStart", json!({})).prints("hookSpecificOutput");
}

#[test]
fn pi_writes_to_a_path_without_its_at_sign() {
    let project = repository(&Project::new(), "app");
    bind_to_a_dispatch(&project);

    let mut call = file_call("write", "@forbidden/x");
    call["hook_event_name"] = json!("PreToolUse");
    call["session_id"] = json!("s1");
    project
        .pipe("hook pi", call.to_string())
        .prints("may not write forbidden/x");
}

#[test]
fn a_read_of_a_few_lines_in_gemini_counts_as_a_few_lines() {
    let project = repository(&Project::new(), "app");
    bind_to_a_dispatch(&project);
    project.put("src/a.rs", "a line of some length\n".repeat(100_000));

    let read = |input| {
        let call = json!({"hook_event_name": "BeforeTool", "session_id": "s1", "tool_name": "read_file", "tool_input": input});
        project.pipe("hook gemini", call.to_string())
    };
    read(json!({"file_path": "src/a.rs", "start_line": 3, "end_line": 4})).omits("budget");
    read(json!({"file_path": "src/a.rs"})).prints("budget");
}

#[test]
fn cursor_is_told_that_a_call_may_go_ahead_and_its_claim_by_mcp_is_seen() {
    let project = Project::new();
    let call = |tool: &str, input| {
        let payload = json!({
            "hook_event_name": "preToolUse", "conversation_id": "c1", "tool_name": tool, "tool_input": input,
        });
        project.pipe("hook cursor", payload.to_string()).json()["permission"].take()
    };
    let write = || call("Write", json!({"file_path": "forbidden/x"}));
    assert_eq!(write(), "allow");

    let new = "dispatch new --agent coder --task Work --success-criteria Done --must-not-touch forbidden/";
    let claim = json!({"action": "claim", "id": project.json(new)["id"]});
    assert_eq!(call("MCP:dispatch", claim), "allow");
    assert_eq!(write(), "deny");
}
