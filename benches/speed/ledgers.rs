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

/// Each feature gets a handoff and an output in turn. Its index stays small, as each output is one of five.
pub fn uncached(count: usize, features: usize) -> Project {
    let (project, mut chain) = (Project::with_git(), Chain::new(1));
    project
        .put("src/queue.rs", "pub struct Queue;\n")
        .put(".gitignore", ".claude/\n.tmp/\n")
        .commit("Add the queue");
    let mut log =
        BufWriter::new(File::create(project.put(&chain.file(), "").path(&chain.file())).unwrap());
    for number in 0..count {
        let (at_once, each) = (features.min(AT_ONCE), count / features);
        let (group, place) = (number / (at_once * each), number % (at_once * each));
        let (feature, round) = (group * at_once + place % at_once, place / at_once);
        let (kind, body) = if round % 2 == 0 {
            let body = json!({
                "task": format!("Task {feature}"), "status": "in_progress",
                "accomplished": [format!("Finished step {number} of the plan"), "Ran the tests"],
                "next_steps": [format!("Start step {}", number + 1)], "key_files": ["README.md — start here"],
            });
            ("handoff.written", body)
        } else {
            let path = format!("out/{feature}/{}.json", round / 2 % 5);
            (
                "output.added",
                json!({"agent": "ArchitectureAnalyzer", "path": path, "metadata": {"round": round}}),
            )
        };
        log.write_all(chain.line(kind, &format!("f{feature}"), body).as_bytes())
            .unwrap();
    }
    log.into_inner().unwrap().sync_all().unwrap();
    project
}

pub fn cached(count: usize, features: usize) -> Project {
    let project = uncached(count, features);
    project.ok(FILL_CACHE);
    project
}
