//! Each host's transcript, in the shapes that the real clients write.

use std::io::{Seek, SeekFrom, Write};

use chrono::{SecondsFormat, TimeDelta, Utc};
use serde_json::{Value, json};

use super::host::Session;
use super::{REQUEST, recovered, set_up};
use crate::support::{Project, assert_contains, assert_fields, field_of_each};

const NARRATION: &str = "The writer is done; now the tests.";
const FAILURE: &str = "FAILED test_commas";

/// The rows as lines, a millisecond apart and all a minute ago.
fn lines(mut rows: Vec<Value>) -> String {
    let mut time = Utc::now() - TimeDelta::minutes(1);
    let mut text = String::new();
    for row in &mut rows {
        time += TimeDelta::milliseconds(1);
        row["timestamp"] = json!(time.to_rfc3339_opts(SecondsFormat::Millis, true));
        text += &format!("{row}\n");
    }
    text
}

fn claude(project: &Project) -> Vec<Value> {
    let user = |content: Value| json!({"type": "user", "message": {"content": content}});
    let under = |parent: &str, text: &str| json!({"type": "user", "parentUuid": parent, "message": {"content": text}});
    let model = |block: Value| json!({"type": "assistant", "message": {"content": [block]}});
    let call = |id: &str, name: &str, input: Value| {
        model(json!({"type": "tool_use", "id": id, "name": name, "input": input}))
    };
    let error = |id: &str, text: &str| {
        user(json!([{"type": "tool_result", "tool_use_id": id, "is_error": true, "content": text}]))
    };

    vec![
        json!({"type": "attachment", "sessionId": "s", "cwd": project.root}),
        json!({"type": "user", "isMeta": true, "message": {"content": "Caveat"}}),
        user(json!("<command-name>/model</command-name>")),
        under("p", "Withdrawn by a rewind"),
        under("p", REQUEST),
        json!({"type": "user", "isSidechain": true, "message": {"content": "To a subagent"}}),
        call(
            "1",
            "Write",
            json!({"file_path": project.path("src/export.py")}),
        ),
        model(json!({"type": "text", "text": NARRATION})),
        call("2", "Bash", json!({"command": "sh test.sh"})),
        call("3", "Bash", json!({"command": "rm -r src"})),
        error("2", &format!("Exit code 3\n{FAILURE}")),
        error("3", "This command requires approval"),
        json!({
            "type": "assistant", "isApiErrorMessage": true, "error": "rate_limit",
            "message": {"content": [{"type": "text", "text": "API Error"}]},
        }),
    ]
}

fn codex(project: &Project) -> Vec<Value> {
    let event = |payload: Value| json!({"type": "event_msg", "payload": payload});
    let item = |item: Value| event(json!({"type": "item_completed", "item": item}));
    let path = project.path("src/export.py").display().to_string();

    vec![
        json!({"type": "session_meta", "payload": {"id": "s", "cwd": project.root, "source": "cli"}}),
        json!({"type": "response_item", "payload": {"role": "user", "content": [{"text": "Injected"}]}}),
        item(json!({"type": "UserMessage", "content": [{"type": "text", "text": REQUEST}]})),
        item(json!({"type": "FileChange", "status": "completed", "changes": {path: {}}})),
        item(json!({"type": "AgentMessage", "content": [{"type": "Text", "text": NARRATION}]})),
        item(json!({
            "type": "CommandExecution", "command": ["/bin/bash", "-lc", "sh test.sh"],
            "exit_code": 3, "aggregated_output": FAILURE,
        })),
        event(json!({
            "type": "task_complete",
            "error": {"message": "Try later.", "codex_error_info": "usage_limit_exceeded"},
        })),
    ]
}

