//! Writers that are killed at random moments.

use std::collections::HashSet;
use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::support::dice::{Dice, soak};
use crate::support::{Project, VIEW};

const WRITERS: usize = 4;

/// Writes until it has been killed often enough, and gives the tasks that were acknowledged.
fn writer(project: &Project, number: usize) -> Vec<String> {
    let (mut dice, mut acknowledged, mut kills) = (Dice::new(number), Vec::new(), 0);
    // Follows the length of a write, so that kills fall in every part of it on any machine.
    let mut span = Duration::from_millis(20);
    for attempt in 0.. {
        let task = format!("T{number}-{attempt}");
        let mut command =
            project.command(&format!("write --feature f{} --task {task}", attempt % 3));
        let (mut child, started) = (
            command
                .stdout(Stdio::null())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap(),
            Instant::now(),
        );
        std::thread::sleep(
            span.mul_f64(dice.below(1000) as f64 / 1000.0)
                .saturating_sub(started.elapsed()),
        );
        child.kill().unwrap();
        let output = child.wait_with_output().unwrap();
        match output.status.code() {
            None => (kills, span) = (kills + 1, span.mul_f64(1.02)),
            Some(0) => {
                acknowledged.push(task);
                span = span.mul_f64(0.92);
            }
            Some(_) => panic!("{}", String::from_utf8_lossy(&output.stderr)),
        }
        if kills >= 1000 / WRITERS * soak() {
            break;
        }
    }
    acknowledged
}

#[test]
fn a_thousand_kills_lose_no_acknowledged_event() {
    let project = &Project::with_git();
    let acknowledged: Vec<_> = std::thread::scope(|scope| {
        let writers: Vec<_> = (0..WRITERS)
            .map(|number| scope.spawn(move || writer(project, number)))
            .collect();
        writers
            .into_iter()
            .flat_map(|writer| writer.join().unwrap())
            .collect()
    });
    project.ok("write --feature f0 --task Last");
    project.ok("verify");
    let events = project.events();
    let tasks: HashSet<_> = events
        .iter()
        .map(|event| event["body"]["task"].as_str().unwrap())
        .collect();
    assert_eq!(tasks.len(), events.len(), "an event is there twice");
    assert!(acknowledged.len() > 20 && acknowledged.iter().all(|task| tasks.contains(&**task)));
    project.assert_views_come_back(&[VIEW]);
}
