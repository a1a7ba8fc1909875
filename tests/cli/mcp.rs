//! The MCP server, spoken to line by line.

use serde_json::{Value, json};

use crate::promises::assert_snapshot;
use crate::support::mcp::McpClient;
use crate::support::{Project, assert_contains};

/// Calls a tool as the session `s1`, which the host names in the request's metadata.
fn call(client: &mut McpClient, name: &str, arguments: Value) -> Value {
    let params = json!({"name": name, "arguments": arguments, "_meta": {"sessionId": "s1"}});
    client.request("tools/call", params)["result"].take()
}

#[test]
fn the_tool_list_is_small() {
    let project = Project::new();
    let mut client = McpClient::connect(&project);

    let tools = client.tools();
    client.close();

    assert_snapshot("tests/frozen/mcp-tools.json", &format!("{tools:#}\n"));
    assert!(tools.as_array().unwrap().len() <= 10);
    assert!(tools.to_string().len() <= 8000);
    assert_eq!(tools[0]["annotations"]["readOnlyHint"], true);
}

#[test]
fn calls_keep_to_their_session_and_see_other_writers() {
    let project = Project::new();
    let mut client = McpClient::connect(&project);

    let refusal = call(
        &mut client,
        "write",
        json!({"task": "Mine", "nextSteps": ["Lost"]}),
    );
    assert_eq!(refusal["isError"], true);
    assert_contains(&refusal.to_string(), "next_steps");

    call(
        &mut client,
        "write",
        json!({"task": "Mine", "next_steps": ["First"]}),
    );
    project.ok("write --feature mine --update --next-steps Second");
    project.ok("write --task Theirs");

    let brief = call(&mut client, "resume", json!({}));
    assert_contains(&brief.to_string(), "1. Second");
    client.close();
}
