use super::scene::{APPROVED, ELSEWHERE, HERE, Scene, body, file, refusal};
use crate::error::{Error, ErrorKind};
use crate::event::Hash;
use crate::model::messages::Message;
use crate::model::ticket::finish::{self, Remedy};
use crate::model::ticket::gates::LogHealth;
use crate::model::ticket::outputs::OutputContent;
use crate::model::ticket::start::Worker;
use crate::model::ticket::{Leftover, StageFinished, StageRejected, StageState};
use crate::model::{Draft, clash};

fn running(earlier: &[&str], stage: &str) -> Scene {
    let mut scene = Scene::after(earlier);
    scene.start(stage, Worker::Session);
    scene
}

fn reviewing() -> Scene {
    running(&["design", "build"], "review_gate")
}

#[test]
fn only_a_stage_that_runs_here_can_finish() {
    let flow = running(&[], "design").flow();
    let check = |name, worktree| finish::require_finishable(flow.stage(name).unwrap(), worktree);

    assert!(check("design", HERE).is_ok());
    assert!(refusal(check("design", ELSEWHERE)).contains("in another worktree"));
    assert!(refusal(check("build", HERE)).contains("is pending, not running"));
}

#[test]
fn an_output_must_be_written_by_this_attempt() {
    let leftover = Leftover {
        path: "work/F/design.md".to_owned(),
        version: Hash::of("old"),
    };
    let untouched = OutputContent::Present {
        file: file(&leftover.path),
        version: Some(leftover.clone()),
    };

    for (content, fault) in [
        (OutputContent::Missing, "is missing"),
        (OutputContent::Blank, "is empty"),
        (untouched, "was there before this attempt"),
    ] {
        let mut scene = running(&[], "design");
        let mut found = scene.written("design", "");
        found.start.leftovers = vec![leftover.clone()];
        found.outputs[0].content = content;

        let refused = scene.finish_with("design", found).unwrap_err();
        assert_eq!(
            refused.error.cause(),
            format!("the output work/F/design.md {fault}")
        );
        assert_eq!(refused.remedy, Remedy::FinishAgain);
    }
}

