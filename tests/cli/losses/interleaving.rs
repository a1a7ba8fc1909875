//! Writers, readers, syncs, redactions, repairs and imports take turns in a seeded order, and the
//! lock is withheld from them where they ask for it. No acknowledged event may be lost.

use std::collections::BTreeSet;
use std::fs::{File, OpenOptions};
use std::io::Write;

use super::stepped::Stepped;
use super::{events_holding, files_holding, foreign_lines, hashes_in, impatient};
use crate::support::dice::{Dice, soak};
use crate::support::{JSONL, Project, Run};

const COMMANDS_A_STORY: usize = 45;
const RUNNING_AT_ONCE: usize = 4;
const LINES_A_FILE: usize = 5;
const EXIT_IO: i32 = 4;
const EXIT_DAMAGED: i32 = 3;

/// What a command promises if it succeeds.
#[derive(Debug)]
enum Job {
    /// Its receipt names an event.
    Write,
    /// The lines with this label are recorded.
    Import(String),
    /// This text is in no file.
    Redact(String),
    /// It finds no damage but what the story has done.
    Verify,
    Nothing,
}

struct Running {
    process: Stepped,
    arguments: String,
    job: Job,
}

struct Story {
    seed: usize,
    dice: Dice,
    project: Project,
    sync: String,
    running: Vec<Running>,
    started: usize,

    acknowledged: BTreeSet<String>,
    labels: Vec<String>,
    secrets_to_redact: Vec<String>,
    redacted: Vec<String>,
    has_damaged_the_log: bool,
    withheld: usize,
}

impl Story {
    fn new(seed: usize) -> Self {
        let project = impatient(&Project::with_git()).with_env("HANDOFF_TEST_BATCH", 2);
        let remote = project.at("../remote").root;
        project.put(JSONL, "");

        let mut secrets_to_redact = Vec::new();
        for number in 0..6 {
            let secret = format!("hush-{number}-hush");
            project.ok(&format!("remember '{secret} {}'", "padding ".repeat(100)));
            secrets_to_redact.push(secret);
        }

        Self {
            seed,
            dice: Dice::new(("interleaving", seed)),
            sync: format!("sync --dir {} --yes", remote.display()),
            running: Vec::new(),
            started: 0,
            acknowledged: hashes_in(&project),
            project,
            labels: Vec::new(),
            secrets_to_redact,
            redacted: Vec::new(),
            has_damaged_the_log: false,
            withheld: 0,
        }
    }

    fn play(&mut self) {
        while self.started < COMMANDS_A_STORY || !self.running.is_empty() {
            let has_room = self.running.len() < RUNNING_AT_ONCE && self.started < COMMANDS_A_STORY;
            if has_room && (self.running.is_empty() || self.dice.below(5) == 0) {
                self.start_one();
            } else {
                self.advance_one();
            }
        }
    }

    fn start_one(&mut self) {
        self.started += 1;
        let (arguments, job) = self.choose_command();

        // Only one process moves at a time, which is what makes a seed repeatable.
        let mut process = Stepped::start(&self.project, &arguments);
        process.pause();
        self.running.push(Running {
            process,
            arguments,
            job,
        });
    }

    fn choose_command(&mut self) -> (String, Job) {
        let label = format!("label{}", self.started);
        let write = format!("--json write --feature {label} --task {label}");

        match self.dice.below(14) {
            0 | 1 => (write, Job::Write),
            2 => {
                self.append_to(JSONL, &foreign_lines(&label, LINES_A_FILE));
                self.labels.push(label);
                (write, Job::Write)
            }
            3 | 4 => (format!("--json remember {label}"), Job::Write),
            5 => {
                let file = format!("../{label}.jsonl");
                self.project.put(&file, foreign_lines(&label, LINES_A_FILE));
                (format!("import {file}"), Job::Import(label))
            }
            6..=8 => (self.sync.clone(), Job::Nothing),
            9 => match self.secrets_to_redact.pop() {
                Some(secret) => (
                    format!("redact --text {secret} --reason r"),
                    Job::Redact(secret),
                ),
                None => ("status".to_owned(), Job::Nothing),
            },
            10 => {
                self.add_a_line_of_junk();
                ("repair".to_owned(), Job::Nothing)
            }
            11 => ("verify".to_owned(), Job::Verify),
            12 => ("log --grep label".to_owned(), Job::Nothing),
            _ => ("status".to_owned(), Job::Nothing),
        }
    }

