//! Runs commands in turn, and compares their times.

use std::collections::HashMap;
use std::process::{Command, Stdio};
use std::time::Instant;

pub const ROUNDS: usize = 15;
/// Long enough to take in one update of the cache.
const BATCH: usize = 16;

pub const GIT: &str = "`git rev-parse HEAD`";

pub fn rev_parse(project: &crate::support::Project) -> Command {
    let mut git = project.program("git");
    git.args(["rev-parse", "HEAD"]);
    git
}

/// For each command, its mean time in each round, in milliseconds.
#[derive(Default)]
pub struct Timings(HashMap<String, Vec<f64>>);

impl Timings {
    /// Runs the commands in turn, so that a slow moment falls on all alike.
    pub fn round(&mut self, commands: impl IntoIterator<Item = (impl ToString, Command)>) {
        let mut commands: Vec<_> =
            commands.into_iter().map(|(name, command)| (name.to_string(), command, 0.0)).collect();
        for _ in 0..BATCH {
            for (name, command, total) in &mut commands {
                let started = Instant::now();
                let status = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status();
                *total += started.elapsed().as_secs_f64() * 1000.0;
                assert!(status.is_ok_and(|status| status.success()), "{name} failed or is not installed: {command:?}");
            }
        }
        commands.into_iter().for_each(|(name, _, total)| self.0.entry(name).or_default().push(total / BATCH as f64));
    }

    /// Adds a round that was timed by the caller.
    pub fn note(&mut self, name: &str, time: std::time::Duration) {
        self.0.entry(name.to_owned()).or_default().push(time.as_secs_f64() * 1000.0);
    }

    pub fn compare(&self, measured: &str, baseline: &str, target: f64) {
        let (ours, theirs) = (&self.0[measured], &self.0[baseline]);
        let ratio = median(ours.iter().zip(theirs).map(|(ours, theirs)| ours / theirs).collect());
        let verdict = if ratio <= target { "" } else { " **missed**" };
        let (ours, theirs) = (median(ours.clone()), median(theirs.clone()));
        println!("| {measured}, against {baseline} | {ours:.1} ms | {theirs:.1} ms | {ratio:.2} | {target}{verdict} |");
    }
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
