//! Work that reads everything: verifying, rebuilding the cache and importing.

use std::time::Instant;

use serde_json::json;

use crate::ledgers::{FILL_CACHE, MILLION, uncached};
use crate::support::Project;
use crate::support::forge::Chain;
use crate::timing::{Job, Timings, at_most, rate_at_least};

struct Targets {
    events_a_second: f64,
    /// How many times the processor time of `verify` it may take.
    times_verify: f64,
}

/// Measures a command that takes in the events of a project, at a tenth of a million and at a
/// million. Returns the larger project.
fn scaling(name: &str, command: &str, targets: Targets, prepare: fn(usize) -> Project) -> Project {
    let measure = |project: &Project, count: usize| {
        let usage = Job::from(project.command(command)).usage(project);
        assert_eq!(project.json("status")["events"], count);
        usage
    };
    let tenth = measure(&prepare(MILLION / 10), MILLION / 10);
    let project = prepare(MILLION);
    let whole = measure(&project, MILLION);

    let rate = MILLION as f64 / whole.time.as_secs_f64();
    let growth = whole.time.div_duration_f64(tenth.time) / 10.0;
    rate_at_least(
        &format!("{name} at 1,000,000 events"),
        rate,
        targets.events_a_second,
    );
    at_most(
        "its time for each event, against 100,000 events",
        growth,
        1.5,
        "×",
    );
    at_most("its memory", whole.megabytes, 200.0, " MB");

    let verifying = Job::from(project.command("verify")).usage(&project);
    let share = whole.processor_seconds / verifying.processor_seconds;
    at_most(
        "its processor time, against that of `verify`",
        share,
        targets.times_verify,
        "×",
    );
    project
}

pub fn rebuild_and_verify() {
    let prepare = |count| uncached(count, count / 20);
    let targets = Targets {
        events_a_second: 50_000.0,
        times_verify: 7.0,
    };
    let project = scaling("rebuilding the cache", FILL_CACHE, targets, prepare);

    verify(&project);
    start_without_a_cache(&project);
}

fn verify(project: &Project) {
    const VERIFY: &str = "`verify` at 1,000,000 events";
    const B3SUM: &str = "`b3sum --num-threads 1`";

    let log = Chain::new(1).file();
    let mut b3sum = Job::of(project, "b3sum", &["--num-threads", "1", &log]);
    let mut verify = Job::from(project.command("verify"));

    let mut timings = Timings::default();
    for _ in 0..5 {
        timings.note(VERIFY, verify.time());
        timings.note(B3SUM, b3sum.time());
    }

    timings.compare(VERIFY, B3SUM, 6.0);
    at_most("its memory", verify.usage(project).megabytes, 100.0, " MB");
}

fn start_without_a_cache(project: &Project) {
    project.remove(".handoff/cache");
    let payload =
        json!({"hook_event_name": "SessionStart", "session_id": "s", "cwd": project.root});

    let started = Instant::now();
    project
        .pipe("hook claude", payload.to_string())
        .exits(0)
        .prints("cache is being rebuilt")
        .prints("Start step");
    let seconds = started.elapsed().as_secs_f64();

    let measure = "a start hook with no cache there, which gives the last handoff in the log";
    at_most(measure, seconds, 10.0, " s");
}

/// A line of another tool's file of handoffs.
fn old_record(number: usize) -> String {
    let time = chrono::DateTime::from_timestamp(1_700_000_000 + number as i64, 0).unwrap();
    let record = json!({
        "session_id": "s",
        "timestamp": time.format("%FT%TZ").to_string(),
        "task": format!("Task {}", number / 20),
        "status": "in_progress",
        "accomplished": [format!("Finished step {number}")],
        "next_steps": [format!("Start step {}", number + 1)],
    });
    format!("{record}\n")
}

pub fn import() {
    let targets = Targets {
        events_a_second: 25_000.0,
        times_verify: 13.0,
    };
    scaling("`import`", "import ../old.jsonl", targets, |count| {
        let project = Project::with_git();
        project.put(
            "../old.jsonl",
            (0..count).map(old_record).collect::<String>(),
        );
        project
    });
}
