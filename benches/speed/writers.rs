//! Many writers at once, against one.

use std::time::{Duration, Instant};

use crate::everyday::WRITE;
use crate::ledgers::cached;
use crate::timing::{Job, Timings};

const WRITES: usize = 320;

/// How long this many writers take over the writes, when they share them evenly.
fn time_writers(writers: usize) -> Duration {
    let project = cached(10, 1);

    let started = Instant::now();
    std::thread::scope(|scope| {
        for _ in 0..writers {
            scope.spawn(|| {
                for _ in 0..WRITES / writers {
                    Job::from(project.command(WRITE)).time();
                }
            });
        }
    });
    started.elapsed()
}

pub fn run() {
    const MANY: &str = "320 writes by 32 writers, none refused";
    const ONE: &str = "one writer";

    let mut timings = Timings::default();
    for _ in 0..5 {
        timings.note(MANY, time_writers(32));
        timings.note(ONE, time_writers(1));
    }
    timings.compare(MANY, ONE, 1.0);
}
