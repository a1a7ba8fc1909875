use super::scene::{ELSEWHERE, Scene, WORKFLOW, body, refusal};
use crate::event::Hash;
use crate::model::changes::{Baseline, Changes};
use crate::model::ticket::close::{self, CommitEvidence};
use crate::model::ticket::gates::LogHealth;
use crate::model::ticket::start::Worker;
use crate::model::ticket::{BacklogStatus, FeatureCompleted};
use crate::model::workflow::Workflow;

fn approved() -> Scene {
    Scene::after(&["design", "build", "review_gate", "qa_gate"])
}

fn files(paths: &[&str]) -> Changes {
    let entry = |path: &&str| (path.to_string(), Some(Hash::of(path)));
    paths.iter().map(entry).collect()
}

#[test]
fn a_ticket_closes_on_the_approvals_of_all_its_gates() {
    let mut scene = Scene::after(&["design", "build"]);
    let review = scene.pass("review_gate");
    assert!(refusal(scene.close()).starts_with("the gate `qa_gate` is pending"));

    let qa = scene.pass("qa_gate");
    let draft = scene.close().unwrap();
    let approvals = body::<FeatureCompleted>(&draft).approvals;
    assert_eq!(approvals.into_values().collect::<Vec<_>>(), [review, qa]);

    scene.given.record(draft);
    assert_eq!(scene.ticket().status, BacklogStatus::Done);
}

#[test]
fn a_ticket_closes_only_where_it_is_in_progress() {
    assert!(refusal(Scene::pending(WORKFLOW).close()).contains("has not been started"));

    let scene = approved();
    let state = &scene.given.state;
    let elsewhere = close::require_closable(state, &scene.ticket(), ELSEWHERE, scene.health);
    assert!(refusal(elsewhere).contains("in another worktree"));
}

#[test]
fn a_change_after_the_approvals_keeps_it_open() {
    let mut scene = approved();
    scene.write("src/main.rs", "edited");

    assert!(refusal(scene.close()).starts_with("the gate `review_gate` is stale"));
}

#[test]
fn a_damaged_log_keeps_it_open() {
    let mut scene = approved();
    scene.health = LogHealth::Damaged;

    assert!(refusal(scene.close()).starts_with("the gates stay shut"));
}

#[test]
fn a_running_stage_keeps_it_open() {
    let mut scene = approved();
    scene.start("close", Worker::Session);

    assert!(refusal(scene.close()).starts_with("the stage `close` is running"));
}

#[test]
fn taking_a_gate_out_of_the_workflow_does_not_open_it() {
    let mut scene = Scene::after(&["design", "build", "review_gate"]);
    scene.workflow = Workflow::parse(&WORKFLOW.replace("qa_gate", "qa")).unwrap();
    assert!(refusal(scene.close()).starts_with("the gate `qa_gate` has left the workflow"));

    let without_workflow = close::require_gates_kept(&scene.ticket(), None);
    assert!(refusal(without_workflow).starts_with("the gate `review_gate` has left"));
}

#[test]
fn with_no_gate_every_stage_before_close_must_be_done() {
    let mut scene = Scene::pending("[{name: build, owner: a}, {name: close, owner: b}]");
    scene.begin();
    assert!(refusal(scene.close()).starts_with("the stage `build` is pending"));

    scene.pass("build");
    assert!(scene.close().is_ok());
}

#[test]
fn a_rejection_that_crosses_the_close_wins() {
    let mut scene = approved();
    let closing = scene.close().unwrap();
    scene.judge("qa_gate", r#"{"verdict": "rejected"}"#);

    scene.given.record(closing);
    assert_eq!(scene.ticket().status, BacklogStatus::InProgress);
}

#[test]
fn the_commit_leaves_out_what_was_changed_before_the_start() {
    let baseline = Baseline {
        listing: None,
        commit: None,
        files: files(&["dirty"]),
    };
    let evidence = CommitEvidence {
        uncommitted: files(&["dirty", "put-back"]),
        artifacts: files(&["verdict"]),
    };

    let mut committed = files(&["approved"]);
    close::complete_files(&mut committed, &baseline, evidence);
    assert_eq!(committed, files(&["approved", "put-back", "verdict"]));
}
