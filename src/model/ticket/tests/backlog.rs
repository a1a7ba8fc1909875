use super::scene::{ELSEWHERE, HERE, Scene, WORKFLOW, body, refusal, titled};
use crate::error::Result;
use crate::event::{Event, FORMAT, Hash, Header, Timestamp};
use crate::model::changes::{Baseline, Changes};
use crate::model::feature::{Feature, FeatureState};
use crate::model::messages::Message;
use crate::model::ticket::backlog::{self, Claim, StartKind, StartPlace};
use crate::model::ticket::{self, BacklogStatus, FeatureEdited, FeatureStarted, Ticket};
use crate::model::{State, clash, lifecycle};

fn check_start(state: &State, ticket: &Ticket, worktree: &str) -> Result<StartKind> {
    let place = StartPlace {
        worktree,
        has_workflow: true,
    };
    backlog::check_start(state, ticket, place, Claim::Unwatched)
}

fn baseline_at(commit: &str) -> Baseline {
    Baseline {
        listing: None,
        commit: Some(commit.to_owned()),
        files: Changes::new(),
    }
}

#[test]
fn a_ticket_is_created_once() {
    let scene = Scene::pending(WORKFLOW);

    let again = backlog::decide_create(&scene.given.state, "F", titled("Another"));
    assert!(refusal(again).starts_with("feature `F` is in the backlog already"));
}

#[test]
fn rewording_warns_only_once_a_gate_has_approved() {
    let edit = FeatureEdited {
        title: Some("New".to_owned()),
        ..FeatureEdited::default()
    };
    let mut scene = Scene::after(&["design", "build"]);

    backlog::decide_edit(&scene.given.state, "F", &edit, &mut scene.messages).unwrap();
    assert_eq!(scene.said(), []);

    scene.pass("review_gate");
    backlog::decide_edit(&scene.given.state, "F", &edit, &mut scene.messages).unwrap();
    assert!(matches!(&scene.said()[..], [Message::Warning(_)]));
}

#[test]
fn a_start_binds_the_ticket_to_the_gates_of_that_time() {
    let scene = Scene::after(&[]);

    let ticket = scene.ticket();
    assert_eq!(ticket.status, BacklogStatus::InProgress);
    assert_eq!(ticket.run.unwrap().gates, ["review_gate", "qa_gate"]);
}

#[test]
fn a_worktree_has_one_ticket_in_progress() {
    let mut scene = Scene::after(&[]);
    scene.create("G");
    let state = &scene.given.state;
    let other = ticket::require(state, "G").unwrap();

    let same = refusal(check_start(state, &scene.ticket(), HERE));
    assert!(same.contains("see it with `handoff resume --feature "));

    let second = refusal(check_start(state, &other, HERE));
    assert!(second.starts_with("feature `F` is in progress in this worktree; finish it"));

    let apart = check_start(state, &other, ELSEWHERE);
    assert_eq!(apart.unwrap(), StartKind::Begin);
}

#[test]
fn a_ticket_that_is_not_recorded_yet_can_start() {
    let scene = Scene::pending(WORKFLOW);
    let fresh = Ticket {
        feature: "imported".to_owned(),
        ..Ticket::default()
    };

    let kind = check_start(&scene.given.state, &fresh, HERE);
    assert_eq!(kind.unwrap(), StartKind::Begin);
}

#[test]
fn a_ticket_in_progress_elsewhere_moves_with_its_stages() {
    let mut scene = Scene::after(&["design"]);
    let ticket = scene.ticket();

    let kind = check_start(&scene.given.state, &ticket, ELSEWHERE);
    assert_eq!(kind.unwrap(), StartKind::Move);

    let draft = backlog::decide_move(&ticket, ELSEWHERE, &mut scene.messages);
    assert!(body::<FeatureStarted>(&draft).baseline.is_none());
    scene.given.record(draft);
    assert!(scene.state_of("design").is_passed());
}

#[test]
fn of_two_starts_the_first_counts() {
    let mut scene = Scene::pending(WORKFLOW);
    let first = scene.begin();
    scene.begin();

    assert_eq!(scene.ticket().run.unwrap().started, first.hash());
    assert_eq!(clash::all(&scene.given.state, Some("F")).len(), 1);
}

