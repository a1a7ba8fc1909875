//! Ledgers to measure on.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::sync::LazyLock;

use serde_json::json;

use crate::support::Project;
use crate::support::forge::Chain;

pub const MILLION: usize = 1_000_000;
/// How many features are worked on at a time.
const AT_ONCE: usize = 10;
/// A command that writes nothing, and takes the lock and so fills the cache.
pub const FILL_CACHE: &str = "feature close --idle 100000d";

pub static ONE_FEATURE: LazyLock<Project> = LazyLock::new(|| cached(MILLION, 1));
pub static MANY_FEATURES: LazyLock<Project> = LazyLock::new(|| cached(MILLION, 50_000));

/// A feature gets a handoff and an output in turn. Its index stays small, as each output is one of
/// five.
fn next_line(chain: &mut Chain, number: usize, feature: usize, round: usize) -> String {
    let name = format!("f{feature}");

    if round.is_multiple_of(2) {
        let body = json!({
            "task": format!("Task {feature}"),
            "status": "in_progress",
            "accomplished": [format!("Finished step {number} of the plan"), "Ran the tests"],
            "next_steps": [format!("Start step {}", number + 1)],
            "key_files": ["README.md — start here"],
        });
        chain.line("handoff.written", &name, body)
    } else {
        let body = json!({
            "agent": "ArchitectureAnalyzer",
            "path": format!("out/{feature}/{}.json", round / 2 % 5),
            "metadata": {"round": round},
        });
        chain.line("output.added", &name, body)
    }
}

pub fn uncached(count: usize, features: usize) -> Project {
    let project = Project::with_git();
    project
        .put("src/queue.rs", "pub struct Queue;\n")
        .put(".gitignore", ".claude/\n.tmp/\n")
        .commit("Add the queue");

    let mut chain = Chain::new(1);
    project.put(&chain.file(), "");
    let mut log = BufWriter::new(File::create(project.path(&chain.file())).unwrap());

    // The features of a group take turns until all are finished, and then the next group starts.
    let group_size = features.min(AT_ONCE);
    let events_per_group = group_size * (count / features);
    for number in 0..count {
        let group = number / events_per_group;
        let place = number % events_per_group;
        let feature = group * group_size + place % group_size;

        let line = next_line(&mut chain, number, feature, place / group_size);
        log.write_all(line.as_bytes()).unwrap();
    }

    log.into_inner().unwrap().sync_all().unwrap();
    project
}

pub fn cached(count: usize, features: usize) -> Project {
    let project = uncached(count, features);
    project.ok(FILL_CACHE);
    project
}
