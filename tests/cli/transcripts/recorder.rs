//! Runs a story in a scratch folder, and writes down what a user would have seen.
//!
//! Each step has a time and a seed of its own, so hashes, ids and ages are the same on every run.

use std::fmt::Write;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::time::{Duration, UNIX_EPOCH};

use serde_json::{Value, json};

use crate::support::mcp::McpClient;
use crate::support::{Project, Run};

/// 2025-03-03 at 09:00 UTC. It lies in the past, so no file's real time is before a story's.
const START: Duration = Duration::from_secs(1_740_992_400);
const STEP: Duration = Duration::from_secs(60);
pub const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// All that is on a story's PATH beside `handoff`, so that no installed agent host is found.
const PROGRAMS: [&str; 4] = ["git", "sh", "cat", "sleep"];

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Text,
    Json,
}

pub struct Transcript {
    /// The folder that the story is in at present.
    project: Project,
    scratch: PathBuf,
    format: Format,
    /// The story's time, since 1970.
    now: Duration,
    text: String,
}

/// Compares the story with the snapshot `NAME`.
pub fn check(name: &str, story: fn(&mut Transcript)) {
    check_format(name, Format::Text, story);
}

/// Also tells the story with `--json` on each command, and compares that with `NAME-json`.
pub fn check_text_and_json(name: &str, story: fn(&mut Transcript)) {
    check_format(name, Format::Text, story);
    check_format(&format!("{name}-json"), Format::Json, story);
}

fn check_format(name: &str, format: Format, story: fn(&mut Transcript)) {
    let mut transcript = Transcript::new(format);
    story(&mut transcript);

    let text = transcript
        .text
        .replace(transcript.scratch.to_str().unwrap(), "[scratch]")
        .replace(env!("CARGO_PKG_VERSION"), "[version]")
        .replace('\r', "[CR]");
    insta::with_settings!({prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!(name, text);
    });
}

fn find_program(name: &str) -> PathBuf {
    let path = std::env::var_os("PATH").unwrap();
    std::env::split_paths(&path)
        .map(|folder| folder.join(name))
        .find(|program| program.is_file())
        .unwrap_or_else(|| panic!("{name} is not on the PATH"))
}

impl Transcript {
    fn new(format: Format) -> Self {
        let project = Project::new();
        let scratch = project.root.parent().unwrap().to_owned();

        let bin = scratch.join("bin");
        fs::create_dir(&bin).unwrap();
        symlink(env!("CARGO_BIN_EXE_handoff"), bin.join("handoff")).unwrap();
        for name in PROGRAMS {
            symlink(find_program(name), bin.join(name)).unwrap();
        }

        Self {
            project: project.with_env("PATH", bin.display()),
            scratch,
            format,
            now: START,
            text: String::new(),
        }
    }

    /// The project, with the clock, the seed and git's dates at the story's time.
    fn project_now(&self) -> Project {
        let git_date = format!("{} +0000", self.now.as_secs());
        self.project
            .with_env("HANDOFF_TEST_NOW", self.now.as_micros())
            .with_env("HANDOFF_TEST_SEED", self.now.as_secs())
            .with_env("GIT_AUTHOR_DATE", &git_date)
            .with_env("GIT_COMMITTER_DATE", &git_date)
    }

    fn next_step(&mut self) -> Project {
        self.wait(STEP);
        self.project_now()
    }

    fn line(&mut self, line: impl AsRef<str>) {
        writeln!(self.text, "{}", line.as_ref()).unwrap();
    }

    fn prompt(&mut self, command: impl AsRef<str>) {
        self.line(format!("\n$ {}", command.as_ref()));
    }

    fn output(&mut self, prefix: &str, output: &str) {
        for line in output.split_terminator('\n') {
            self.line(format!("{prefix}{line}"));
        }
        if !output.is_empty() && !output.ends_with('\n') {
            self.line("[no newline]");
        }
    }

    fn outcome(&mut self, run: &Run) {
        self.output("", &run.out);
        self.output("[stderr] ", &run.err);
        if run.code != 0 {
            self.line(format!("[exit {}]", run.code));
        }
    }

    /// Starts a part of the story.
    pub fn heading(&mut self, title: &str) {
        self.line(format!("\n======== {title}"));
    }

    pub fn wait(&mut self, time: Duration) {
        self.now += time;
    }

    /// Runs `handoff` with arguments split as a shell would.
    pub fn run(&mut self, arguments: impl AsRef<str>) -> Run {
        self.pipe(arguments, "")
    }

    pub fn pipe(&mut self, arguments: impl AsRef<str>, stdin: &str) -> Run {
        let arguments = match self.format {
            Format::Text => arguments.as_ref().to_owned(),
            Format::Json => format!("--json {}", arguments.as_ref()),
        };
        let run = self.next_step().pipe(&arguments, stdin);

        self.prompt(format!("handoff {arguments}"));
        for line in stdin.lines() {
            self.line(format!("[stdin] {line}"));
        }
        self.outcome(&run);
        run
    }

    /// Runs a command that only sets the scene. It must succeed, and its output is left out.
    #[track_caller]
    pub fn prepare(&mut self, arguments: impl AsRef<str>) -> Run {
        let arguments = arguments.as_ref();
        self.line(format!("\n(handoff {arguments})"));
        self.next_step().ok(arguments)
    }

    /// Runs a command whose output a library generates at great length, and keeps its start.
    pub fn run_abridged(&mut self, arguments: &str, lines: usize) {
        let mut run = self.next_step().run(arguments);
        run.out = run.out.split_inclusive('\n').take(lines).collect();
        run.out.push_str("[and so on]\n");

        self.prompt(format!("handoff {arguments}"));
        self.outcome(&run);
    }

