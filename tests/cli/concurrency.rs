//! Many processes at once, and processes that are killed.

use std::collections::BTreeSet;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use crate::support::{JSONL, Project, TABLE, VIEW, assert_contains};

/// Checks the view and the brief until the writers are done, and returns how often it did.
fn read_until(done: &AtomicBool, project: &Project) -> usize {
    let mut reads = 0;
    while !done.load(Ordering::Relaxed) {
        let Ok(view) = std::fs::read_to_string(project.path(VIEW)) else {
            continue;
        };
        assert!(view.starts_with("---\n"), "{view}");
        assert!(view.ends_with("the end\n"), "{view}");

        project.ok("resume").quietly().prints("the end");
        reads += 1;
    }
    reads
}

/// Returns the hashes that were acknowledged.
fn write_fifty(project: &Project, writer: usize) -> Vec<String> {
    let mut hashes = Vec::new();
    for round in 0..50 {
        hashes.push(project.record(&format!(
            "write --task 'Writer {writer}' --notes '{round} the end' --also-progress-log"
        )));
    }
    hashes
}

#[test]
fn thirty_two_writers_lose_nothing_and_a_reader_sees_only_whole_views() {
    let project = &Project::with_git();
    project.put(JSONL, "");
    let done = AtomicBool::new(false);
    let mut acknowledged = BTreeSet::new();

    thread::scope(|scope| {
        let reader = scope.spawn(|| read_until(&done, project));
        let writers: Vec<_> = (0..32)
            .map(|writer| scope.spawn(move || write_fifty(project, writer)))
            .collect();

        // The reader must be stopped before a writer's panic is passed on, or the scope never ends.
        let results: Vec<_> = writers.into_iter().map(|writer| writer.join()).collect();
        done.store(true, Ordering::Relaxed);

        assert!(reader.join().unwrap() > 0);
        for result in results {
            acknowledged.extend(result.unwrap());
        }
    });

    let events = project.events();
    assert_eq!(acknowledged.len(), 1600);
    assert_eq!(events.len(), 1600);
    for event in &events {
        assert!(acknowledged.contains(event["hash"].as_str().unwrap()));
    }

    project.ok("verify").prints("1600 intact events in 1 chain");
    assert_eq!(project.displaced(), "");
    project.assert_views_come_back(&[VIEW, TABLE, JSONL]);
}

#[test]
fn a_killed_writer_loses_nothing_that_was_acknowledged() {
    let project = Project::new();
    let write = "write --task T --also-progress-log";
    let mut acknowledged = Vec::new();

    for delay in 0..40 {
        let mut child = project
            .command(write)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        thread::sleep(Duration::from_micros(delay * 500));
        child.kill().unwrap();
        child.wait().unwrap();

        acknowledged.push(project.record(write));
    }

    let log = project.ok("log --json").out;
    for hash in &acknowledged {
        assert_contains(&log, hash);
    }
    project.ok("verify");
    project.ok("render --check");
}
