//! Work that reads everything: verifying, rebuilding the cache and importing.

use serde_json::json;

use crate::ledgers::{FILL_CACHE, MILLION, uncached};
use crate::support::Project;
use crate::timing::{Job, Timings, at_most, rate_at_least};

/// Measures the job at a tenth of a million events, and at a million.
fn scaling(name: &str, target: f64, prepare: impl Fn(usize) -> (Project, &'static str)) -> Project {
    let [(_, (tenth, _)), (project, (whole, memory))] = [MILLION / 10, MILLION].map(|count| {
        let (project, command) = prepare(count);
        let measured = Job::from(project.command(command)).time_and_memory(&project);
        assert_eq!(project.json("status")["events"], count);
        (project, measured)
    });
    rate_at_least(
        &format!("{name} at 1,000,000 events"),
        MILLION as f64 / whole.as_secs_f64(),
        target,
    );
    at_most(
        "its time for each event, against 100,000 events",
        whole.div_duration_f64(tenth) / 10.0,
        1.5,
        "×",
    );
    at_most("its memory", memory, 200.0, " MB");
    project
}

pub fn rebuild_and_verify() {
    let project = scaling("rebuilding the cache", 50_000.0, |count| {
        (uncached(count, count / 20), FILL_CACHE)
    });
    let (log, mut timings) = (
        crate::support::forge::Chain::new(1).file(),
        Timings::default(),
    );
    for _ in 0..5 {
        timings.note(
            "`verify` at 1,000,000 events",
            Job::from(project.command("verify")).time(),
        );
        timings.note(
            "`b3sum --num-threads 1`",
            Job::of(&project, "b3sum", &["--num-threads", "1", &log]).time(),
        );
    }
    timings.compare(
        "`verify` at 1,000,000 events",
        "`b3sum --num-threads 1`",
        6.0,
    );
    at_most(
        "its memory",
        Job::from(project.command("verify"))
            .time_and_memory(&project)
            .1,
        100.0,
        " MB",
    );

    project.remove(".handoff/cache");
    let payload =
        json!({"hook_event_name": "SessionStart", "session_id": "s", "cwd": project.root});
    let started = std::time::Instant::now();
    project
        .pipe("hook claude", payload.to_string())
        .exits(0)
        .prints("degraded");
    at_most(
        "a start hook with no cache there, which says that it is degraded",
        started.elapsed().as_secs_f64(),
        10.0,
        " s",
    );
}

pub fn import() {
    scaling("`import`", 25_000.0, |count| {
        let record = |number: usize| {
            let time = chrono::DateTime::from_timestamp(1_700_000_000 + number as i64, 0)
                .unwrap()
                .format("%FT%TZ");
            let record = json!({
                "session_id": "s", "timestamp": time.to_string(), "task": format!("Task {}", number / 20), "status": "in_progress",
                "accomplished": [format!("Finished step {number}")], "next_steps": [format!("Start step {}", number + 1)],
            });
            format!("{record}\n")
        };
        let project = Project::with_git();
        project.put("../old.jsonl", (0..count).map(record).collect::<String>());
        (project, "import ../old.jsonl")
    });
}
