//! A session's start in a cluttered working tree or after many others, and what else meets the clutter.

use std::fs::File;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::ledgers::{MANY_FEATURES, cached};
use crate::support::{Project, Run};
use crate::timing::{Job, ROUNDS, Timings, at_most, compare_sizes, with_commas};

fn hook(project: &Project, event: &str, session: &str, mut fields: Value) -> Run {
    fields["hook_event_name"] = json!(event);
    fields["session_id"] = json!(session);
    fields["cwd"] = json!(project.root);
    project.pipe("hook claude", fields.to_string()).exits(0)
}

/// How long a new session waits for its brief. It then ends.
fn time_a_start(project: &Project, round: usize) -> Duration {
    let session = format!("new-{round}");

    let started = Instant::now();
    let answer = hook(
        project,
        "SessionStart",
        &session,
        json!({"source": "startup"}),
    );
    let time = started.elapsed();

    answer.prints("Task 0").omits("degraded");
    hook(project, "SessionEnd", &session, json!({}));
    time
}

/// `clean` has the same ledger and sessions as `cluttered`.
fn start_beside(clutter: &str, cluttered: &Project, clean: &Project) {
    const ALLOWED: &str = "a clean tree's plus one `git status`";
    let name = format!("the start hook beside {clutter}");
    let mut git_status = Job::of(cluttered, "git", &["status", "--porcelain"]);

    let mut timings = Timings::default();
    for round in 0..ROUNDS {
        timings.note(&name, time_a_start(cluttered, round));
        timings.note(ALLOWED, time_a_start(clean, round) + git_status.time());
    }
    timings.compare(&name, ALLOWED, 2.0);
}

/// Reports how much a command adds to the log.
fn growth_by(name: &str, project: &Project, command: &str) {
    let before = project.text_below(".handoff/log").len();
    project.ok(command);

    let growth = project.text_below(".handoff/log").len() - before;
    at_most(name, growth as f64 / 1000.0, 64.0, " KB");
}

fn among_untracked_files(count: usize) {
    let project = cached(10, 1);
    project.ok("workflow init");
    project.commit("Add the workflow");
    for number in 0..count {
        project.put(
            &format!("node_modules/p{}/m{number}.js", number / 200),
            "export {};\n",
        );
    }

    let clutter = format!("{} untracked files", with_commas(count));
    let clean = cached(10, 1);
    start_beside(&clutter, &project, &clean);

    cut_off_a_session(&project);
    cut_off_a_session(&clean);
    start_beside("those, with a session to recover", &project, &clean);
    project.git("checkout README.md");

    project.ok("check -- true");
    start_beside("those, with a check to compare too", &project, &clean);

    let dispatch = "dispatch new --feature f0 --agent coder --task Work --success-criteria Tests \
                    --must-read README.md";
    growth_by(
        &format!("the event of `dispatch new` beside {clutter}"),
        &project,
        dispatch,
    );
    project.ok("feature new F --title Export");
    growth_by("that of `feature start`", &project, "feature start F");
}

fn after_sessions(count: usize) -> Project {
    let project = cached(10, 1);
    let tried = json!({"tool_name": "Bash", "tool_input": {"command": "handoff write --update"}});

    for number in 0..count {
        hook(
            &project,
            "PreToolUse",
            &format!("old-{number}"),
            tried.clone(),
        );
    }
    project
}

fn start_after_sessions(count: usize) {
    const FEW: &str = "10";
    let name = format!(
        "the start hook after {} sessions that each tried a write",
        with_commas(count)
    );
    let many = after_sessions(count);
    let few = after_sessions(10);

    let mut timings = Timings::default();
    for round in 0..ROUNDS {
        timings.note(&name, time_a_start(&many, round));
        timings.note(FEW, time_a_start(&few, round));
    }
    timings.compare(&name, FEW, 1.5);
}

pub fn starts() {
    for gigabytes in [1, 10] {
        let project = cached(10, 1);
        let file = File::create(project.path("data.bin")).unwrap();
        file.set_len(gigabytes << 30).unwrap();
        start_beside(&format!("a {gigabytes} GB file"), &project, &cached(10, 1));
    }

    for count in [10_000, 100_000] {
        among_untracked_files(count);
    }
    for count in [500, 5000] {
        start_after_sessions(count);
    }
}

/// Leaves a session that edited a file and then hit its usage limit.
fn cut_off_a_session(project: &Project) {
    let edit = json!({"tool_name": "Edit", "tool_input": {"file_path": "README.md"}});

    hook(project, "SessionStart", "cut", json!({"source": "startup"}));
    hook(
        project,
        "UserPromptSubmit",
        "cut",
        json!({"prompt": "Quote the commas"}),
    );
    hook(project, "PreToolUse", "cut", edit);
    project.append("README.md", "More.\n");
    hook(
        project,
        "StopFailure",
        "cut",
        json!({"error": "rate_limit"}),
    );

    project.ok("resume").prints("Quote the commas");
}

pub fn checks_and_recovery() {
    const SHORT: &str = "the same at 10";
    let long = &*MANY_FEATURES;
    let short = cached(10, 1);

    cut_off_a_session(long);
    cut_off_a_session(&short);
    let recovery = "`resume` with a session to recover at 1,000,000 events";
    compare_sizes("resume", (recovery, long), (SHORT, &short));

    let check = "`check -- true` at 1,000,000 events";
    compare_sizes("check -- true", (check, long), (SHORT, &short));
}
