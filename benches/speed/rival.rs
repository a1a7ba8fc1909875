//! `write` and `resume` beside handoff-mcp 0.32.0, with its limit on history lifted.

use crate::everyday::WRITE;
use crate::ledgers::cached;
use crate::support::Project;
use crate::timing::{Job, Timings};

fn theirs(project: &Project, arguments: &str) -> Job {
    let words = shlex::split(arguments).unwrap();
    Job::of(
        project,
        "handoff-mcp",
        &words.iter().map(String::as_str).collect::<Vec<_>>(),
    )
}

const SAVE: &str = r#"session save --summary 'Retry failed webhooks' --session-status active
    --handoff-notes '[{"note": "Call schedule()"}, {"note": "Cap the delay"}]'
    --context-pointers '[{"path": "README.md"}, {"path": "src/queue.rs"}]'"#;

/// One closed session is made by the tool, and copied.
fn with_history(records: usize) -> Project {
    let project = Project::with_git();
    for command in [
        "init --project-name bench",
        SAVE,
        "session save --summary Done",
    ] {
        theirs(&project, command).time();
    }

    project.edit(
        ".handoff/config.toml",
        "history_limit = 20",
        "history_limit = 1000000",
    );

    let (name, record) = project.files(".handoff/sessions").pop_first().unwrap();
    for number in 1..records {
        let copy = name.replace(".closed", &format!("-{number}.closed"));
        project.put(&copy, &record);
    }
    assert_eq!(project.files(".handoff/sessions").len(), records);
    project
}

const THEIR_SAVE: &str = "`handoff-mcp session save`";
const THEIR_LOAD: &str = "`handoff-mcp session load`";

fn time_both(records: usize, write_name: &str, resume_name: &str) -> Timings {
    let ours = cached(records, 1);
    let other = with_history(records);

    let mut timings = Timings::default();
    for _ in 0..3 {
        timings.round([
            (write_name, ours.command(WRITE).into()),
            (THEIR_SAVE, theirs(&other, SAVE)),
            (resume_name, ours.command("resume").into()),
            (THEIR_LOAD, theirs(&other, "session load")),
        ]);
    }
    timings
}

pub fn run() {
    let write = "`write` at 10 records";
    let timings = time_both(10, write, "`resume` at 10 records");
    timings.compare(write, THEIR_SAVE, 0.5);

    let write = "`write` at 10,000 records";
    let resume = "`resume` at 10,000 records";
    let timings = time_both(10_000, write, resume);
    timings.compare(write, THEIR_SAVE, 0.1);
    timings.compare(resume, THEIR_LOAD, 0.1);
}