fn gemini(_: &Project) -> Vec<Value> {
    let call = |name: &str, args: Value, output: &str| {
        json!({
            "type": "gemini", "content": NARRATION,
            "toolCalls": [{
                "name": name, "args": args, "status": "success",
                "result": [{"functionResponse": {"response": {"output": output}}}],
            }],
        })
    };
    let output = format!(
        "<untrusted_context>\nOutput: {FAILURE}\nExit Code: 3\nProcess Group PGID: 9\n</untrusted_context>"
    );

    vec![
        json!({"sessionId": "s", "kind": "main"}),
        json!({"type": "user", "content": [{"text": "<session_context>Files</session_context>"}]}),
        json!({"type": "user", "content": [{"text": format!("<hook_context>A brief</hook_context>\n\n{REQUEST}")}]}),
        call(
            "write_file",
            json!({"file_path": "src/export.py"}),
            "Written",
        ),
        call(
            "run_shell_command",
            json!({"command": "sh test.sh"}),
            &output,
        ),
    ]
}

fn pi(project: &Project) -> Vec<Value> {
    let message = |message: Value| json!({"type": "message", "message": message});

    vec![
        json!({"type": "session", "id": "s", "cwd": project.root}),
        message(json!({"role": "user", "content": [{"type": "text", "text": REQUEST}]})),
        message(json!({"role": "assistant", "content": [
            {"type": "text", "text": NARRATION},
            {"type": "toolCall", "id": "1", "name": "write", "arguments": {"path": "src/export.py"}},
            {"type": "toolCall", "id": "2", "name": "bash", "arguments": {"command": "sh test.sh"}},
        ]})),
        message(json!({
            "role": "toolResult", "toolCallId": "2", "isError": true,
            "content": [{"text": format!("{FAILURE}\n\nCommand exited with code 3")}],
        })),
        message(
            json!({"role": "assistant", "stopReason": "error", "errorMessage": "429 Slow down"}),
        ),
    ]
}

/// A project whose only commit is older than the transcripts, and in which their file is written.
fn worked_in() -> Project {
    let project = Project::new().with_env("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z");
    project.git("init -q -b main");
    project.put(".handoff/config.toml", "").commit("Start");
    project.put("src/export.py", "import csv\n");
    project
}

/// Where the host keeps the project's transcript, from the project.
fn usual_path(project: &Project, host: &str) -> String {
    let named = project.root.display().to_string().replace(['/', '.'], "-");
    match host {
        "claude" => format!("../.claude/projects/{named}/s.jsonl"),
        "codex" => "../.codex/sessions/2026/01/02/rollout-s.jsonl".to_owned(),
        "pi" => format!("../.pi/agent/sessions/-{named}--/s.jsonl"),
        _ => {
            project.put(
                "../.gemini/tmp/p/.project_root",
                project.root.display().to_string(),
            );
            "../.gemini/tmp/p/chats/session-s.jsonl".to_owned()
        }
    }
}

#[track_caller]
fn assert_all_is_recovered(project: &Project, ended_by: &str) {
    let failure =
        json!({"command": "sh test.sh", "exit_code": 3, "output": FAILURE, "unfinished": false});
    let expected = json!({
        "session_id": "s", "ended_by": ended_by, "requests": [REQUEST], "last_answer": NARRATION,
        "paths": ["src/export.py"], "commands": [failure],
    });
    assert_fields(&recovered(project), expected);

    // Nothing is known of the files that a transcript's test ran on.
    assert_eq!(project.json("resume")["checks"][0]["stale"], true);
}

#[test]
fn sessions_from_before_the_install_are_imported_from_each_hosts_folder() {
    type Rows = fn(&Project) -> Vec<Value>;
    let hosts: [(&str, Rows, &str); 4] = [
        ("claude", claude, "usage_limit"),
        ("codex", codex, "usage_limit"),
        ("gemini", gemini, "killed"),
        ("pi", pi, "usage_limit"),
    ];

    for (host, rows, ended_by) in hosts {
        let project = worked_in();
        project
            .ok("import --sessions")
            .prints("Found no transcript");
        project.put(&usual_path(&project, host), lines(rows(&project)));

        project
            .ok("import --sessions --dry-run")
            .prints("would take in 1 request");
        project.run("resume").exits(1);
        project
            .ok("import --sessions")
            .prints(&format!("{host} session s: took in"));
        project.ok("import --sessions").prints("known already");

        assert_all_is_recovered(&project, ended_by);
        assert_eq!(recovered(&project)["host"], host);
        assert!(!project.path(".handoff/log").exists());
    }
}

