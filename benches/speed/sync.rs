//! Syncing one event, and resuming among many chains.

use std::iter::repeat_n;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::ledgers::cached;
use crate::support::Project;
use crate::support::forge::Chain;
use crate::timing::{ROUNDS, Timings};

/// A store that has received 1,000 events from this many chains.
fn among(chains: u64) -> Project {
    let mut lines = String::new();
    for mut chain in (1..=chains).map(Chain::new) {
        let feature = format!("f{}", chain.id);
        let body = json!({"task": "Work", "status": "in_progress"});
        lines += &chain.lines(
            "handoff.written",
            &feature,
            repeat_n(body, 1000 / chains as usize),
        );
    }

    let source = Project::new();
    source
        .put(".handoff/log/all.jsonl", lines)
        .ok("sync --dir ../drive");

    let store = source.at("../store");
    store.ok("sync --dir ../drive");
    store.ok("write --feature own --task Work");
    store
}

/// Two stores with the same events, and the command by which they sync.
struct Pair {
    sender: Project,
    receiver: Project,
    sync: &'static str,
}

impl Pair {
    fn new(events: usize, sync: &'static str) -> Self {
        let sender = cached(events, events.min(5000));
        sender.add_origin();
        sender.git("clone -q ../remote.git ../other");
        let receiver = sender.at("../other");

        sender.ok(sync);
        receiver.ok(sync);
        Self {
            sender,
            receiver,
            sync,
        }
    }

    fn time_one_event(&self) -> Duration {
        self.sender.ok("write --feature f0 --update");

        let started = Instant::now();
        self.sender.ok(self.sync).prints("sent 1");
        self.receiver.ok(self.sync).prints("received 1 ");
        started.elapsed()
    }
}

fn one_event_through(remote: &str, sync: &'static str) {
    let short = Pair::new(10, sync);
    let long = Pair::new(100_000, sync);
    let short_name = format!("one event through {remote} at 10 events");
    let long_name = format!("one event through {remote} at 100,000 events");

    let mut timings = Timings::default();
    for _ in 0..31 {
        timings.note(&short_name, short.time_one_event());
        timings.note(&long_name, long.time_one_event());
    }
    timings.compare(&long_name, &short_name, 1.5);
}

fn resume_among_chains() {
    const MANY: &str = "`resume` with 1,000 chains";
    const FEW: &str = "4 chains";

    let many = among(1000);
    let few = among(4);

    let mut timings = Timings::default();
    for _ in 0..ROUNDS {
        timings.round([(MANY, many.command("resume")), (FEW, few.command("resume"))]);
    }
    timings.compare(MANY, FEW, 1.5);
}

pub fn run() {
    one_event_through("git", "sync");
    one_event_through("a folder", "sync --dir ../drive");
    resume_among_chains();
}
