use super::scene::{Scene, refusal};
use crate::error::Error;
use crate::model::ticket::finish::{FinishError, Remedy};
use crate::model::ticket::runner::{self, AfterRun};
use crate::model::ticket::start::Worker;
use crate::model::ticket::{StageState, stop};

#[test]
fn a_run_counts_until_it_is_cancelled_or_replaced() {
    let mut scene = Scene::after(&[]);
    let first = scene.start("design", Worker::Runner);
    let after_run = |scene: &Scene, started| {
        runner::check_after_run(scene.flow().stage("design").unwrap(), started)
    };
    assert_eq!(after_run(&scene, first).unwrap(), AfterRun::StillRunning);

    let cancel = stop::decide_cancel(scene.flow().stage("design").unwrap(), Vec::new(), None);
    scene.given.record(cancel.unwrap());
    assert!(refusal(after_run(&scene, first)).contains("was cancelled while it ran"));

    let second = scene.start("design", Worker::Runner);
    assert!(runner::is_called_off(&scene.ticket(), "design", first));
    assert!(!runner::is_called_off(&scene.ticket(), "design", second));

    let finish = scene.finish("design", "").unwrap();
    scene.given.record(finish);
    assert_eq!(after_run(&scene, second).unwrap(), AfterRun::EndedByAgent);
}

#[test]
fn a_failure_keeps_its_hint_only_if_that_is_about_other_stages() {
    let mut scene = Scene::after(&[]);
    let started = scene.start("design", Worker::Runner);
    let flow = scene.flow();
    let fail = |remedy| {
        let error = Error::refused("it broke", "a hint\nof two lines");
        runner::decide_failure(
            flow.stage("design").unwrap(),
            started,
            FinishError { error, remedy },
            &runner::RunnerEnd::default(),
        )
    };

    assert_eq!(
        fail(Remedy::RedoStages).error.hint(),
        "a hint\nof two lines"
    );

    let failure = fail(Remedy::FinishAgain);
    assert_eq!(failure.error.cause(), "the stage `design` failed: it broke");
    assert!(failure.error.hint().starts_with("run it again"));

    scene.given.record(failure.draft);
    assert_eq!(scene.state_of("design"), StageState::Failed);
}

#[test]
fn only_a_stage_that_was_given_to_a_runner_has_one() {
    let mut scene = Scene::after(&[]);
    scene.start("design", Worker::Session);
    assert_eq!(runner::stage_with_runner(&scene.ticket()), None);

    scene.start("design", Worker::Runner);
    assert_eq!(runner::stage_with_runner(&scene.ticket()), Some("design"));

    let busy = runner::already_being_run(&scene.flow());
    assert!(
        busy.hint()
            .ends_with("`handoff stage cancel design --feature F`")
    );
}

#[test]
fn an_interrupted_runner_shows_as_failed() {
    let mut scene = Scene::after(&["design"]);
    scene.start("build", Worker::Runner);

    let mut stages = scene.flow().summaries();
    runner::mark_interrupted(&mut stages);
    assert_eq!(stages[0].state, StageState::Finished);
    assert_eq!(stages[1].state, StageState::Failed);
}
