//! Times the release binary against baselines in the same run, by the method that
//! `docs/reference/performance.md` gives.
//!
//! `cargo bench` runs every suite, and `cargo bench -- NAME…` those that are named.
//! With `--enforce` after the `--`, it exits 1 if a target is missed.

mod bulk;
mod drift;
mod everyday;
mod histories;
mod ledgers;
mod queries;
mod ready;
mod redactions;
mod rival;
mod sessions;
#[path = "../../tests/cli/support/mod.rs"]
#[allow(dead_code)]
mod support;
mod sync;
mod timing;
mod writers;

use std::process::ExitCode;

const SUITES: [(&str, fn()); 17] = [
    ("everyday", everyday::run),
    ("resume", everyday::resume_alone),
    ("queries", queries::run),
    ("ready", ready::run),
    ("recovery", sessions::checks_and_recovery),
    ("starts", sessions::starts),
    ("late", histories::late_event),
    ("past", histories::recent_past),
    ("touched", histories::touched_views),
    ("redactions", redactions::run),
    ("disorder", histories::awkward_rebuilds),
    ("writers", writers::run),
    ("rival", rival::run),
    ("drift", drift::run),
    ("sync", sync::run),
    ("rebuild", bulk::rebuild_and_verify),
    ("import", bulk::import),
];

fn main() -> ExitCode {
    let mut enforce = false;
    let mut wanted = Vec::new();
    for argument in std::env::args().skip(1) {
        match argument.as_str() {
            "--enforce" => enforce = true,
            // Cargo adds this.
            "--bench" => {}
            name if SUITES.iter().any(|(suite, _)| *suite == name) => wanted.push(argument),
            // Otherwise a misspelling would measure nothing, and pass.
            _ => {
                eprintln!("`{argument}` is neither --enforce nor the name of a suite");
                return ExitCode::from(2);
            }
        }
    }

    // This also removes the ledgers that statics hold, which are never dropped.
    let scratch = tempfile::tempdir().unwrap();
    tempfile::env::override_temp_dir(scratch.path()).unwrap();

    println!("| Measure | Result | Target |\n|---|---|---|");
    for (name, run) in SUITES {
        if wanted.is_empty() || wanted.iter().any(|suite| suite == name) {
            run();
        }
    }

    let missed = timing::missed_targets();
    if enforce && missed > 0 {
        eprintln!("targets missed: {missed}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
