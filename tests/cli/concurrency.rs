//! Many processes at once, and processes that are killed.

use std::collections::BTreeSet;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use crate::support::{JSONL, Project, TABLE, VIEW};

#[test]
fn thirty_two_writers_lose_nothing_and_a_reader_sees_only_whole_views() {
    let project = &Project::with_git();
    project.put(JSONL, "");
    let done = AtomicBool::new(false);
    let (acknowledged, reads) = thread::scope(|scope| {
        let reader = scope.spawn(|| {
            let mut reads = 0;
            while !done.load(Ordering::Relaxed) {
                let Ok(view) = std::fs::read_to_string(project.path(VIEW)) else {
                    continue;
                };
                assert!(
                    view.starts_with("---\n") && view.ends_with("the end\n"),
                    "{view}"
                );
                project.ok("resume").quietly().prints("the end");
                reads += 1;
            }
            reads
        });
        let write = |writer, round| {
            project.record(&format!(
                "write --task 'Writer {writer}' --notes '{round} the end' --also-progress-log"
            ))
        };
        let writers: Vec<_> = (0..32)
            .map(|writer| {
                scope.spawn(move || {
                    (0..50)
                        .map(|round| write(writer, round))
                        .collect::<Vec<_>>()
                })
            })
            .collect();
        let results: Vec<_> = writers.into_iter().map(|writer| writer.join()).collect();
        done.store(true, Ordering::Relaxed);
        (
            results
                .into_iter()
                .flat_map(Result::unwrap)
                .collect::<BTreeSet<_>>(),
            reader.join().unwrap(),
        )
    });
    let events = project.events();
    assert!(reads > 0);
    assert_eq!((events.len(), acknowledged.len()), (1600, 1600));
    assert!(
        events
            .iter()
            .all(|event| acknowledged.contains(event["hash"].as_str().unwrap()))
    );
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
    assert!(acknowledged.iter().all(|hash| log.contains(hash)));
    project.ok("verify");
    project.ok("render --check");
}
