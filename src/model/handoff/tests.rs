use super::*;
use crate::error::{ErrorKind, Result};
use crate::event::{Event, Hash, Timestamp};
use crate::model::feature::{self, FeatureState};
use crate::model::items::{self, ItemKind};
use crate::model::lifecycle;
use crate::model::testing::{Given, START};
use crate::model::{Draft, Origin, body_of};

impl Given {
    fn write(&mut self, new: NewHandoff) -> Result<Event> {
        let line = branch_key(self.branch, None);
        let name = name_feature(
            &self.state,
            &new,
            Naming {
                session: self.session,
                branch: &line,
            },
        )?;
        let mark = feature::find(&self.state, &name).and_then(|feature| feature.handoff);
        let previous = mark.and_then(|mark| {
            body_of(
                self.events
                    .iter()
                    .find(|event| event.hash() == mark.rank.hash)?,
            )
        });
        let decided = decide(&self.state, name, &new, previous.as_ref())?;
        Ok(self.record(Draft::new(Some(&decided.feature), &decided.body)))
    }

    fn import(&mut self, task: &str, origin: Origin) -> Draft {
        let decided = decide_import(
            &self.state,
            "f".into(),
            &NewHandoff::new().task(task),
            origin,
        )
        .unwrap();
        Draft::new(Some("f"), &decided.body)
    }

    fn texts(&self, kind: ItemKind) -> Vec<String> {
        items::newest(&self.state, kind, "f", "", 100)
            .into_iter()
            .map(|item| item.text)
            .collect()
    }

    fn chosen(&self) -> (Hash, Choice) {
        let (_, rank, choice) = choose(
            &self.state,
            None,
            self.session,
            &branch_key(self.branch, None),
        )
        .unwrap();
        (rank.hash, choice)
    }
}

fn task(task: &str) -> NewHandoff {
    NewHandoff::new().task(task)
}

fn of_f() -> NewHandoff {
    task("T").feature("f")
}

fn origin(key: &str, seconds: i64) -> Origin {
    Origin {
        key: Hash::of(key),
        time: Timestamp::from_micros(START + seconds * 1_000_000),
        ..Origin::default()
    }
}

#[test]
fn a_session_continues_its_feature_until_that_is_done() {
    let mut given = Given {
        session: Some("s"),
        ..Given::default()
    };
    assert_eq!(
        given.write(task("First task")).unwrap().feature(),
        "first-task"
    );
    assert_eq!(
        given
            .write(task("Reworded").status(Status::Done))
            .unwrap()
            .feature(),
        "first-task"
    );
    assert_eq!(
        given.write(task("Second task")).unwrap().feature(),
        "second-task"
    );
    assert_eq!(
        given
            .write(task("Second task").new_feature(true))
            .unwrap()
            .feature(),
        "second-task-2"
    );
}

#[test]
fn tasks_that_differ_only_past_the_slug_stay_apart() {
    let mut given = Given::default();
    let long = |end| task(&format!("{} {end}", "word ".repeat(12)));
    let [first, second, again] =
        ["alpha", "beta", "beta"].map(|end| given.write(long(end)).unwrap());
    assert_ne!(first.feature(), second.feature());
    assert_eq!(second.feature(), again.feature());
}

#[test]
fn a_task_is_needed_only_for_an_unknown_feature() {
    let mut given = Given::default();
    assert_eq!(
        given
            .write(NewHandoff::new().feature("f"))
            .unwrap_err()
            .kind(),
        ErrorKind::Usage
    );
    assert_eq!(
        given.write(of_f().update(true)).unwrap_err().kind(),
        ErrorKind::NotFound
    );
    let first = given.write(of_f()).unwrap();
    let second: HandoffWritten =
        body_of(&given.write(NewHandoff::new().feature("f")).unwrap()).unwrap();
    assert_eq!(
        (second.task.as_str(), second.follows),
        ("T", vec![first.hash()])
    );
}