#[test]
fn only_a_plain_approval_opens_a_gate() {
    for (verdict, expected) in [
        (APPROVED, StageState::Approved),
        (r#"{"status": " PASS "}"#, StageState::Approved),
        (
            r#"{"verdict": "approved with comments"}"#,
            StageState::Rejected,
        ),
        (r#"{"verdict": true}"#, StageState::Rejected),
        (
            r#"{"verdict": "no", "status": "pass"}"#,
            StageState::Rejected,
        ),
        (
            r#"{"verdict": "no", "verdict": "pass"}"#,
            StageState::Rejected,
        ),
    ] {
        let mut scene = Scene::after(&["design", "build"]);
        scene.judge("review_gate", verdict);
        assert_eq!(scene.state_of("review_gate"), expected, "{verdict}");
    }
}

#[test]
fn a_gate_with_no_readable_verdict_does_not_finish() {
    let mut scene = reviewing();
    for text in ["approved", "{}", "[]"] {
        let refused = scene.finish("review_gate", text).unwrap_err();
        assert!(
            refused
                .error
                .cause()
                .starts_with("the verdict work/F/review.json")
        );
    }

    for text in [None, Some(Err(Error::refused("unreadable", "")))] {
        let mut found = scene.written("review_gate", APPROVED);
        found.verdict_text = text;
        assert!(scene.finish_with("review_gate", found).is_err());
    }
}

#[test]
fn a_rejection_goes_to_the_nearest_stage_that_is_no_gate() {
    let mut scene = Scene::after(&["design", "build", "review_gate"]);
    scene.judge("qa_gate", r#"{"verdict": "rejected", "reason": "slow"}"#);

    let flow = scene.flow();
    let next = flow.next_stage().unwrap();
    assert_eq!(next.name(), "build");
    assert_eq!(next.inputs(), ["work/F/design.md", "work/F/qa.json"]);
    assert_eq!(scene.state_of("review_gate"), StageState::Pending);
    assert_eq!(scene.state_of("qa_gate"), StageState::Rejected);
}

#[test]
fn a_rejection_may_name_an_earlier_stage_and_no_other() {
    let mut scene = reviewing();
    let mut return_to = |named: &str| {
        let verdict = format!(r#"{{"verdict": "rejected", "return_to": "{named}"}}"#);
        let draft = scene.finish("review_gate", &verdict).unwrap();
        (body::<StageRejected>(&draft).return_to, scene.said().len())
    };

    assert_eq!(return_to("design"), ("design".to_owned(), 0));
    assert_eq!(return_to("close"), ("build".to_owned(), 1));
}

#[test]
fn a_stage_records_what_it_touched_apart_from_its_outputs() {
    let mut scene = running(&[], "design");
    scene.write("work/F/design.md", "design");
    scene.write("work/notes.md", "notes");

    let finished: StageFinished = body(&scene.finish("design", "").unwrap());
    assert_eq!(finished.touched, ["work/notes.md"]);
    assert_eq!(scene.said(), []);
}

#[test]
fn a_gate_may_not_add_product_code() {
    let mut scene = reviewing();
    scene.write("src/new.rs", "added");

    assert!(scene.finish("review_gate", APPROVED).is_err());
}

#[test]
fn a_gate_may_leave_new_files_but_not_change_old_ones() {
    let mut scene = reviewing();
    scene.write("notes.txt", "edited");
    assert!(scene.finish("review_gate", APPROVED).is_ok());
    assert!(matches!(&scene.said()[..], [Message::Warning(_)]));

    scene.in_baseline.insert("notes.txt".to_owned());
    let refused = scene.finish("review_gate", APPROVED).unwrap_err();
    assert_eq!(
        refused.error.cause(),
        "notes.txt changed while `review_gate` ran, which it may not change"
    );
    assert_eq!(refused.remedy, Remedy::RedoStages);
}

#[test]
fn a_gate_may_not_change_a_file_that_an_earlier_stage_made() {
    let mut scene = Scene::after(&["design"]);
    scene.write("src/new.rs", "built");
    scene.pass("build");
    scene.start("review_gate", Worker::Session);
    scene.write("src/new.rs", "edited");

    assert!(scene.finish("review_gate", APPROVED).is_err());
}

#[test]
fn a_gate_may_not_change_its_inputs_but_another_stage_may() {
    let mut scene = reviewing();
    scene.altered.push("spec.md".to_owned());
    let refused = scene.finish("review_gate", APPROVED).unwrap_err();
    assert!(refused.error.cause().starts_with("spec.md changed while"));

    let mut scene = running(&["design"], "build");
    scene.altered.push("work/F/design.md".to_owned());
    assert!(scene.finish("build", "").is_ok());
}

#[test]
fn the_stage_that_builds_is_only_warned_of_strays() {
    let mut scene = running(&["design"], "build");
    scene.in_baseline.insert("README.md".to_owned());
    scene.write("README.md", "edited");

    assert!(scene.finish("build", "").is_ok());
    assert!(matches!(&scene.said()[..], [Message::Warning(_)]));
}

#[test]
fn a_gate_does_not_approve_over_a_stale_one() {
    let mut scene = running(&["design", "build", "review_gate"], "qa_gate");
    scene.write("work/notes.md", "new");

    let refused = scene.finish("qa_gate", APPROVED).unwrap_err();
    assert!(
        refused
            .error
            .cause()
            .starts_with("the gate `review_gate` is stale")
    );
    assert!(refused.error.hint().ends_with("and then this stage again"));
    assert_eq!(refused.remedy, Remedy::RedoStages);
}

#[test]
fn a_damaged_log_keeps_a_gate_from_approving_but_not_from_rejecting() {
    let mut scene = reviewing();
    scene.health = LogHealth::Damaged;

    let refused = scene.finish("review_gate", APPROVED).unwrap_err();
    assert_eq!(refused.error.kind(), ErrorKind::Damaged);
    assert!(scene.finish("review_gate", r#"{"verdict": "no"}"#).is_ok());
}

#[test]
fn an_event_that_cannot_be_read_keeps_the_gates_shut() {
    let mut scene = reviewing();
    let mut unreadable: Draft = scene.finish("review_gate", APPROVED).unwrap();
    unreadable.body = "{}".to_owned();
    scene.given.record(unreadable);

    let refused = scene.finish("review_gate", APPROVED).unwrap_err();
    assert!(refused.error.cause().ends_with("may bear on the gates"));
}

#[test]
fn an_approval_of_an_earlier_try_does_not_count_but_its_rejection_does() {
    let mut scene = reviewing();
    let approval = scene.finish("review_gate", APPROVED).unwrap();
    let rejection = scene.finish("review_gate", r#"{"verdict": "no"}"#).unwrap();
    scene.start("review_gate", Worker::Session);

    scene.given.record(approval);
    assert_eq!(scene.state_of("review_gate"), StageState::Running);
    assert_eq!(clash::all(&scene.given.state, Some("F")).len(), 1);

    scene.given.record(rejection);
    assert_eq!(scene.state_of("review_gate"), StageState::Rejected);
}
