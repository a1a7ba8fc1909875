//! Many writers at once, against one.

use crate::everyday::WRITE;
use crate::ledgers::cached;
use crate::timing::{Job, Timings};

const WRITES: usize = 320;

pub fn run() {
    let (names, mut timings) = (
        ["320 writes by 32 writers, none refused", "one writer"],
        Timings::default(),
    );
    for (name, writers) in (0..5).flat_map(|_| names.into_iter().zip([32, 1])) {
        let (project, started) = (&cached(10, 1), std::time::Instant::now());
        let write =
            || (0..WRITES / writers).for_each(|_| _ = Job::from(project.command(WRITE)).time());
        std::thread::scope(|scope| (0..writers).for_each(|_| _ = scope.spawn(write)));
        timings.note(name, started.elapsed());
    }
    timings.compare(names[0], names[1], 1.0);
}
