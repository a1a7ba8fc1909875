//! How the MCP server takes its calls: their arguments, their session and their order.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::thread::sleep;
use std::time::Duration;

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

fn hold_lock(project: &Project) -> File {
    let lock = File::open(project.path(".handoff/log/lock")).unwrap();
    lock.lock().unwrap();
    lock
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

#[test]
fn a_ping_is_answered_while_calls_wait_for_the_lock_in_their_order() {
    let project = Project::new();
    project.ok("write --task Export");
    let mut server = Connection::open(&project, "mcp");
    let texts: Vec<_> = (0..20).map(|number| format!("Fact {number}")).collect();

    let lock = hold_lock(&project);
    for text in &texts {
        server.send_call(text, "remember", json!({"text": text}));
    }
    // This one needs no lock, and must wait for its turn all the same.
    server.send_call("last", "history", json!({"limit": 1}));

    // The first call has time to start waiting.
    sleep(Duration::from_millis(300));
    server.send("ping", "ping", json!({}));
    assert_eq!(server.next_reply()["id"], "ping");
    drop(lock);

    for text in &texts {
        assert_eq!(server.next_reply()["id"], *text);
    }
    assert!(server.next_reply().to_string().contains("Fact 19"));
    for (event, text) in project.events()[1..].iter().zip(&texts) {
        assert_eq!(event["body"]["text"], *text);
    }
}

#[test]
fn calls_that_still_wait_when_the_input_ends_are_carried_out_and_answered() {
    let project = Project::new();
    project.ok("write --task Export");
    let mut server = Connection::open(&project, "mcp");

    let lock = hold_lock(&project);
    server.send_call("first", "remember", json!({"text": "One"}));
    server.send_call("second", "remember", json!({"text": "Two"}));
    server.close_input();

    // This is longer than rmcp waits for replies by itself, and shorter than a call waits.
    sleep(Duration::from_secs(6));
    drop(lock);

    assert_eq!(server.next_reply()["id"], "first");
    assert_eq!(server.next_reply()["id"], "second");
    assert_eq!(project.events().len(), 3);
    assert!(server.server.wait().unwrap().success());
}
