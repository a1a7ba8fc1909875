//! `index add-output` and `index get-context`, on a short ledger and on long ones.

use serde_json::json;

use crate::handoffs::ledger_of;
use crate::support::Project;
use crate::timing::{ROUNDS, Timings};

/// The index of each feature ends up the same size, since each output is one of five.
fn outputs(count: usize, features: usize) -> Project {
    ledger_of(count, |number| {
        let body = json!({"agent": "ArchitectureAnalyzer", "path": format!("out/{}.json", number / features % 5), "metadata": {"round": number}});
        ("output.added", format!("f{}", number % features), body)
    })
}

pub fn run() {
    let long = [
        ("100,000 events in one index", outputs(100_000, 1)),
        ("100,000 events in 5,000 indexes", outputs(100_000, 5000)),
    ];
    let mut timings = Timings::default();
    for _ in 0..ROUNDS {
        let short = ("10 events", outputs(10, 1));
        timings.round(long.iter().chain([&short]).flat_map(|(size, project)| {
            [
                (
                    format!("`add-output` at {size}"),
                    project.command(r#"index add-output f0 StoryMapper README.md '{"slice": "pay"}'"#),
                ),
                (format!("`get-context` at {size}"), project.command("index get-context f0 StoryMapper")),
            ]
        }));
    }
    for command in ["add-output", "get-context"] {
        long.iter().for_each(|(size, _)| {
            timings.compare(&format!("`{command}` at {size}"), &format!("`{command}` at 10 events"), 1.25)
        });
    }
}
