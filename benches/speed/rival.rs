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
    --handoff-notes '[{"note": "Call schedule()"}, {"note": "Cap the delay"}]' --context-pointers '[{"path": "README.md"}, {"path": "src/queue.rs"}]'"#;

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
    let config = project.read(".handoff/config.toml");
    assert!(config.contains("history_limit = 20"), "{config}");
    project.put(
        ".handoff/config.toml",
        config.replace("history_limit = 20", "history_limit = 1000000"),
    );
    let (name, record) = project.files(".handoff/sessions").pop_first().unwrap();
    (1..records).for_each(|number| {
        _ = project.put(
            &name.replace(".closed", &format!("-{number}.closed")),
            &record,
        )
    });
    assert_eq!(project.files(".handoff/sessions").len(), records);
    project
}

pub fn run() {
    for (records, size, targets) in [(10, "10", &[0.5][..]), (10_000, "10,000", &[0.1, 0.1])] {
        let (ours, other, mut timings) = (
            cached(records, 1),
            with_history(records),
            Timings::default(),
        );
        let names = [
            ["`write`", "`handoff-mcp session save`"],
            ["`resume`", "`handoff-mcp session load`"],
        ];
        let names =
            names.map(|[ours, theirs]| [format!("{ours} at {size} records"), theirs.to_owned()]);
        for _ in 0..3 {
            let jobs = [
                ours.command(WRITE).into(),
                theirs(&other, SAVE),
                ours.command("resume").into(),
                theirs(&other, "session load"),
            ];
            timings.round(names.as_flattened().iter().zip(jobs));
        }
        names
            .iter()
            .zip(targets)
            .for_each(|([ours, theirs], target)| timings.compare(ours, theirs, *target));
    }
}
