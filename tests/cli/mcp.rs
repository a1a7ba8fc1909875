//! The MCP server, spoken to line by line.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::Project;

#[test]
fn the_tool_list_is_small_and_calls_see_other_writers() {
    let project = Project::new();
    let mut server = project
        .command("mcp")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut input, mut lines) = (
        server.stdin.take().unwrap(),
        BufReader::new(server.stdout.take().unwrap()).lines(),
    );
    let mut ask = |method: &str, params: Value| {
        writeln!(
            input,
            "{}",
            json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        )
        .unwrap();
        (method == "initialize").then(|| {
            writeln!(
                input,
                "{}",
                json!({"jsonrpc": "2.0", "method": "notifications/initialized"})
            )
            .unwrap()
        });
        serde_json::from_str::<Value>(&lines.next().unwrap().unwrap()).unwrap()["result"].take()
    };
    ask(
        "initialize",
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "0"}}),
    );
    let tools = ask("tools/list", json!({}))["tools"].take();
    crate::promises::assert_snapshot("tests/frozen/mcp-tools.json", &format!("{tools:#}\n"));
    assert!(
        tools.as_array().unwrap().len() <= 10
            && tools.to_string().len() <= 8000
            && tools[0]["annotations"]["readOnlyHint"] == true
    );

    let mut call = |name: &str, arguments: Value| {
        ask(
            "tools/call",
            json!({"name": name, "arguments": arguments, "_meta": {"sessionId": "s1"}}),
        )
    };
    let refusal = call("write", json!({"task": "Mine", "nextSteps": ["Lost"]}));
    assert!(refusal["isError"] == true && refusal.to_string().contains("next_steps"));
    call("write", json!({"task": "Mine", "next_steps": ["First"]}));
    project.ok("write --feature mine --update --next-steps Second");
    project.ok("write --task Theirs");
    assert!(call("resume", json!({})).to_string().contains("1. Second"));
    drop(input);
    assert!(server.wait().unwrap().success());
}
