//! Runs commands in turn, and compares their times.

use std::collections::HashMap;
use std::fs::File;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use crate::support::Project;

pub const ROUNDS: usize = 15;
/// Long enough to take in one update of the cache.
const BATCH: usize = 16;

pub const GIT: &str = "`git rev-parse HEAD`";

/// A process to time, and the file that is its stdin.
pub struct Job(pub Command, pub Option<PathBuf>);

impl From<Command> for Job {
    fn from(command: Command) -> Self {
        Self(command, None)
    }
}

impl Job {
    pub fn of(project: &Project, program: &str, arguments: &[&str]) -> Self {
        // Found beforehand, since searching a child's own PATH makes it slower to start.
        let path = std::env::var_os("PATH").unwrap_or_default();
        let found = std::env::split_paths(&path)
            .map(|dir| dir.join(program))
            .find(|path| path.is_file());
        let mut command =
            project.program(found.unwrap_or_else(|| panic!("{program} is not installed")));
        command.args(arguments);
        command.into()
    }

    pub fn time(&mut self) -> Duration {
        let stdin = self
            .1
            .as_ref()
            .map_or_else(Stdio::null, |path| File::open(path).unwrap().into());
        let started = Instant::now();
        let status = self
            .0
            .stdin(stdin)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .status();
        assert!(
            status.is_ok_and(|status| status.success()),
            "this failed: {:?}",
            self.0
        );
        started.elapsed()
    }

    /// Runs it under GNU time, and gives its peak resident memory in MB as well.
    pub fn time_and_memory(self, project: &Project) -> (Duration, f64) {
        let mut job = Self(
            Self::of(project, "time", &["-f", "%M", "-o", "../memory"]).0,
            self.1,
        );
        job.0.arg(self.0.get_program()).args(self.0.get_args());
        (
            job.time(),
            project.read("../memory").trim().parse::<f64>().unwrap() * 1024.0 / 1e6,
        )
    }
}

/// For each command, its times in each round, in milliseconds.
#[derive(Default)]
pub struct Timings(HashMap<String, Vec<Vec<f64>>>);

impl Timings {
    /// Runs the commands in turn, so that a slow moment falls on all alike.
    pub fn round(&mut self, jobs: impl IntoIterator<Item = (impl ToString, impl Into<Job>)>) {
        let mut jobs: Vec<_> = jobs
            .into_iter()
            .map(|(name, job)| (name.to_string(), job.into(), Vec::new()))
            .collect();
        for _ in 0..BATCH {
            jobs.iter_mut()
                .for_each(|(_, job, times)| times.push(job.time().as_secs_f64() * 1000.0));
        }
        jobs.into_iter()
            .for_each(|(name, _, times)| self.0.entry(name).or_default().push(times));
    }

    /// Adds a round that was timed by the caller.
    pub fn note(&mut self, name: &str, time: Duration) {
        self.0
            .entry(name.to_owned())
            .or_default()
            .push(vec![time.as_secs_f64() * 1000.0]);
    }

    fn means(&self, name: &str) -> Vec<f64> {
        self.0[name]
            .iter()
            .map(|times| times.iter().sum::<f64>() / times.len() as f64)
            .collect()
    }

    pub fn ratio(&self, measured: &str, baseline: &str) -> f64 {
        let ratios = self
            .means(measured)
            .into_iter()
            .zip(self.means(baseline))
            .map(|(ours, theirs)| ours / theirs);
        quantile(ratios.collect(), 0.5)
    }

    pub fn compare(&self, measured: &str, baseline: &str, target: f64) {
        let [ours, theirs] = [measured, baseline].map(|name| quantile(self.means(name), 0.5));
        let measure = format!("{measured} ({ours:.1} ms), against {baseline} ({theirs:.1} ms)");
        at_most(&measure, self.ratio(measured, baseline), target, "×");
    }

    /// The 99th percentile over the median.
    pub fn tail(&self, name: &str) -> f64 {
        quantile(self.0[name].concat(), 0.99) / quantile(self.0[name].concat(), 0.5)
    }
}

static MISSED_TARGETS: AtomicUsize = AtomicUsize::new(0);

/// How many of the rows printed so far missed their target.
pub fn missed_targets() -> usize {
    MISSED_TARGETS.load(Ordering::Relaxed)
}

fn row(measure: &str, result: String, target: String, is_met: bool) {
    if is_met {
        println!("| {measure} | {result} | {target} |");
    } else {
        println!("| {measure} | {result} | {target}, **missed** |");
        MISSED_TARGETS.fetch_add(1, Ordering::Relaxed);
    }
}

pub fn at_most(measure: &str, result: f64, target: f64, unit: &str) {
    let digits = if unit == "×" { 2 } else { 0 };
    row(
        measure,
        format!("{result:.digits$}{unit}"),
        format!("≤ {target}{unit}"),
        result <= target,
    );
}

pub fn rate_at_least(measure: &str, result: f64, target: f64) {
    row(
        measure,
        format!("{result:.0}/s"),
        format!("≥ {target:.0}/s"),
        result >= target,
    );
}

fn quantile(mut values: Vec<f64>, share: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() as f64 * share) as usize]
}
