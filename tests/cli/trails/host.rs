//! A stand-in for an agent host: a real process that runs the hooks, and that can be killed.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::support::Project;

/// Gives each line of its input to the hook, and prints the answer on one line.
const SCRIPT: &str = r#"
while read -r payload; do
    printf '%s' "$payload" > "$0.$$"
    "$HANDOFF" hook "$HOST" < "$0.$$" > "$0.$$.out"
    tr -d '\n' < "$0.$$.out"
    echo
done
"#;

pub struct Session {
    project: Project,
    id: String,
    process: Child,
    answers: BufReader<ChildStdout>,
    /// What every payload has.
    pub common: Value,
    /// What it was told when it started.
    pub brief: String,
}

impl Session {
    pub fn start(project: &Project, id: &str) -> Self {
        Self::of_host(project, "claude", &[], id)
    }

    /// `arguments` are those that the user gave the host.
    pub fn of_host(project: &Project, host: &str, arguments: &[&str], id: &str) -> Self {
        let script = format!("../hosts/{host}");
        if !project.path(&script).exists() {
            project.put(&script, SCRIPT);
        }
        let mut process = project
            .program("sh")
            .arg(script)
            .args(arguments)
            .env("HANDOFF", env!("CARGO_BIN_EXE_handoff"))
            .env("HOST", host)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();

        let mut session = Self {
            project: project.clone(),
            id: id.to_owned(),
            answers: BufReader::new(process.stdout.take().unwrap()),
            process,
            common: json!({}),
            brief: String::new(),
        };
        session.brief = session.told("startup");
        session
    }

    /// The hook's answer; null if there is none.
    pub fn hook(&mut self, event: &str, mut fields: Value) -> Value {
        fields["hook_event_name"] = json!(event);
        fields["session_id"] = json!(self.id);
        fields["cwd"] = json!(self.project.root);
        for (key, value) in self.common.as_object().unwrap() {
            fields[key] = value.clone();
        }
        writeln!(self.process.stdin.as_mut().unwrap(), "{fields}").unwrap();

        let mut answer = String::new();
        self.answers.read_line(&mut answer).unwrap();
        let faults = self.project.path(".handoff/state/hook-faults.log");
        assert_eq!(std::fs::read_to_string(faults).unwrap_or_default(), "");
        serde_json::from_str(&answer).unwrap_or_default()
    }

    fn context(&mut self, event: &str, fields: Value) -> String {
        let answer = self.hook(event, fields);
        let context = answer["hookSpecificOutput"]["additionalContext"].as_str();
        context.unwrap_or_default().to_owned()
    }

    pub fn told(&mut self, source: &str) -> String {
        self.context("SessionStart", json!({"source": source}))
    }

    pub fn ask(&mut self, prompt: &str) -> &mut Self {
        self.hook("UserPromptSubmit", json!({"prompt": prompt}));
        self
    }

    /// Announces a write, and gives what the agent is told of it.
    pub fn try_edit(&mut self, path: &str) -> String {
        let call = json!({"tool_name": "Edit", "tool_input": {"file_path": path}});
        self.context("PreToolUse", call)
    }

    pub fn edit(&mut self, path: &str) -> &mut Self {
        self.try_edit(path);
        let before = std::fs::read_to_string(self.project.path(path)).unwrap_or_default();
        self.project
            .put(path, format!("{before}A line by {}.\n", self.id));
        self
    }

    /// Really runs the command between its hooks, and gives what the agent is told after it.
    pub fn shell(&mut self, command: &str) -> String {
        let mut call = json!({"tool_name": "Bash", "tool_input": {"command": command}});
        self.hook("PreToolUse", call.clone());
        let ran = self
            .project
            .program("sh")
            .args(["-c", command])
            .output()
            .unwrap();
        let output = String::from_utf8_lossy(&ran.stdout);

        if ran.status.success() {
            call["tool_response"] = json!({"stdout": output, "stderr": ""});
            return self.context("PostToolUse", call);
        }
        call["error"] = json!(format!(
            "Exit code {}\n{output}",
            ran.status.code().unwrap()
        ));
        self.context("PostToolUseFailure", call)
    }

    /// Ends the turn, and gives the request with which the agent is made to go on.
    pub fn answer(&mut self, answer: &str) -> Option<String> {
        let reply = self.hook("Stop", json!({"last_assistant_message": answer}));
        reply["reason"].as_str().map(str::to_owned)
    }

    pub fn hit_limit(&mut self) {
        let failure = json!({"error": "rate_limit", "last_assistant_message": "Limit reached"});
        self.hook("StopFailure", failure);
    }

    pub fn close(mut self) {
        self.hook("SessionEnd", json!({"reason": "other"}));
    }

    pub fn kill(self) {}
}

impl Drop for Session {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}
