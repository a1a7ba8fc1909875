//! A filtered `log` and `why`, once the search index is filled.

use crate::ledgers::{MANY_FEATURES, cached};
use crate::timing::{ROUNDS, Timings};

pub fn run() {
    let sizes = [
        ("1,000,000 events", &*MANY_FEATURES),
        ("1,000", &cached(1000, 50)),
    ];
    let queries = [
        "log -n 20 --grep plan",
        "log -n 20 --role ArchitectureAnalyzer --path out",
        "why out/7/2.json",
    ];
    for query in queries {
        sizes
            .iter()
            .for_each(|(_, project)| assert!(!project.ok(query).out.is_empty()));
        let names = [
            format!("`{query}` at {}", sizes[0].0),
            format!("the same at {}", sizes[1].0),
        ];
        let mut timings = Timings::default();
        (0..ROUNDS).for_each(|_| {
            timings.round(
                names
                    .iter()
                    .zip(sizes.map(|(_, project)| project.command(query))),
            )
        });
        timings.compare(&names[0], &names[1], 2.0);
    }
}