#[test]
fn an_abandoned_ticket_must_be_reopened_first() {
    let mut scene = Scene::after(&[]);
    scene.set_state(FeatureState::Abandoned);

    assert_eq!(
        refusal(check_start(&scene.given.state, &scene.ticket(), HERE)),
        "feature `F` is abandoned; run `handoff feature reopen F` first"
    );
    assert!(refusal(backlog::require_in_progress(&scene.ticket(), HERE)).contains("is closed"));
}

#[test]
fn a_start_notes_what_was_changed_before() {
    let mut scene = Scene::pending(WORKFLOW);
    let mut baseline = baseline_at("abc");
    baseline
        .files
        .insert("dirty.txt".to_owned(), Some(Hash::of("")));

    let state = &scene.given.state;
    let workflow = Some(&scene.workflow);
    backlog::decide_begin(
        state,
        &scene.ticket(),
        HERE,
        baseline,
        workflow,
        &mut scene.messages,
    )
    .unwrap();
    assert!(matches!(&scene.said()[..], [Message::Note(note)] if note.ends_with("dirty.txt")));
}

#[test]
fn a_baseline_is_used_again_only_in_its_worktree_and_at_its_commit() {
    let header = Header {
        v: FORMAT,
        seq: 1,
        worktree: Some("mine".to_owned()),
        ..Header::default()
    };
    let event = Event::seal(header, "{}", [0; 16]).unwrap();
    let is_reused = |worktree, commit| {
        let given_up = FeatureStarted {
            baseline: Some(baseline_at("abc")),
            ..FeatureStarted::default()
        };
        backlog::reusable_baseline(&event, given_up, worktree, Some(commit)).is_some()
    };

    assert!(is_reused("mine", "abc"));
    assert!(!is_reused("mine", "def"));
    assert!(!is_reused(ELSEWHERE, "abc"));
}

#[test]
fn the_current_ticket_is_the_one_in_progress_here() {
    let scene = Scene::after(&[]);
    let find = |named, worktree| backlog::named_or_current(&scene.given.state, named, worktree);

    assert_eq!(find(None, HERE).unwrap().feature, "F");
    assert_eq!(find(Some("F"), ELSEWHERE).unwrap().feature, "F");
    assert!(refusal(find(None, ELSEWHERE)).starts_with("no feature is named"));
    assert!(refusal(find(Some("G"), HERE)).starts_with("feature `G` is not in the backlog"));
}

#[test]
fn a_plain_close_leaves_a_ticket_open() {
    let mut scene = Scene::after(&[]);
    scene.set_state(FeatureState::Closed);

    assert_eq!(scene.ticket().status, BacklogStatus::InProgress);
    assert_eq!(clash::all(&scene.given.state, Some("F")).len(), 1);
}

#[test]
fn an_idle_ticket_can_be_abandoned_but_not_closed() {
    let scene = Scene::pending(WORKFLOW);
    let created = scene.ticket().created;
    let idle = |since, wanted| {
        lifecycle::idle_to_change(
            crate::model::feature::all(&scene.given.state),
            since,
            wanted,
        )
        .len()
    };

    assert_eq!(idle(created, FeatureState::Abandoned), 1);
    assert_eq!(idle(created, FeatureState::Closed), 0);
    assert_eq!(idle(created, FeatureState::Open), 0);
    assert_eq!(idle(Timestamp::default(), FeatureState::Abandoned), 0);
}

#[test]
fn named_features_must_all_exist_and_change_once() {
    let scene = Scene::pending(WORKFLOW);
    let named = |names: [&str; 2], wanted| {
        lifecycle::named_to_change(&scene.given.state, &names.map(str::to_owned), wanted)
    };

    let features: Vec<Feature> = named(["F", "F"], FeatureState::Abandoned).unwrap();
    assert_eq!(features.len(), 1);
    assert!(named(["F", "F"], FeatureState::Open).unwrap().is_empty());
    assert!(refusal(named(["F", "G"], FeatureState::Open)).starts_with("there is no feature `G`"));
}
