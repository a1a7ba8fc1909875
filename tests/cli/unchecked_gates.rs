//! A gate whose approval cannot be checked is never shown as approved.

use serde_json::Value;

use crate::stages::approved;
use crate::support::Project;
use crate::workflow::WORKFLOW;

/// Every gate has approved, and there is a handoff to resume.
fn ready_to_close() -> Project {
    let project = approved();
    project.ok("write --feature F-1 --task 'Export invoices'");
    project.ok("status").prints("qa_gate approved");
    project
}

#[track_caller]
fn assert_gates_are_shut(project: &Project, why: &str) {
    project
        .ok("status")
        .omits("_gate approved")
        .omits("ready to close")
        .prints("review_gate is stale: its approval cannot be checked")
        .prints(why);

    let status = project.json("status");
    let stages = status["in_progress"][0]["stages"].as_array().unwrap();
    let gates: Vec<&Value> = stages
        .iter()
        .filter(|stage| stage["gate"] == true)
        .collect();
    assert_eq!(gates.len(), 3);
    assert!(gates.iter().all(|gate| gate["state"] == "stale"));

    project
        .ok("resume --feature F-1")
        .prints("It is at stage review_gate (reviewer), which is stale")
        .prints(why);

    project.run("stage list").exits(1).says(why);

    project.ok("report --out ../report.html");
    let report = project.read("../report.html");
    assert!(!report.contains(r#""state":"approved""#));
    assert!(report.contains(why));
}

#[test]
fn when_the_commit_that_the_work_began_from_is_gone() {
    let project = ready_to_close();
    project.git("commit -q --amend -m Rewritten");
    project.git("reflog expire --expire=now --all");
    project.git("gc -q --prune=now");

    assert_gates_are_shut(&project, "`git diff` failed");
}

#[test]
fn when_the_workflow_cannot_be_read() {
    let project = ready_to_close();
    project.put(WORKFLOW, "stages: [");

    assert_gates_are_shut(&project, "harness/workflow.stages.yml, line 1");
}

#[test]
fn when_the_workflow_is_gone() {
    let project = ready_to_close();
    project.remove(WORKFLOW);

    assert_gates_are_shut(&project, "there is no harness/workflow.stages.yml");
}
