//! The commands and hooks that agents run all day, on a short ledger and on long ones.

use serde_json::json;

use crate::ledgers::{MANY_FEATURES, ONE_FEATURE, cached};
use crate::support::Project;
use crate::timing::{GIT, Job, ROUNDS, Timings, at_most};

pub const WRITE: &str = "write --feature f0 --task 'Retry failed webhooks' --accomplished 'Added the queue' \
    --next-steps 'Call schedule()' 'Cap the delay' --key-files 'README.md — start here' src/queue.rs";
const INSERT: &str = "one durable `sqlite3` insert";
const MEASURES: [(&str, &str, f64); 7] = [
    ("`write`", INSERT, 1.0),
    ("`add-output`", INSERT, 1.0),
    ("`resume`", GIT, 2.0),
    ("`get-context`", GIT, 2.0),
    ("`dispatch allows`", GIT, 1.5),
    ("a tool-call hook", GIT, 1.5),
    ("an idle Stop hook", GIT, 1.5),
];

/// Claims a dispatch, so that the guard has rules to apply, and gives its id.
fn guarded(project: &Project) -> String {
    let manifest = "--agent coder --task Work --success-criteria Tests --must-read README.md --must-not-touch src/lib/";
    let id = project.json(&format!("dispatch new --feature f0 {manifest}"))["id"]
        .as_str()
        .unwrap()
        .to_owned();
    project.ok(&format!("dispatch claim {id} --session-id busy"));
    id
}

/// In the order of [`MEASURES`].
fn jobs(project: &Project, dispatch: &str) -> [Job; 7] {
    let hook = |event: &str, session: &str| {
        let payload = json!({"hook_event_name": event, "session_id": session, "cwd": project.root,
            "tool_name": "Write", "tool_input": {"file_path": "src/main.rs", "content": "fn main() {}"}});
        let file = format!("../{event}.json");
        Job(
            project.command("hook claude"),
            Some(project.put(&file, payload.to_string()).path(&file)),
        )
    };
    [
        project.command(WRITE).into(),
        project
            .command(r#"index add-output f0 StoryMapper README.md '{"slice": "pay"}'"#)
            .into(),
        project.command("resume").into(),
        project.command("index get-context f0 StoryMapper").into(),
        project
            .command(&format!("dispatch allows {dispatch} --write src/main.rs"))
            .into(),
        hook("PreToolUse", "busy"),
        hook("Stop", "idle"),
    ]
}

pub fn run() {
    let long = [
        (" in one feature", &*ONE_FEATURE),
        (" in 50,000", &*MANY_FEATURES),
    ];
    let long = long.map(|(size, project)| (size, project, guarded(project)));
    let (database, mut timings) = (Project::new(), Timings::default());
    let sqlite = |sql: &str| Job::of(&database, "sqlite3", &["baseline.db", sql]);
    sqlite("PRAGMA journal_mode = WAL; CREATE TABLE notes(text)").time();
    for _ in 0..ROUNDS {
        let (short, unmasked) = (cached(10, 1), cached(10, 1));
        unmasked.put(".handoff/config.toml", "secrets.enabled = false");
        let mut round = vec![
            (
                INSERT.to_owned(),
                sqlite("PRAGMA synchronous = FULL; INSERT INTO notes VALUES ('Added the queue')"),
            ),
            (
                GIT.to_owned(),
                Job::of(&short, "git", &["rev-parse", "HEAD"]),
            ),
            (
                "the same with masking off".to_owned(),
                unmasked.command(WRITE).into(),
            ),
        ];
        for (size, project, dispatch) in long.iter().chain([&("", &short, guarded(&short))]) {
            round.extend(
                MEASURES
                    .iter()
                    .map(|(name, ..)| format!("{name}{size}"))
                    .zip(jobs(project, dispatch)),
            );
        }
        timings.round(round);
    }
    MEASURES
        .iter()
        .for_each(|(name, baseline, target)| timings.compare(name, baseline, *target));
    timings.compare("`write`", "the same with masking off", 1.05);
    let names = || {
        MEASURES.iter().flat_map(|(name, ..)| {
            long.iter()
                .map(move |(size, ..)| (name, format!("{name}{size}")))
        })
    };
    for (name, ..) in MEASURES {
        let ratios = long
            .iter()
            .map(|(size, ..)| timings.ratio(&format!("{name}{size}"), name));
        at_most(
            &format!("{name} at 1,000,000 events, against 10"),
            ratios.fold(0.0, f64::max),
            1.25,
            "×",
        );
    }
    let tail = names()
        .map(|(_, name)| timings.tail(&name))
        .fold(0.0, f64::max);
    at_most(
        "the worst of those: its p99, against its median",
        tail,
        6.0,
        "×",
    );
    let peaks = long.iter().flat_map(|(_, project, dispatch)| {
        jobs(project, dispatch).map(|job| job.time_and_memory(project).1)
    });
    at_most(
        "the worst of those: its memory",
        peaks.fold(0.0, f64::max),
        20.0,
        " MB",
    );
}