#[test]
fn an_update_does_not_revive_what_was_forgotten_or_answered() {
    let mut given = Given::default();
    let event = given
        .write(
            of_f()
                .list(Field::Decisions, ["d"])
                .list(Field::OpenQuestions, ["q1", "q2"]),
        )
        .unwrap();
    let held = |given: &Given, place| {
        items::resolve(&given.state, &format!("{:.8}-{place}", event.hash())).unwrap()
    };
    given.record(items::decide_forget(&held(&given, "d1")));
    given.record(items::decide_answer(&held(&given, "q1"), "yes").unwrap());
    given.write(of_f().update(true)).unwrap();
    assert!(given.texts(ItemKind::Decision).is_empty());
    assert_eq!(given.texts(ItemKind::Question), ["q2"]);
    assert_eq!(given.texts(ItemKind::Answer), ["yes"]);
    assert_eq!(
        held(&given, "q2").item.text,
        "q2",
        "a question that is carried over keeps its id"
    );
}

#[test]
fn a_question_answered_while_its_asker_worked_stays_answered() {
    let mut given = Given::default();
    let asking = || of_f().list(Field::OpenQuestions, ["q"]);
    let event = given.write(asking()).unwrap();
    let held = items::resolve(&given.state, &format!("{:.8}-q1", event.hash())).unwrap();
    given.record(items::decide_answer(&held, "yes").unwrap());
    given.write(asking()).unwrap();
    assert!(given.texts(ItemKind::Question).is_empty());
    given.write(asking()).unwrap();
    assert_eq!(
        given.texts(ItemKind::Question),
        ["q"],
        "asked once more, it is a new question"
    );
}

#[test]
fn the_session_comes_before_the_branch_and_the_branch_before_the_rest() {
    let mut given = Given {
        session: Some("s1"),
        branch: Some("a"),
        ..Given::default()
    };
    let mine = given.write(task("Mine")).unwrap().hash();
    given.session = Some("s2");
    let theirs = given.write(task("Theirs")).unwrap().hash();
    (given.session, given.branch) = (None, Some("b"));
    let elsewhere = given.write(task("Elsewhere")).unwrap().hash();
    given.branch = Some("c");
    assert_eq!(given.chosen(), (elsewhere, Choice::Latest));
    given.branch = Some("a");
    assert_eq!(given.chosen(), (theirs, Choice::Branch));
    given.session = Some("s1");
    assert_eq!(given.chosen(), (mine, Choice::Session));
}

#[test]
fn an_abandoned_feature_gives_way_to_an_open_one() {
    let mut given = Given::default();
    let open = given.write(task("Open")).unwrap().hash();
    given.write(of_f()).unwrap();
    let abandoned = lifecycle::decide_state(
        &feature::require(&given.state, "f").unwrap(),
        FeatureState::Abandoned,
        None,
    );
    given.record(abandoned.unwrap());
    assert_eq!(given.chosen().0, open);
}

#[test]
fn an_import_is_current_only_if_newer_and_counts_once() {
    let mut given = Given::default();
    let own = given.write(of_f()).unwrap().hash();
    let older = given.import("Older", origin("a", -60));
    given.record(older);
    assert_eq!(given.chosen().0, own);
    let newer = given.import("Newer", origin("b", 1));
    let first = given.record(newer.clone()).hash();
    given.record(newer);
    assert_eq!(given.chosen().0, first);
    assert_eq!(listed_after(&given.state, None, None, 10).len(), 3);
}

#[test]
fn the_real_event_supersedes_its_stand_in() {
    let mut given = Given::default();
    let real = Given::default().write(of_f()).unwrap().hash();
    let stand_in = given.import(
        "T",
        Origin {
            stands_in_for: Some(real),
            ..origin("a", 0)
        },
    );
    assert_eq!(given.write(of_f()).unwrap().hash(), real);
    given.record(stand_in);
    assert_eq!(feature::require(&given.state, "f").unwrap().heads, [real]);
}

#[test]
fn each_list_is_stored_and_named_under_its_key() {
    for &field in Field::ALL {
        let mut body = HandoffWritten::default();
        body.list_mut(field).push("item".to_owned());

        let stored = serde_json::to_value(&body).unwrap();
        assert_eq!(stored[field.key()][0], "item", "{field:?}");
        assert_eq!(serde_json::to_value(field).unwrap(), field.key());
    }
    assert!(Field::paths().eq(Field::PATHS));
}