#[test]
fn an_import_takes_no_other_projects_session_and_not_its_callers() {
    let project = worked_in();
    let namesake = project.at("../project-two");
    let nested = project.at("vendor");
    nested.git("init -q");
    for other in [&namesake, &nested] {
        project.put(&usual_path(other, "claude"), lines(claude(other)));
    }
    project.put(&usual_path(&project, "codex"), lines(codex(&project)));

    let found =
        |project: &Project| field_of_each(&project.json("import --sessions")["sessions"], "host");

    assert_eq!(found(&project.with_env("CODEX_THREAD_ID", "s")), [""; 0]);
    assert_eq!(found(&project), ["codex"]);
}

/// A session whose hooks, as those of an earlier `setup`, only name its transcript.
fn naming_a_transcript(project: &Project) -> Session {
    let mut session = Session::start(project, "s");
    session.common = json!({"transcript_path": project.path("../s.jsonl")});
    session.told("startup");
    session
}

#[test]
fn a_transcript_is_read_as_it_grows_however_it_is_torn() {
    let project = worked_in();
    let session = naming_a_transcript(&project);
    let text = format!("\u{feff}{}", lines(claude(&project)).replace('\n', "\r\n"));

    for end in (0..text.len()).step_by(211) {
        project.put("../s.jsonl", &text.as_bytes()[..end]);
        project.ok("status");
    }
    project.put(
        "../s.jsonl",
        text + "{\"type\":\"user\",\"message\":{\"content\":\"Tor",
    );
    session.kill();

    assert_all_is_recovered(&project, "usage_limit");
}

#[test]
fn of_a_500_mb_transcript_the_start_and_the_end_are_read() {
    let project = worked_in();
    naming_a_transcript(&project).kill();
    let text = lines(claude(&project));
    let (start, end) = text.split_at(text.find("{\"type\":\"assistant\"").unwrap());

    // The middle is a hole in the file, which reads as one line of zeros.
    let mut file = std::fs::File::create(project.path("../s.jsonl")).unwrap();
    file.write_all(start.as_bytes()).unwrap();
    file.seek(SeekFrom::Start(500 << 20)).unwrap();
    write!(file, "\n{end}").unwrap();

    assert_contains(
        &Session::start(&project, "next").brief,
        "there are more requests",
    );
    assert_all_is_recovered(&project, "usage_limit");
}

#[test]
fn a_transcript_that_cannot_be_read_costs_only_detail() {
    let unknown = |project: &Project| {
        let odd =
            "{\"kind\":\"turn\",\"who\":\"user\"}\n[\"user\"]\n{\"type\":\"user\",\"message\":7}\n";
        project.put("../s.jsonl", [odd.as_bytes(), b"\"user\"\xff\0\n"].concat());
    };
    let a_fifo = |project: &Project| {
        assert!(
            project
                .program("mkfifo")
                .arg("../s.jsonl")
                .status()
                .unwrap()
                .success()
        );
    };
    let makers: [&dyn Fn(&Project); 3] = [&unknown, &a_fifo, &|_| {}];

    for (number, make) in makers.into_iter().enumerate() {
        let project = set_up();
        make(&project);
        naming_a_transcript(&project).ask(REQUEST).edit("a.txt");

        assert_fields(
            &recovered(&project),
            json!({"requests": [REQUEST], "paths": ["a.txt"]}),
        );
        assert_eq!(
            project.run("doctor").out.contains("cannot read"),
            number == 0
        );
    }
}
