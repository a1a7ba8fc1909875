//! Ledgers of awkward shapes, each at a size that users have and at ten times that.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::ledgers::{FILL_CACHE, cached};
use crate::support::Project;
use crate::support::forge::Chain;
use crate::timing::{Job, ROUNDS, Timings, Usage, at_most, compare_jobs, with_commas};

const RECEIVED: &str = ".handoff/log/received.jsonl";

fn handoff(chain: &mut Chain, feature: usize, number: usize) -> String {
    let body = json!({
        "task": format!("Task {feature}"),
        "status": "in_progress",
        "accomplished": [format!("Finished step {number} of the plan"), "Ran the tests"],
        "next_steps": [format!("Start step {}", number + 1)],
    });
    chain.line("handoff.written", &format!("f{feature}"), body)
}

pub fn late_event() {
    for count in [5000, 50_000] {
        let undisturbed = cached(count, 1);
        let disturbed = cached(count, 1);
        let mut late = Chain::new(2);
        disturbed.put(&late.file(), handoff(&mut late, 0, 0));
        disturbed.ok("status");

        let name = format!("`status` after a late event among {}", with_commas(count));
        compare_jobs(
            (&name, &|| disturbed.command("status").into()),
            ("with none", &|| undisturbed.command("status").into()),
            1.25,
        );
    }
}

pub fn recent_past() {
    const PLAIN: &str = "a plain `resume`";

    for count in [40_000, 400_000] {
        let project = cached(count, count / 20);
        let recent = project.ok("log -n 20 --json").json_lines();
        let hash = recent[0]["hash"].as_str().unwrap();

        let place = format!("20 events before the end of {}", with_commas(count));
        let at = format!("`resume --at` {place}");
        let diff = format!("`diff` from {place}");

        let mut timings = Timings::default();
        for _ in 0..ROUNDS / 3 {
            timings.round([
                (PLAIN, project.command("resume")),
                (&at, project.command(&format!("resume --at {hash}"))),
                (&diff, project.command(&format!("diff {hash}"))),
            ]);
        }
        timings.compare(&at, PLAIN, 10.0);
        timings.compare(&diff, PLAIN, 10.0);
    }
}

/// A store with no cache, whose handoffs go to these many features in turn. Each pair of lines that
/// starts at a number for which `is_swapped` holds is in the wrong order.
fn received(count: usize, features: usize, is_swapped: fn(usize) -> bool) -> Project {
    let project = Project::with_git();
    project.put(RECEIVED, "");
    let mut log = BufWriter::new(File::create(project.path(RECEIVED)).unwrap());
    let mut chain = Chain::new(1);

    for number in (0..count).step_by(2) {
        let mut pair = [number, number + 1].map(|it| handoff(&mut chain, it % features, it));
        if is_swapped(number) {
            pair.reverse();
        }
        log.write_all(pair.concat().as_bytes()).unwrap();
    }

    log.into_inner().unwrap().sync_all().unwrap();
    project
}

fn rebuild(project: &Project) -> Usage {
    let usage = Job::from(project.command(FILL_CACHE)).usage(project);
    project.remove(".handoff/cache");
    usage
}

fn compare_rebuilds(name: &str, awkward: &Project, plain: &Project) {
    const PLAIN: &str = "one feature in order";

    let mut timings = Timings::default();
    let mut megabytes: f64 = 0.0;
    for _ in 0..ROUNDS / 3 {
        let usage = rebuild(awkward);
        megabytes = megabytes.max(usage.megabytes);
        timings.note(name, usage.time);
        timings.note(PLAIN, rebuild(plain).time);
    }

    timings.compare(name, PLAIN, 1.5);
    at_most("its memory", megabytes, 200.0, " MB");
}

pub fn awkward_rebuilds() {
    for count in [40_000, 400_000] {
        let plain = received(count, 1, |_| false);
        let swapped = received(count, 1, |number| number % 5000 == 0);
        let interleaved = received(count, 5000, |_| false);

        for (shape, awkward) in [
            ("lines out of order", swapped),
            ("5,000 features in turn", interleaved),
        ] {
            let name = format!("a rebuild of {} events with {shape}", with_commas(count));
            compare_rebuilds(&name, &awkward, &plain);
        }
    }
}

/// A project with this many rows in its two progress views.
fn with_rows(count: usize) -> Project {
    let project = Project::with_git();
    let mut chain = Chain::new(1);
    let row = |number| json!({"task": format!("Task {number}"), "status": "in_progress", "progress_row": true});

    project.put(
        &chain.file(),
        chain.lines("handoff.written", "f", (0..count).map(row)),
    );
    project.put(".plan_progress.jsonl", "").ok(FILL_CACHE);
    project.ok("write --feature f --update --also-progress-log");
    project
}

pub fn touched_views() {
    for count in [5000, 50_000] {
        let untouched = with_rows(count);
        let touched = with_rows(count);
        for view in [".plan_progress.jsonl", "docs/exec-plans/progress.md"] {
            let file = File::open(touched.path(view)).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(60))
                .unwrap();
        }
        touched.ok("resume");

        let name = format!(
            "a later `resume` after views of {} rows were touched",
            with_commas(count)
        );
        compare_jobs(
            (&name, &|| touched.command("resume").into()),
            ("untouched", &|| untouched.command("resume").into()),
            1.25,
        );
    }
}
