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

/// A process to time.
pub struct Job {
    pub command: Command,
    /// The file that it reads as its input.
    pub stdin: Option<PathBuf>,
}

pub struct Usage {
    pub time: Duration,
    /// The time on all cores, in the program and in the kernel.
    pub processor_seconds: f64,
    /// The peak of resident memory.
    pub megabytes: f64,
}

impl From<Command> for Job {
    fn from(command: Command) -> Self {
        Self {
            command,
            stdin: None,
        }
    }
}

impl Job {
    pub fn of(project: &Project, program: &str, arguments: &[&str]) -> Self {
        // The program is found beforehand, since searching a child's own PATH slows its start.
        let path = std::env::var_os("PATH").unwrap_or_default();
        let found = std::env::split_paths(&path)
            .map(|dir| dir.join(program))
            .find(|path| path.is_file())
            .unwrap_or_else(|| panic!("{program} is not installed"));

        let mut command = project.program(found);
        command.args(arguments);
        command.into()
    }

    pub fn time(&mut self) -> Duration {
        let stdin = match &self.stdin {
            Some(path) => File::open(path).unwrap().into(),
            None => Stdio::null(),
        };

        let started = Instant::now();
        let status = self
            .command
            .stdin(stdin)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .status();
        let elapsed = started.elapsed();

        assert!(
            status.is_ok_and(|status| status.success()),
            "this failed: {:?}",
            self.command
        );
        elapsed
    }

    /// Runs it under GNU time, which measures its memory.
    pub fn usage(self, project: &Project) -> Usage {
        let mut job = Self::of(project, "time", &["-f", "%M %U %S", "-o", "../usage"]);
        job.command
            .arg(self.command.get_program())
            .args(self.command.get_args());
        job.stdin = self.stdin;

        let time = job.time();
        let printed = project.read("../usage");
        let figures: Vec<f64> = printed
            .split_whitespace()
            .map(|it| it.parse().unwrap())
            .collect();
        let [kibibytes, user, system] = figures[..] else {
            panic!("GNU time printed {printed}");
        };

        Usage {
            time,
            processor_seconds: user + system,
            megabytes: kibibytes * 1024.0 / 1e6,
        }
    }
}

/// For each command, its times in each round, in milliseconds.
#[derive(Default)]
pub struct Timings(HashMap<String, Vec<Vec<f64>>>);

impl Timings {
    /// Runs the commands in turn, so that a slow moment falls on all alike.
    pub fn round(&mut self, jobs: impl IntoIterator<Item = (impl ToString, impl Into<Job>)>) {
        let mut jobs: Vec<(String, Job)> = jobs
            .into_iter()
            .map(|(name, job)| (name.to_string(), job.into()))
            .collect();

        let mut times = vec![Vec::new(); jobs.len()];
        for _ in 0..BATCH {
            for (index, (_, job)) in jobs.iter_mut().enumerate() {
                times[index].push(job.time().as_secs_f64() * 1000.0);
            }
        }

        for ((name, _), times) in jobs.into_iter().zip(times) {
            self.0.entry(name).or_default().push(times);
        }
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
        let ours = quantile(self.means(measured), 0.5);
        let theirs = quantile(self.means(baseline), 0.5);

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

/// Reports a query on a long ledger against the same on a short one, each after its name. It may
/// take twice as long.
pub fn compare_sizes(query: &str, long: (&str, &Project), short: (&str, &Project)) {
    compare_jobs(
        (long.0, &|| long.1.command(query).into()),
        (short.0, &|| short.1.command(query).into()),
        2.0,
    );
}

/// A name, and what makes the job.
type Named<'a> = (&'a str, &'a dyn Fn() -> Job);

pub fn compare_jobs(measured: Named, baseline: Named, target: f64) {
    let mut timings = Timings::default();
    for _ in 0..ROUNDS {
        timings.round([measured, baseline].map(|(name, job)| (name, job())));
    }
    timings.compare(measured.0, baseline.0, target);
}

/// A count below a million, as the table shows it.
pub fn with_commas(count: usize) -> String {
    if count < 1000 {
        return count.to_string();
    }
    format!("{},{:03}", count / 1000, count % 1000)
}
