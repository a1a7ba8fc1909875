//! `write` and `resume`, on a short ledger and on long ones.

use serde_json::{Value, json};

use crate::support::forge::Chain;
use crate::support::{Project, Run};
use crate::timing::{ROUNDS, Timings};

const WRITE: &str = "write --feature f0 --task 'Retry failed webhooks' --accomplished 'Added the queue' \
    --next-steps 'Call schedule()' 'Cap the delay' --key-files 'README.md — start here' --grep 'A project'";

/// A repository whose ledger has `count` events, made by `event` from their numbers, and is cached.
pub fn ledger_of(count: usize, event: impl Fn(usize) -> (&'static str, String, Value)) -> Project {
    let (project, mut chain) = (Project::with_git(), Chain::new(1));
    let lines: String = (0..count).map(event).map(|(kind, feature, body)| chain.line(kind, &feature, body)).collect();
    project.put(&chain.file(), lines).ok("feature close --idle 100000d");
    project
}

pub fn handoffs(count: usize, features: usize) -> Project {
    ledger_of(count, |number| {
        let body = json!({
            "task": format!("Task {}", number % features), "status": "in_progress",
            "accomplished": [format!("Finished step {number} of the plan"), "Ran the tests"],
            "next_steps": [format!("Start step {}", number + 1)], "key_files": ["README.md — start here"],
        });
        ("handoff.written", format!("f{}", number % features), body)
    })
}

pub fn run() {
    let long = [
        ("100,000 events in one feature", handoffs(100_000, 1)),
        ("100,000 events in 5,000 features", handoffs(100_000, 5000)),
    ];
    let database = Project::new();
    Run::of(database.program("sqlite3").args(["baseline.db", "CREATE TABLE notes(text)"]), b"").exits(0);
    let mut timings = Timings::default();
    for _ in 0..ROUNDS {
        let short = ("10 events", handoffs(10, 1));
        let mut insert = database.program("sqlite3");
        insert.args(["baseline.db", "PRAGMA synchronous = FULL; INSERT INTO notes VALUES ('Added the queue')"]);
        let unmasked = handoffs(10, 1);
        unmasked.put(".handoff/config.toml", "secrets.enabled = false");
        let mut commands = vec![
            ("one durable `sqlite3` insert".to_owned(), insert),
            ("the same with masking off".to_owned(), unmasked.command(WRITE)),
        ];
        for (size, project) in long.iter().chain([&short]) {
            commands.push((format!("`write` at {size}"), project.command(WRITE)));
            commands.push((format!("`resume` at {size}"), project.command("resume")));
        }
        timings.round(commands);
    }
    for command in ["write", "resume"] {
        long.iter().for_each(|(size, _)| {
            timings.compare(&format!("`{command}` at {size}"), &format!("`{command}` at 10 events"), 1.25)
        });
    }
    timings.compare(&format!("`write` at {}", long[1].0), "one durable `sqlite3` insert", 1.5);
    timings.compare("`write` at 10 events", "the same with masking off", 1.05);
}