    fn append_to(&self, path: &str, text: &str) {
        let opened = OpenOptions::new()
            .append(true)
            .open(self.project.path(path));
        opened.unwrap().write_all(text.as_bytes()).unwrap();
    }

    /// Gives a repair something to rewrite. Nothing appends to a log whose lock is held.
    fn add_a_line_of_junk(&mut self) {
        if let Some(_lock) = self.try_lock() {
            let log = self.project.files(".handoff/log").into_keys();
            let chain = log.rev().find(|name| name.ends_with(".jsonl")).unwrap();
            self.append_to(&chain, &format!("{}\n", "junk ".repeat(200)));
            self.has_damaged_the_log = true;
        }
    }

    fn try_lock(&self) -> Option<File> {
        let lock = File::open(self.project.path(".handoff/log/lock")).unwrap();
        lock.try_lock().ok()?;
        Some(lock)
    }

    fn advance_one(&mut self) {
        let chosen = self.dice.below(self.running.len());
        let Some(point) = self.running[chosen].process.pause() else {
            let ended = self.running.remove(chosen);
            let run = ended.process.finish();
            self.judge(&ended.arguments, ended.job, &run);
            return;
        };

        let mut lock = None;
        if point == "before the lock" && self.dice.below(8) == 0 {
            lock = self.try_lock();
            self.withheld += 1;
        }
        let process = &mut self.running[chosen].process;
        process.step();
        process.pause();
        drop(lock);
    }

    fn judge(&mut self, arguments: &str, job: Job, run: &Run) {
        let is_lock_timeout = run.code == EXIT_IO && run.err.contains("for the lock");
        let has_found_junk =
            matches!(job, Job::Verify) && run.code == EXIT_DAMAGED && self.has_damaged_the_log;
        if is_lock_timeout || has_found_junk {
            return;
        }
        assert_eq!(run.code, 0, "seed {}: {arguments}: {run:?}", self.seed);

        match job {
            Job::Write => {
                let hash = run.json()["hash"].as_str().unwrap().to_owned();
                self.acknowledged.insert(hash);
            }
            Job::Import(label) => self.labels.push(label),
            Job::Redact(secret) => self.redacted.push(secret),
            Job::Verify | Job::Nothing => {}
        }
    }

    fn check_nothing_is_lost(&self) {
        let project = &self.project;
        let seed = self.seed;
        project.ok("repair");
        project.ok("write --feature last --task Last");
        project.ok(&self.sync);
        project.ok("verify");

        let here = hashes_in(project);
        let lost: Vec<_> = self.acknowledged.difference(&here).collect();
        assert!(lost.is_empty(), "seed {seed}: {lost:?}");

        let clone = project.at("../clone");
        clone.ok(&format!("{} --pull", self.sync));
        assert_eq!(hashes_in(&clone), here, "seed {seed}");

        let log = project.ok("log --json").out;
        for label in &self.labels {
            for number in 0..LINES_A_FILE {
                let line = format!("{label}-{number}-end");
                assert_eq!(events_holding(&log, &line), 1, "seed {seed}: {line}");
            }
        }
        for secret in &self.redacted {
            assert_eq!(files_holding(project, secret), [""; 0], "seed {seed}");
        }
    }
}

#[test]
fn every_acknowledged_event_is_here_and_at_the_remote() {
    let mut withheld = 0;
    let mut redacted = 0;

    for seed in 0..6 * soak() {
        let mut story = Story::new(seed);
        story.play();
        story.check_nothing_is_lost();

        assert!(story.acknowledged.len() > 8, "seed {seed} wrote too little");
        withheld += story.withheld;
        redacted += story.redacted.len();
    }
    assert!(withheld > 10, "the lock was withheld {withheld} times");
    assert!(redacted > 2, "{redacted} redactions succeeded");
}
