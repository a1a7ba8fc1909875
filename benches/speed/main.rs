//! Times the release binary against baselines in the same run. `docs/performance.md` has the method.
//!
//! `cargo bench` runs every suite, and `cargo bench -- NAME` those whose name holds NAME.

mod drift;
mod guard;
mod handoffs;
mod index;
#[path = "../../tests/cli/support/mod.rs"]
#[allow(dead_code)]
mod support;
mod sync;
mod timing;

fn main() {
    let suites: [(&str, fn()); 5] = [
        ("guard", guard::run),
        ("drift", drift::run),
        ("handoffs", handoffs::run),
        ("index", index::run),
        ("sync", sync::run),
    ];
    let wanted = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    println!("| Measure | Time | Baseline | Ratio | Target |\n|---|---|---|---|---|");
    suites.iter().filter(|(name, _)| name.contains(&wanted)).for_each(|(_, run)| run());
}
