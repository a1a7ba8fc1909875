use super::scene::{Scene, WORKFLOW, refusal};
use crate::model::ticket::gates::{self, GateEvidence};
use crate::model::ticket::{StageState, StageSummary};
use crate::model::workflow::Workflow;

fn approved() -> Scene {
    let mut scene = Scene::after(&["design"]);
    scene.write("src/main.rs", "built");
    scene.pass("build");
    scene.pass("review_gate");
    scene
}

fn review(scene: &Scene, evidence: &GateEvidence) -> StageSummary {
    let summaries = gates::checked_summaries(&scene.flow(), evidence);
    summaries.into_iter().find(|stage| stage.gate).unwrap()
}

fn stale_reason(scene: &Scene) -> Option<String> {
    let summary = review(scene, &scene.gate_evidence());
    assert_eq!(summary.state == StageState::Stale, summary.reason.is_some());
    summary.reason
}

#[test]
fn an_approval_is_stale_while_the_work_differs() {
    let mut scene = approved();
    assert_eq!(stale_reason(&scene), None);

    scene.write("src/main.rs", "edited");
    assert_eq!(
        stale_reason(&scene).unwrap(),
        "src/main.rs changed since it approved"
    );

    scene.write("src/main.rs", "built");
    assert_eq!(stale_reason(&scene), None);

    scene.changes.clear();
    assert_eq!(
        stale_reason(&scene).unwrap(),
        "src/main.rs changed since it approved"
    );
}

#[test]
fn the_outputs_of_later_stages_do_not_make_it_stale() {
    let mut scene = approved();
    scene.write("work/F/qa.json", "later");
    assert_eq!(stale_reason(&scene), None);

    scene.write("work/F/design.md", "earlier");
    assert!(stale_reason(&scene).is_some());
}

#[test]
fn its_inputs_and_its_verdict_are_bound_even_if_git_ignores_them() {
    for path in ["spec.md", "work/F/review.json"] {
        let mut scene = approved();
        scene.altered.push(path.to_owned());
        assert_eq!(
            stale_reason(&scene).unwrap(),
            format!("{path} changed since it approved")
        );
    }
}

#[test]
fn an_approval_with_no_evidence_does_not_hold() {
    let scene = approved();
    let mut evidence = scene.gate_evidence();
    evidence.approvals.clear();

    assert_eq!(review(&scene, &evidence).state, StageState::Stale);
}

#[test]
fn only_a_stale_gate_gets_the_hint_about_stray_files() {
    let refused = |scene: &Scene| {
        let flow = scene.flow();
        let gate = flow.stage("review_gate").unwrap();
        refusal(gates::require_passed(&[gate], &scene.gate_evidence()))
    };

    let mut scene = approved();
    scene.write("coverage.xml", "left behind");
    assert!(refused(&scene).contains("if a tool left that behind"));

    scene.judge("review_gate", r#"{"verdict": "stale", "reason": "stale"}"#);
    assert!(
        refused(&scene).starts_with("the gate `review_gate` is rejected: stale; do this first")
    );
}

#[test]
fn a_stage_that_becomes_a_gate_must_be_done_again() {
    let mut scene = Scene::after(&["design"]);
    let stricter = WORKFLOW.replace("owner: architect", "owner: architect, gate: true");
    scene.workflow = Workflow::parse(&stricter).unwrap();

    assert_eq!(scene.state_of("design"), StageState::Pending);
}
