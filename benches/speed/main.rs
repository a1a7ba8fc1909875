//! Times the release binary against baselines in the same run. `docs/performance.md` has the method.
//!
//! `cargo bench` runs every suite, and `cargo bench -- NAME…` those that are named.

mod bulk;
mod drift;
mod everyday;
mod ledgers;
mod queries;
mod rival;
#[path = "../../tests/cli/support/mod.rs"]
#[allow(dead_code)]
mod support;
mod sync;
mod timing;
mod writers;

const SUITES: [(&str, fn()); 8] = [
    ("everyday", everyday::run),
    ("queries", queries::run),
    ("writers", writers::run),
    ("rival", rival::run),
    ("drift", drift::run),
    ("sync", sync::run),
    ("rebuild", bulk::rebuild_and_verify),
    ("import", bulk::import),
];

fn main() {
    // Also removes the ledgers that statics hold, which are never dropped.
    let scratch = tempfile::tempdir().unwrap();
    tempfile::env::override_temp_dir(scratch.path()).unwrap();
    let wanted: Vec<_> = std::env::args()
        .skip(1)
        .filter(|argument| !argument.starts_with('-'))
        .collect();
    println!("| Measure | Result | Target |\n|---|---|---|");
    SUITES
        .iter()
        .filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|one| one == name))
        .for_each(|(_, run)| run());
}
