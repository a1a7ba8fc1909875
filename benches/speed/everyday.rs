//! The commands and hooks that agents run all day, on a short ledger and on long ones.

use serde_json::json;

use crate::ledgers::{MANY_FEATURES, ONE_FEATURE, cached};
use crate::support::Project;
use crate::timing::{GIT, Job, ROUNDS, Timings, at_most, compare_jobs};

pub const WRITE: &str = "write --feature f0 --task 'Retry failed webhooks' \
    --accomplished 'Added the queue' --next-steps 'Call schedule()' 'Cap the delay' \
    --key-files 'README.md — start here' src/queue.rs";
const INSERT: &str = "one durable `sqlite3` insert";
const UNMASKED: &str = "the same with masking off";

struct Measure {
    name: &'static str,
    baseline: &'static str,
    /// How many times the baseline's time it may take.
    target: f64,
    job: fn(&Subject) -> Job,
}

const MEASURES: [Measure; 7] = [
    Measure {
        name: "`write`",
        baseline: INSERT,
        target: 1.0,
        job: |subject| subject.command(WRITE),
    },
    Measure {
        name: "`add-output`",
        baseline: INSERT,
        target: 1.0,
        job: |subject| {
            subject.command(r#"index add-output f0 StoryMapper README.md '{"slice": "pay"}'"#)
        },
    },
    Measure {
        name: "`resume` beside a session at work",
        baseline: GIT,
        target: 2.0,
        job: |subject| subject.command("resume"),
    },
    Measure {
        name: "`get-context`",
        baseline: GIT,
        target: 2.0,
        job: |subject| subject.command("index get-context f0 StoryMapper"),
    },
    Measure {
        name: "`dispatch allows`",
        baseline: GIT,
        target: 1.5,
        job: |subject| {
            let id = &subject.dispatch;
            subject.command(&format!("dispatch allows {id} --write src/main.rs"))
        },
    },
    Measure {
        name: "a tool-call hook",
        baseline: GIT,
        target: 1.4,
        job: |subject| subject.hook("PreToolUse", "busy"),
    },
    Measure {
        name: "an idle Stop hook",
        baseline: GIT,
        target: 1.4,
        job: |subject| subject.hook("Stop", "idle"),
    },
];

/// A ledger to measure on, in which the session `busy` has claimed a dispatch, so that the guard
/// has rules to apply.
struct Subject {
    project: Project,
    dispatch: String,
    /// What tells its timings from those of the other ledgers.
    suffix: &'static str,
}

impl Subject {
    fn new(project: Project, suffix: &'static str) -> Self {
        let created = project.json(
            "dispatch new --feature f0 --agent coder --task Work --success-criteria Tests \
             --must-read README.md --must-not-touch src/lib/",
        );
        let dispatch = created["id"].as_str().unwrap().to_owned();
        project.ok(&format!("dispatch claim {dispatch} --session-id busy"));

        Self {
            project,
            dispatch,
            suffix,
        }
    }

    fn name_of(&self, measure: &Measure) -> String {
        format!("{}{}", measure.name, self.suffix)
    }

    fn command(&self, arguments: &str) -> Job {
        self.project.command(arguments).into()
    }

    fn hook(&self, event: &str, session: &str) -> Job {
        let payload = json!({
            "hook_event_name": event,
            "session_id": session,
            "cwd": self.project.root,
            "tool_name": "Write",
            "tool_input": {"file_path": "src/main.rs", "content": "fn main() {}"},
        });
        let file = format!("../{event}.json");
        self.project.put(&file, payload.to_string());

        Job {
            command: self.project.command("hook claude"),
            stdin: Some(self.project.path(&file)),
        }
    }
}

fn time_rounds(long: &[Subject]) -> Timings {
    let database = Project::new();
    let sqlite = |sql: &str| Job::of(&database, "sqlite3", &["baseline.db", sql]);
    sqlite("PRAGMA journal_mode = WAL; CREATE TABLE notes(text)").time();
    let insert = "PRAGMA synchronous = FULL; INSERT INTO notes VALUES ('Added the queue')";

    let mut timings = Timings::default();
    for _ in 0..ROUNDS {
        // The short ledgers are made anew, or they would not stay short.
        let short = Subject::new(cached(10, 1), "");
        let unmasked = cached(10, 1);
        unmasked.put(".handoff/config.toml", "secrets.enabled = false");

        let mut round = vec![
            (INSERT.to_owned(), sqlite(insert)),
            (
                GIT.to_owned(),
                Job::of(&short.project, "git", &["rev-parse", "HEAD"]),
            ),
            (UNMASKED.to_owned(), unmasked.command(WRITE).into()),
        ];
        for subject in long.iter().chain([&short]) {
            for measure in &MEASURES {
                round.push((subject.name_of(measure), (measure.job)(subject)));
            }
        }
        timings.round(round);
    }
    timings
}

/// With no session at work, git need not be asked what that has changed.
pub fn resume_alone() {
    let project = cached(10, 1);
    project.ok(WRITE);

    compare_jobs(
        ("`resume`", &|| project.command("resume").into()),
        (GIT, &|| Job::of(&project, "git", &["rev-parse", "HEAD"])),
        2.0,
    );
}

pub fn run() {
    let long = [
        Subject::new(ONE_FEATURE.clone(), " in one feature"),
        Subject::new(MANY_FEATURES.clone(), " in 50,000"),
    ];
    let timings = time_rounds(&long);

    for measure in &MEASURES {
        timings.compare(measure.name, measure.baseline, measure.target);
    }
    timings.compare("`write`", UNMASKED, 1.05);

    let mut worst_tail: f64 = 0.0;
    let mut worst_memory: f64 = 0.0;
    for measure in &MEASURES {
        let mut worst_ratio: f64 = 0.0;
        for subject in &long {
            let name = subject.name_of(measure);
            let usage = (measure.job)(subject).usage(&subject.project);

            worst_ratio = worst_ratio.max(timings.ratio(&name, measure.name));
            worst_tail = worst_tail.max(timings.tail(&name));
            worst_memory = worst_memory.max(usage.megabytes);
        }

        let row = format!("{} at 1,000,000 events, against 10", measure.name);
        at_most(&row, worst_ratio, 1.25, "×");
    }

    at_most(
        "the worst of those: its p99, against its median",
        worst_tail,
        6.0,
        "×",
    );
    at_most("the worst of those: its memory", worst_memory, 20.0, " MB");
}
