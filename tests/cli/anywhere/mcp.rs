//! The MCP server, as hosts really use it.

use serde_json::{Value, json};

use super::{repository, send};
use crate::support::Project;

const HELLO: &str = r#"{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"0"}}}"#;

/// The replies to these lines.
fn replies(project: &Project, lines: &[&str]) -> Vec<Value> {
    let input = format!("{HELLO}\n{}\n", lines.join("\n"));
    project
        .pipe("mcp", input)
        .exits(0)
        .json_lines()
        .split_off(1)
}

fn request(tool: &str, arguments: &Value) -> String {
    let params = json!({"name": tool, "arguments": arguments});
    json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}).to_string()
}

fn call(project: &Project, tool: &str, arguments: &Value) -> String {
    replies(project, &[&request(tool, arguments)])[0]["result"]["content"].to_string()
}

/// A project with a ledger, and a worktree of it on the branch `f` with a file of its own.
fn with_a_worktree() -> (Project, Project) {
    let home = Project::new();
    let project = repository(&home, "app");
    project.ok("remember Something");
    project.git("worktree add -q .claude/worktrees/f -b f");

    let worktree = home.at("app/.claude/worktrees/f");
    worktree.put("src/new.rs", "x\n");
    (project, worktree)
}

#[test]
fn half_an_emoji_does_not_cost_the_handoff() {
    let project = Project::new();
    let line = request(
        "write",
        &json!({"task": "Emoji", "next_steps": ["cut HALF", r"C:\ud83d PAIR"]}),
    );
    let line = line
        .replace("HALF", r"\ud83d")
        .replace("PAIR", r"\ud83d\ude00");

    assert_eq!(replies(&project, &[&line])[0]["result"]["isError"], false);
    assert_eq!(
        project.json("resume")["next_steps"],
        json!(["cut \u{fffd}", r"C:\ud83d 😀"])
    );
}

#[test]
fn a_broken_request_is_answered_and_a_broken_notification_is_not() {
    for (line, id) in [
        (
            r#"{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"na"#,
            json!(7),
        ),
        (r#"{"id":"a","method":"ping"}"#, json!("a")),
        (r#"{"jsonrpc":"2.0","id":8}"#, json!(8)),
        (
            r#"{"jsonrpc":"2.0","id":9,"method":"tools/call","params":{"name":5}}"#,
            json!(9),
        ),
        ("[1]", Value::Null),
        ("hello", Value::Null),
    ] {
        let replies = replies(&Project::new(), &[r#"{"method":7}"#, "", line]);
        assert_eq!(replies.len(), 1, "{line}");
        assert!(replies[0]["error"]["code"].is_i64(), "{line}");
        assert_eq!(replies[0]["id"], id, "{line}");
    }
}

#[test]
fn arguments_are_taken_in_the_shapes_that_hosts_send() {
    let project = Project::new();
    let first = json!({"task": 4711, "next_steps": "[\"One\", \"Two\"]", "status": "", "wait_for_previous": true});
    call(&project, "write", &first);
    call(
        &project,
        "write",
        &json!({"add": "true", "done": [1], "next_steps": "[3]"}),
    );

    let handoff = project.json("resume");
    assert_eq!(handoff["task"], "4711");
    assert_eq!(handoff["next_steps"], json!(["Two", "[3]"]));
    for limit in [json!("1"), json!(1.0)] {
        let events = call(&project, "history", &json!({"limit": limit}));
        assert_eq!(events.matches("handoff.written").count(), 1);
    }
}

#[test]
fn an_error_names_arguments_and_not_flags() {
    let project = Project::new();
    for (tool, arguments, named) in [
        ("write", json!({"notes": "x"}), "`task`"),
        (
            "write",
            json!({"task": "T", "add": true, "update": true}),
            "`update`",
        ),
        (
            "role",
            json!({"action": "write", "role": "coder", "feature": "f", "status": "clarification_needed"}),
            "`questions`",
        ),
        (
            "index",
            json!({"action": "add_files", "feature": "f"}),
            "`context_files`",
        ),
    ] {
        let text = call(&project, tool, &arguments);
        assert!(text.contains(named) && !text.contains("--"), "{text}");
    }
}

#[test]
fn whatever_is_described_is_a_parameter() {
    let listed = replies(
        &Project::new(),
        &[r#"{"jsonrpc":"2.0","id":1,"method":"tools/list"}"#],
    );

    for tool in listed[0]["result"]["tools"].as_array().unwrap() {
        let parameters = tool["inputSchema"]["properties"].as_object().unwrap();
        assert!(
            parameters.values().any(|it| it["description"].is_string()),
            "{tool}"
        );
        assert!(
            parameters.values().all(|it| it["type"].is_string()),
            "{tool}"
        );
    }
}

#[test]
fn a_call_lands_in_the_worktree_where_hooks_saw_its_session() {
    let (project, worktree) = with_a_worktree();
    send(&worktree, "", "SessionStart", json!({}));

    call(
        &project,
        "write",
        &json!({"task": "Module", "key_files": ["src/new.rs"], "session_id": "s1"}),
    );
    let handoff = worktree.json("resume");
    assert_eq!(handoff["drift"]["files"][0]["state"], "unchanged");
    assert_eq!(handoff["branch"], "f");
}

#[test]
fn a_hook_tells_the_server_who_calls_and_from_where() {
    let (project, worktree) = with_a_worktree();
    send(&project, "", "SessionStart", json!({}));

    let by_a_subagent = json!({"tool_name": "mcp__handoff__write", "tool_input": {"task": "Module"}, "agent_id": "a1"});
    let answer = send(&worktree, "", "PreToolUse", by_a_subagent).json();
    let server = project.with_env("CLAUDE_CODE_SESSION_ID", "before-clearing");
    call(
        &server,
        "write",
        &answer["hookSpecificOutput"]["updatedInput"],
    );

    let handoff = worktree.json("resume");
    assert_eq!(
        (&handoff["session_id"], &handoff["branch"]),
        (&json!("s1"), &json!("f"))
    );
}

#[test]
fn a_model_cannot_name_another_project_as_its_own() {
    let home = Project::new();
    let [project, other] = ["app", "other"].map(|name| repository(&home, name));

    let caller = json!({"session": "s1", "dir": other.root});
    call(
        &project,
        "write",
        &json!({"task": "Stray", "_caller": caller}),
    );
    assert!(!other.root.join(".handoff").exists());
    project.ok("log").prints("Stray");
}
