//! How the MCP server takes its calls: their arguments, their session and their order.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::support::Project;

/// A client that can send requests without waiting for their replies.
struct Connection {
    server: Child,
    replies: BufReader<ChildStdout>,
}

impl Connection {
    fn open(project: &Project, arguments: &str) -> Self {
        let mut command = project.command(arguments);
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut server = command.spawn().unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap());
        let mut connection = Self { server, replies };

        let hello = json!({
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": {"name": "test", "version": "0"},
        });
        connection.send("hello", "initialize", hello);
        connection.next_reply();
        connection
    }

    fn send(&mut self, id: &str, method: &str, params: Value) {
        let request = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        writeln!(self.server.stdin.as_mut().unwrap(), "{request}").unwrap();
    }

    fn send_call(&mut self, id: &str, tool: &str, arguments: Value) {
        self.send(
            id,
            "tools/call",
            json!({"name": tool, "arguments": arguments}),
        );
    }

    #[track_caller]
    fn next_reply(&mut self) -> Value {
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        serde_json::from_str(&line).expect("the server ended without a reply")
    }

    /// The text of a call's result.
    #[track_caller]
    fn call(&mut self, tool: &str, arguments: Value) -> String {
        self.send_call("call", tool, arguments);
        let reply = self.next_reply();
        reply["result"]["content"][0]["text"]
            .as_str()
            .unwrap()
            .to_owned()
    }

    fn close_input(&mut self) {
        drop(self.server.stdin.take());
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.close_input();
        let _ = self.server.wait();
    }
}

fn last_event(project: &Project) -> Value {
    project.events().pop().unwrap()
}

#[test]
fn every_tool_takes_a_session_and_refuses_an_unknown_name() {
    let mut server = Connection::open(&Project::new(), "mcp");
    server.send("list", "tools/list", json!({}));
    let reply = server.next_reply();

    for tool in reply["result"]["tools"].as_array().unwrap() {
        let name = tool["name"].as_str().unwrap();
        let mut arguments = least_arguments(&tool["inputSchema"]);

        arguments["session_id"] = json!("s1");
        arguments["left_out"] = Value::Null;
        let text = server.call(name, arguments.clone());
        assert!(
            !text.contains("session_id") && !text.contains("left_out"),
            "{name}: {text}"
        );

        for value in [json!("text"), json!(["text"]), json!(true)] {
            arguments["misspelt"] = value;
            let text = server.call(name, arguments.clone());
            let expected = format!("error: {name} takes no `misspelt`\nhint: use: ");
            assert!(text.starts_with(&expected), "{name}: {text}");
        }
    }
}

/// A value for each required argument.
fn least_arguments(schema: &Value) -> Value {
    let mut arguments = json!({});
    for name in schema["required"].as_array().into_iter().flatten() {
        let name = name.as_str().unwrap();
        let first_choice = schema["properties"][name]["enum"][0].as_str();
        arguments[name] = json!(first_choice.unwrap_or("x"));
    }
    arguments
}

#[test]
fn an_object_may_come_as_a_string_and_a_list_as_its_one_item() {
    let project = Project::new();
    let mut server = Connection::open(&project, "mcp");

    let create = json!({"action": "create", "feature": "f", "context_files": "guide.md"});
    server.call("index", create);
    let add_output = json!({
        "action": "add_output", "feature": "f", "agent": "a", "path": "out.md",
        "metadata": r#"{"module": "invoicer"}"#,
    });
    server.call("index", add_output);

    project
        .ok("index show f")
        .prints("guide.md")
        .prints("invoicer");
}

#[test]
fn the_session_flag_beats_the_hosts_variable_and_yields_to_the_call() {
    let project = Project::new().with_env("CLAUDE_CODE_SESSION_ID", "ambient");

    let mut server = Connection::open(&project, "mcp");
    server.call("remember", json!({"text": "One"}));
    assert_eq!(last_event(&project)["session"], "ambient");

    let mut server = Connection::open(&project, "mcp --session-id flag");
    server.call("remember", json!({"text": "Two"}));
    assert_eq!(last_event(&project)["session"], "flag");

    server.call("remember", json!({"text": "Three", "session_id": "call"}));
    assert_eq!(last_event(&project)["session"], "call");
}
