//! Syncing one event, and resuming among many chains.

use std::time::Instant;

use serde_json::json;

use crate::ledgers::cached;
use crate::support::Project;
use crate::support::forge::Chain;
use crate::timing::Timings;

/// A store that has received 1,000 events from this many chains.
fn among(chains: u64) -> Project {
    let (source, mut lines) = (Project::new(), String::new());
    for mut chain in (1..=chains).map(Chain::new) {
        let feature = format!("f{}", chain.id);
        lines.extend((0..1000 / chains).map(|_| {
            chain.line(
                "handoff.written",
                &feature,
                json!({"task": "Work", "status": "in_progress"}),
            )
        }));
    }
    source
        .put(".handoff/log/all.jsonl", lines)
        .ok("sync --dir ../drive");
    let store = source.at("../store");
    store.ok("sync --dir ../drive");
    store.ok("write --feature own --task Work");
    store
}

pub fn run() {
    let mut timings = Timings::default();
    for (kind, sync) in [("git", "sync"), ("a folder", "sync --dir ../drive")] {
        let pairs = [("10", 10), ("100,000", 100_000)].map(|(size, count)| {
            let project = cached(count, count.min(5000));
            project.git("init -q --bare -b main ../remote.git");
            project.git("remote add origin ../remote.git");
            project.git("clone -q ../remote.git ../other");
            let other = project.at("../other");
            [&project, &other]
                .iter()
                .for_each(|store| drop(store.ok(sync)));
            (
                format!("one event through {kind} at {size} events"),
                project,
                other,
            )
        });
        for _ in 0..31 {
            for (name, project, other) in &pairs {
                project.ok("write --feature f0 --update");
                let started = Instant::now();
                project.ok(sync).prints("sent 1");
                other.ok(sync).prints("received 1 ");
                timings.note(name, started.elapsed());
            }
        }
        timings.compare(&pairs[1].0, &pairs[0].0, 1.5);
    }
    let (many, few) = (among(1000), among(4));
    for _ in 0..crate::timing::ROUNDS {
        timings.round([
            ("`resume` with 1,000 chains", many.command("resume")),
            ("4 chains", few.command("resume")),
        ]);
    }
    timings.compare("`resume` with 1,000 chains", "4 chains", 1.5);
}
