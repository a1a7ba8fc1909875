//! Shapes of ledgers and working trees in which a command's cost once grew with their size.
//!
//! Cost is counted here in bytes read, which does not depend on how busy the machine is. The
//! benchmark has the times.

mod hooks;
mod late_events;
mod past;
mod redaction;
mod trees;
mod views;

use serde_json::json;

use crate::support::forge::Chain;
use crate::support::{Project, Run};

/// A command that writes nothing, and takes the lock and so fills the cache.
const FILL_CACHE: &str = "feature close --idle 100000d";
const EVENTS: usize = 6000;

/// The chain's next handoffs, for these features in turn.
fn handoffs(chain: &mut Chain, count: usize, features: &[&str]) -> String {
    let mut lines = String::new();
    for feature in features.iter().cycle().take(count) {
        let step = chain.clock / 1_000_000 % 100_000;
        let body = json!({
            "task": format!("Rework the {feature}"),
            "status": "in_progress",
            "accomplished": [format!("Finished step {step}, {}", "at some length ".repeat(60))],
            "next_steps": [format!("Start on step {}", step + 1)],
        });
        lines += &chain.line("handoff.written", feature, body);
    }
    lines
}

/// A project whose cache holds thousands of handoffs of the feature `queue`, and their chain.
fn long_ledger() -> (Project, Chain) {
    let project = Project::with_git();
    let mut chain = Chain::new(1);

    project.put(&chain.file(), handoffs(&mut chain, EVENTS, &["queue"]));
    project.ok(FILL_CACHE);
    (project, chain)
}

/// Runs a command that must succeed, and counts the bytes that it and its children read.
fn bytes_read(project: &Project, arguments: &str) -> usize {
    let mut shell = project.program("sh");
    shell.args(["-c", r#""$@" >&2 && cat /proc/$$/io"#, "sh"]);
    shell.arg(env!("CARGO_BIN_EXE_handoff"));
    shell.args(shlex::split(arguments).unwrap());

    let counts = Run::of(&mut shell, b"").exits(0).out;
    let read = counts.lines().find_map(|line| line.strip_prefix("rchar: "));
    read.unwrap().parse().unwrap()
}

/// The command must read less than a quarter as much as the file holds.
#[track_caller]
fn assert_reads_little_of(file: &str, project: &Project, arguments: &str) {
    let size = project.path(file).metadata().unwrap().len() as usize;
    let read = bytes_read(project, arguments);

    assert!(read < size / 4, "`{arguments}` read {read} bytes of {size}");
}

/// What each command prints must not depend on the cache. This removes the cache.
#[track_caller]
fn assert_same_without_the_cache(project: &Project, commands: &[String]) {
    let answer = |command: &String| {
        let run = project.run(command);
        (run.code, run.timeless(), run.err)
    };
    let cached: Vec<_> = commands.iter().map(answer).collect();
    assert!(cached.iter().filter(|(code, ..)| *code == 0).count() > commands.len() / 2);

    project.remove(".handoff/cache");
    for (command, cached) in commands.iter().zip(cached) {
        assert_eq!(cached, answer(command), "{command}");
    }
}
