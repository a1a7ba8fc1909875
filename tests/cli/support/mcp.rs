//! A client of `handoff mcp`, which speaks JSON-RPC line by line.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use super::Project;

pub struct McpClient {
    server: Child,
    replies: BufReader<ChildStdout>,
    /// The result of `initialize`.
    pub greeting: Value,
}

impl McpClient {
    /// Starts a server in the project, and completes the handshake.
    pub fn connect(project: &Project) -> Self {
        let mut server = project
            .command("mcp")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap());
        let mut client = Self {
            server,
            replies,
            greeting: Value::Null,
        };

        let hello = json!({
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": {"name": "test", "version": "0"},
        });
        client.greeting = client.request("initialize", hello)["result"].take();
        client.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    fn send(&mut self, message: Value) {
        let input = self.server.stdin.as_mut().unwrap();
        writeln!(input, "{message}").unwrap();
    }

    /// Sends a request, and returns the whole reply, which holds `result` or `error`.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));

        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    /// The tools that the server lists.
    pub fn tools(&mut self) -> Value {
        self.request("tools/list", json!({}))["result"]["tools"].take()
    }

    /// Closes the server's input, after which it must end by itself with exit code 0.
    #[track_caller]
    pub fn close(mut self) {
        drop(self.server.stdin.take());
        assert!(self.server.wait().unwrap().success());
    }
}
