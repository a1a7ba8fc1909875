//! Writers that are killed at random moments.

use std::collections::HashSet;
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use crate::support::dice::{Dice, soak};
use crate::support::{Project, VIEW};

const WRITERS: usize = 4;

fn kill_after(delay: Duration, mut command: Command) -> Output {
    let mut child = command
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();

    std::thread::sleep(delay);
    child.kill().unwrap();
    child.wait_with_output().unwrap()
}

/// Writes until it has been killed often enough, and gives the tasks that were acknowledged.
fn writer(project: &Project, number: usize) -> Vec<String> {
    let mut dice = Dice::new(number);
    let mut acknowledged = Vec::new();
    let mut kills = 0;
    // This follows the length of a write, so that kills fall in every part of it on any machine.
    let mut span = Duration::from_millis(20);

    while kills < 1000 / WRITERS * soak() {
        let attempt = kills + acknowledged.len();
        let task = format!("T{number}-{attempt}");
        let delay = span.mul_f64(dice.below(1000) as f64 / 1000.0);

        let output = kill_after(
            delay,
            project.command(&format!("write --feature f{} --task {task}", attempt % 3)),
        );
        match output.status.code() {
            None => {
                kills += 1;
                span = span.mul_f64(1.02);
            }
            Some(0) => {
                acknowledged.push(task);
                span = span.mul_f64(0.92);
            }
            Some(_) => panic!("{}", String::from_utf8_lossy(&output.stderr)),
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
    assert!(acknowledged.len() > 20);
    for task in &acknowledged {
        assert!(tasks.contains(task.as_str()), "{task} is lost");
    }
    project.assert_views_come_back(&[VIEW]);
}