    /// Sends a host's payload to its hook, from the session `s1` unless the fields name another.
    pub fn hook(&mut self, host: &str, event: &str, fields: Value) {
        let mut payload = json!({
            "hook_event_name": event,
            "session_id": "s1",
            "cwd": self.project.root,
        });
        for (key, value) in fields.as_object().unwrap() {
            payload[key] = value.clone();
        }

        self.pipe(format!("hook {host}"), &payload.to_string());
    }

    /// Shows what an MCP client is told when it connects.
    pub fn mcp_greeting(&mut self) {
        let client = McpClient::connect(&self.next_step());

        self.prompt("handoff mcp");
        self.line(format!("{:#}", client.greeting));
        client.close();
    }

    /// Calls an MCP tool. Each call has a server of its own, since a process has only one time.
    pub fn tool(&mut self, name: &str, arguments: Value) {
        let mut client = McpClient::connect(&self.next_step());
        let reply = client.request("tools/call", json!({"name": name, "arguments": arguments}));
        client.close();

        self.prompt(format!("mcp {name} {arguments}"));
        let Some(blocks) = reply["result"]["content"].as_array() else {
            self.line(reply.to_string());
            return;
        };
        for block in blocks {
            self.line(format!("[{}]", block["type"].as_str().unwrap()));
            self.line(block["text"].as_str().unwrap());
        }
        if reply["result"]["isError"] != false {
            self.line(format!("[isError {}]", reply["result"]["isError"]));
        }
    }

    /// The first eight digits of the newest event's hash, with which the ids of its items begin.
    pub fn last_event(&self) -> String {
        let event = self.query("log -n 1");
        event["hash"].as_str().unwrap()[..8].to_owned()
    }

    /// The id of the newest dispatch.
    pub fn last_dispatch(&self) -> String {
        let dispatches = self.query("dispatch list");
        let newest = dispatches.as_array().unwrap().last().unwrap();
        newest["id"].as_str().unwrap().to_owned()
    }

    /// Reads something that the story needs, and leaves no trace in the transcript.
    pub fn query(&self, arguments: &str) -> Value {
        self.project_now().json(arguments)
    }

    /// The folder that the story is in, for looking at files without showing them.
    pub fn project(&self) -> &Project {
        &self.project
    }

    pub fn cd(&mut self, path: &str) {
        self.prompt(format!("cd {path}"));
        self.project = self.project.at(path);
    }

    pub fn export(&mut self, name: &str, value: &str) {
        self.prompt(format!("export {name}={value}"));
        self.project = self.project.with_env(name, value);
    }

    #[track_caller]
    pub fn git(&mut self, arguments: &str) {
        let out = self.next_step().git(arguments);
        self.prompt(format!("git {arguments}"));
        self.output("", &out);
    }

    /// Commits every file.
    pub fn commit(&mut self, subject: &str) {
        self.next_step().commit(subject);
        self.line(format!("\n(commit all: {subject})"));
    }

    /// Makes the folder a repository that holds a small program.
    pub fn start_repository(&mut self) {
        self.git("init -q -b main");
        self.write_file("README.md", "Invoices for small shops.\n");
        self.write_file(
            "src/export.py",
            "from src.money import cents\n\ndef export_csv(rows):\n    return rows\n",
        );
        self.write_file(
            "src/money.py",
            "def cents(amount):\n    return amount * 100\n",
        );
        self.write_file("tests/test_export.py", "def test_export():\n    pass\n");
        self.write_file("migrations/001.sql", "create table invoices (id int);\n");
        self.commit("Start");
    }

    /// Writes a file and gives it the story's time, since some events record a file's time.
    fn write_file(&mut self, path: &str, content: &str) {
        self.wait(STEP);
        self.project.put(path, content);

        let file = fs::File::open(self.project.path(path)).unwrap();
        file.set_modified(UNIX_EPOCH + self.now).unwrap();
    }

    pub fn put(&mut self, path: &str, content: &str) {
        self.write_file(path, content);
        self.line(format!("\n(write {path})"));
    }

    pub fn append(&mut self, path: &str, text: &str) {
        let content = self.project.read(path) + text;
        self.write_file(path, &content);
        self.line(format!("\n(append {text:?} to {path})"));
    }

    /// Replaces the first occurrence of a text, which must be there.
    #[track_caller]
    pub fn edit(&mut self, path: &str, old: &str, new: &str) {
        let content = self.project.read(path);
        assert!(content.contains(old), "`{old}` is not in:\n{content}");

        self.write_file(path, &content.replacen(old, new, 1));
        self.line(format!("\n(replace {old:?} with {new:?} in {path})"));
    }

    pub fn remove(&mut self, path: &str) {
        self.project.remove(path);
        self.line(format!("\n(remove {path})"));
    }

    /// Shows a file, or every file in a folder. The JSON telling leaves them out.
    pub fn cat(&mut self, path: &str) {
        if self.format == Format::Json {
            return;
        }

        let files = self.project.files(path);
        if files.is_empty() {
            self.prompt(format!("cat {path}"));
            self.line("[no such file]");
        }
        for (name, bytes) in files {
            self.prompt(format!("cat {name}"));
            self.output("", &String::from_utf8_lossy(&bytes));
        }
    }

    /// Shows the names of the files outside the store and git's folder.
    pub fn list_files(&mut self) {
        self.prompt("ls -R");
        for name in self.project.views().into_keys() {
            self.line(name);
        }
    }
}
