//! Keeping the list of features tidy.

use serde_json::json;

use crate::support::forge::Chain;
use crate::support::{Project, field_of_each};

fn open(project: &Project) -> Vec<String> {
    field_of_each(&project.json("feature list"), "feature")
}

#[test]
fn features_close_and_reopen_by_name() {
    let project = Project::new();
    for task in ["a", "b", "c"] {
        project.ok(&format!("write --task {task}"));
    }

    project
        .run("feature close a nowhere")
        .exits(1)
        .says("nowhere");
    project
        .ok("feature close a b --dry-run")
        .prints("a would be closed");
    assert_eq!(open(&project), ["c", "b", "a"]);

    project.ok("feature abandon a b");
    project.ok("write --task c --status done");
    assert!(open(&project).is_empty());

    project.ok("feature reopen b");
    assert_eq!(open(&project), ["b"]);
    project
        .ok("feature list --all")
        .prints("abandoned")
        .prints("closed");
}

#[test]
fn idle_features_are_put_away_together() {
    let project = Project::new();
    let mut chain = Chain::new(1);
    let old = json!({"task": "Old", "status": "blocked"});
    project.put(&chain.file(), chain.line("handoff.written", "old", old));
    project.ok("write --task fresh");

    project
        .ok("feature close --idle 30d")
        .prints("old is now closed")
        .omits("fresh");

    assert_eq!(open(&project), ["fresh"]);
}

#[test]
fn the_reason_for_closing_a_ticket_is_recorded() {
    let project = Project::with_git();
    for id in ["a", "b", "c"] {
        project.ok(&format!("feature new {id} --title Export"));
    }

    project.ok("feature close a --reason 'Shipped by hand'");
    project.ok("feature close b c --reason 'Both came with the upgrade'");

    project.ok("log --feature a").prints("Shipped by hand");
    project
        .ok("log --feature c")
        .prints("came with the upgrade");
}
