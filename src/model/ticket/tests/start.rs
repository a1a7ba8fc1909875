use super::scene::{ELSEWHERE, HERE, Scene, WORKFLOW, body, refusal};
use crate::error::Result;
use crate::event::Hash;
use crate::model::Draft;
use crate::model::feature::FeatureState;
use crate::model::guard::{Access, Target};
use crate::model::ticket::start::{self, InputEvidence, Worker};
use crate::model::ticket::{self, Leftover, StageStarted, StageState, stop};

fn start(scene: &Scene, stage: &str) -> Result<Draft> {
    scene.decide_start(stage, Worker::Session, InputEvidence::default())
}

fn block(scene: &mut Scene, stage: &str, needs: &str) {
    let flow = scene.flow();
    let wants = stop::Wants {
        files: &[needs.to_owned()],
        ..stop::Wants::default()
    };
    let draft = stop::decide_block(flow.stage(stage).unwrap(), wants);
    scene.given.record(draft.unwrap());
}

#[test]
fn a_stage_starts_only_where_its_ticket_is_in_progress() {
    let mut scene = Scene::pending(WORKFLOW);
    assert!(refusal(start(&scene, "design")).starts_with("feature `F` has not been started"));

    scene.begin();
    let flow = scene.flow();
    let stage = flow.stage("design").unwrap();
    assert!(
        start::clear_to_start(&scene.given.state, stage, HERE, scene.gate_evidence(), None).is_ok()
    );

    let elsewhere = start::clear_to_start(
        &scene.given.state,
        stage,
        ELSEWHERE,
        scene.gate_evidence(),
        None,
    );
    assert!(refusal(elsewhere).starts_with("feature `F` is in progress in another worktree"));
}

#[test]
fn a_stage_belongs_to_its_owner() {
    let flow = Scene::after(&[]).flow();
    let stage = flow.stage("design").unwrap();

    assert!(stage.require_owner("architect").is_ok());
    assert!(refusal(stage.require_owner("qa")).contains("belongs to architect, not to qa"));
    assert!(refusal(flow.stage("deploy")).starts_with("the workflow has no stage `deploy`"));
}

#[test]
fn earlier_stages_come_first_and_the_hint_lists_them() {
    let mut scene = Scene::after(&[]);
    scene.start("design", Worker::Session);

    assert_eq!(
        refusal(start(&scene, "review_gate")),
        "the stage `design` is running; do this first:\n  \
         write work/F/design.md, then `handoff stage finish design --feature F`\n  \
         `handoff stage start build --feature F`, then `handoff stage finish build --feature F`"
    );
}

#[test]
fn starting_a_stage_again_resets_those_after_it() {
    let mut scene = Scene::after(&["design", "build", "review_gate"]);
    scene.start("build", Worker::Session);

    assert_eq!(scene.state_of("design"), StageState::Finished);
    assert_eq!(scene.state_of("build"), StageState::Running);
    assert_eq!(scene.state_of("review_gate"), StageState::Pending);
}

#[test]
fn outputs_that_are_there_count_only_on_a_sessions_first_try() {
    let leftovers = |scene: &Scene, worker| {
        let found = InputEvidence {
            outputs: vec![Leftover {
                path: "work/F/design.md".to_owned(),
                version: Hash::of("old"),
            }],
            ..InputEvidence::default()
        };
        let draft = scene.decide_start("design", worker, found).unwrap();
        body::<StageStarted>(&draft).leftovers.len()
    };

    let mut scene = Scene::after(&[]);
    assert_eq!(leftovers(&scene, Worker::Session), 0);
    assert_eq!(leftovers(&scene, Worker::Runner), 1);

    scene.start("design", Worker::Session);
    assert_eq!(leftovers(&scene, Worker::Session), 1);

    scene.set_state(FeatureState::Abandoned);
    scene.set_state(FeatureState::Open);
    scene.begin();
    assert_eq!(leftovers(&scene, Worker::Session), 1);
}

#[test]
fn a_running_stage_writes_only_what_is_its_own() {
    let mut scene = Scene::after(&[]);
    scene.start("design", Worker::Session);
    let guard = ticket::guard(&scene.given.state, "F").unwrap();
    let allows = |access, path| guard.permission(access, Target::inside(path), "").allowed;

    assert!(allows(Access::Write, "work/F/design.md"));
    assert!(allows(Access::Write, "work/notes.md"));
    assert!(!allows(Access::Write, "work/F/review.json"));
    assert!(!allows(Access::Write, "src/main.rs"));
    assert!(allows(Access::Read, "src/main.rs"));
}

#[test]
fn a_session_is_guarded_unless_a_runner_does_the_stage() {
    let mut scene = Scene::after(&[]);
    scene.given.session = Some("s");

    scene.start("design", Worker::Session);
    assert!(ticket::guard_of_session(&scene.given.state, "s").is_some());

    scene.start("design", Worker::Runner);
    assert!(ticket::guard_of_session(&scene.given.state, "s").is_none());
}

#[test]
fn a_blocked_stage_needs_what_it_asked_for() {
    let mut scene = Scene::after(&[]);
    scene.start("design", Worker::Session);
    block(&mut scene, "design", "api.md");
    assert_eq!(scene.flow().stage("design").unwrap().inputs(), ["api.md"]);
    assert!(ticket::guard(&scene.given.state, "F").is_none());

    let found = InputEvidence {
        missing: vec!["api.md".to_owned()],
        ..InputEvidence::default()
    };
    let refused = refusal(scene.decide_start("design", Worker::Session, found));
    assert!(refused.starts_with("the stage `design` needs api.md, which the project lacks"));
    assert!(refused.ends_with("withdraws its request"));
}

#[test]
fn cancelling_a_blocked_stage_withdraws_its_request() {
    let mut scene = Scene::after(&[]);
    scene.start("design", Worker::Session);
    block(&mut scene, "design", "api.md");

    let flow = scene.flow();
    let stage = flow.stage("design").unwrap();
    let blocked: ticket::StageBlocked = scene.load(stop::blocking_event(stage).unwrap());
    let draft = stop::decide_cancel(stage, blocked.needs, None);
    scene.given.record(draft.unwrap());

    assert_eq!(scene.state_of("design"), StageState::Pending);
    assert!(scene.flow().stage("design").unwrap().inputs().is_empty());
}

#[test]
fn a_finished_stage_can_be_neither_blocked_nor_cancelled() {
    let flow = Scene::after(&["design"]).flow();
    let stage = flow.stage("design").unwrap();

    let blocked = refusal(stop::decide_block(stage, stop::Wants::default()));
    assert!(blocked.starts_with("the stage `design` is finished, not running"));

    let cancelled = refusal(stop::decide_cancel(stage, Vec::new(), None));
    assert!(cancelled.contains("so there is nothing to cancel"));
}
