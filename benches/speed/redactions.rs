//! Receiving many redactions, and working while one is made.

use std::process::Stdio;
use std::thread;
use std::time::Duration;

use serde_json::json;

use crate::ledgers::cached;
use crate::support::Project;
use crate::support::forge::Chain;
use crate::timing::{Job, Timings, at_most, with_commas};

const SYNC: &str = "sync --dir ../drive";

/// How long a store takes to receive a redaction of each of its events.
fn time_to_receive(count: usize) -> Duration {
    let sender = Project::new();
    let mut chain = Chain::new(1);
    let body = |number| json!({"task": "Work", "status": "in_progress", "decisions": [format!("We chose option {number}")]});
    sender.put(
        &chain.file(),
        chain.lines("handoff.written", "f", (0..count).map(body)),
    );
    sender.ok(SYNC);

    let receiver = sender.at("../receiver");
    receiver.ok(SYNC);
    sender.ok("redact --text 'We chose option' --reason r");
    sender.ok(SYNC);

    let time = Job::from(receiver.command(SYNC)).time();
    assert!(
        !receiver
            .text_below(".handoff/log")
            .contains("We chose option")
    );
    time
}

fn receiving() {
    const MANY: &str = "receiving 5,000 redactions";
    const FEW: &str = "500";

    let mut timings = Timings::default();
    for _ in 0..3 {
        timings.note(MANY, time_to_receive(5000));
        timings.note(FEW, time_to_receive(500));
    }
    timings.compare(MANY, FEW, 12.0);
}

fn working_meanwhile(count: usize) {
    let project = cached(count, count / 20);
    let leaked =
        project.record("write --feature keys --task Rotate --notes 'The code is zebra-4471'");
    let dispatch = project.json(
        "dispatch new --feature f0 --agent coder --task Work --success-criteria Tests \
         --must-read README.md --must-not-touch src/",
    );
    let id = dispatch["id"].as_str().unwrap();
    project.ok(&format!("dispatch claim {id} --session-id busy"));

    let forbidden_write = json!({
        "hook_event_name": "PreToolUse",
        "session_id": "busy",
        "cwd": project.root,
        "tool_name": "Write",
        "tool_input": {"file_path": "src/queue.rs"},
    });
    let is_denied = || {
        project
            .pipe("hook claude", forbidden_write.to_string())
            .out
            .contains("\"deny\"")
    };
    let is_recorded = || project.run("write --feature f1 --update").code == 0;

    let mut redact = project.command(&format!("redact {leaked} --reason r"));
    redact.stdout(Stdio::null()).stderr(Stdio::null());
    let (calls, failures) = thread::scope(|scope| {
        let redaction = scope.spawn(move || assert!(redact.status().unwrap().success()));
        let is_over = || redaction.is_finished();
        thread::scope(|scope| {
            let hooks = scope.spawn(|| repeat_until(&is_over, is_denied));
            let writes = repeat_until(&is_over, is_recorded);
            let results = [hooks.join().unwrap(), writes].concat();
            (results.len(), results.iter().filter(|it| !**it).count())
        })
    });

    let measure = format!(
        "writes refused and denials missed during a redaction at {} events, of {calls}",
        with_commas(count)
    );
    at_most(&measure, failures as f64, 0.0, "");
}

/// Whether each try went well.
fn repeat_until(is_over: &dyn Fn() -> bool, attempt: impl Fn() -> bool) -> Vec<bool> {
    let mut results = Vec::new();
    while !is_over() {
        results.push(attempt());
        thread::sleep(Duration::from_millis(50));
    }
    results
}

pub fn run() {
    receiving();
    working_meanwhile(40_000);
    working_meanwhile(400_000);
}
