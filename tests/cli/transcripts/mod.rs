//! Stories that show the whole output of every command, kept as snapshots in `snapshots/`.
//!
//! A refactoring must leave them as they are. After a change that is meant to alter the output,
//! run `INSTA_UPDATE=always cargo test --test cli transcripts::`, and read the diff.
//!
//! They need the fixed clock and randomness that only a build with debug assertions offers.

mod agents;
mod dispatch;
mod handoffs;
mod hooks;
mod import;
mod integrity;
mod mcp;
mod recorder;
mod setup;
mod sync;
mod views;
mod workflow;

use std::fs;
use std::path::Path;

use crate::support::help::{help_pages, subcommands_in};

/// The command lines in all snapshots that ended with exit code 0.
fn successful_commands() -> Vec<String> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/transcripts/snapshots");

    let mut commands = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.extension() != Some("snap".as_ref()) {
            continue;
        }

        for step in fs::read_to_string(path).unwrap().split("\n$ ") {
            if !step.contains("\n[exit ") {
                commands.extend(step.lines().next().map(str::to_owned));
            }
        }
    }
    commands
}

#[test]
fn every_command_succeeds_in_some_transcript() {
    let shown = successful_commands();

    let mut missing = Vec::new();
    for page in help_pages() {
        let is_group = !subcommands_in(&page.text).is_empty();
        let start = format!("handoff {} ", page.command);
        let is_shown = shown
            .iter()
            .any(|line| format!("{line} ").starts_with(&start));
        if !is_group && !is_shown {
            missing.push(page.command);
        }
    }

    assert!(missing.is_empty(), "no transcript shows {missing:?}");
}
