//! A filtered `log` and `why`, once the search index is filled.

use crate::ledgers::{MANY_FEATURES, cached};
use crate::timing::compare_sizes;

pub fn run() {
    const SHORT: &str = "the same at 1,000";

    let long = &*MANY_FEATURES;
    let short = cached(1000, 50);

    for query in [
        "log -n 20 --grep plan",
        "log -n 20 --role ArchitectureAnalyzer --path out",
        "why out/7/2.json",
    ] {
        // These runs also fill the search index.
        assert!(!long.ok(query).out.is_empty());
        assert!(!short.ok(query).out.is_empty());

        let name = format!("`{query}` at 1,000,000 events");
        compare_sizes(query, (&name, long), (SHORT, &short));
    }
}
