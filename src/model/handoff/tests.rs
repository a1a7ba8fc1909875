use super::*;
use crate::error::{ErrorKind, Result};
use crate::event::{Event, Hash, Timestamp};
use crate::model::feature::{self, FeatureState};
use crate::model::items::{self, Held, ItemKind};
use crate::model::lifecycle;
use crate::model::testing::{Given, START};
use crate::model::{Draft, Origin, body_of};

impl Given {
    fn write(&mut self, new: NewHandoff) -> Result<Event> {
        let branch = branch_key(self.branch, None);
        let naming = Naming {
            session: self.session,
            is_session_inferred: false,
            branch: &branch,
        };
        let feature = name_feature(&self.state, &new, naming)?;

        let previous = self.current_handoff(&feature).map(Earlier::only);
        let decided = decide(&self.state, feature, &new, previous.as_ref())?;
        Ok(self.record(Draft::new(Some(&decided.feature), &decided.body)))
    }

    /// Writes the handoff, and gives the feature that it went to.
    fn feature_of(&mut self, new: NewHandoff) -> String {
        self.write(new).unwrap().feature().to_owned()
    }

    fn current_handoff(&self, feature: &str) -> Option<RecordedHandoff> {
        let hash = feature::find(&self.state, feature)?.handoff?.rank.hash;
        let event = self.events.iter().find(|event| event.hash() == hash)?;
        Some(RecordedHandoff {
            event: event.clone(),
            body: body_of(event)?,
        })
    }

    fn import(&self, task: &str, origin: Origin) -> Draft {
        let new = NewHandoff::new().task(task);
        let decided = decide_import(&self.state, "f".into(), &new, origin).unwrap();
        Draft::new(Some("f"), &decided.body)
    }

    /// The item at a place, such as `q1`, in the event.
    fn item(&self, event: &Event, place: &str) -> Held {
        items::resolve(&self.state, &format!("{:.8}-{place}", event.hash())).unwrap()
    }

    fn texts(&self, kind: ItemKind) -> Vec<String> {
        let items = items::all(&self.state, kind, "f", None);
        items.into_iter().map(|item| item.text).collect()
    }

    fn chosen(&self) -> (Hash, Choice) {
        let branch = branch_key(self.branch, None);
        let reader = Reader {
            session: self.session,
            briefing: &Briefing::default(),
            branch: &branch,
        };
        let (_, rank, choice) = choose(&self.state, None, reader).unwrap();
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
    assert_eq!(given.feature_of(task("First task")), "first-task");

    let done = task("Reworded").status(Status::Done);
    assert_eq!(given.feature_of(done), "first-task");
    assert_eq!(given.feature_of(task("Second task")), "second-task");

    let again = task("Second task").new_feature(true);
    assert_eq!(given.feature_of(again), "second-task-2");
}

#[test]
fn tasks_that_differ_only_past_the_slug_stay_apart() {
    let mut given = Given::default();
    let long = |end| task(&format!("{} {end}", "word ".repeat(12)));

    let first = given.feature_of(long("alpha"));
    let second = given.feature_of(long("beta"));
    assert_ne!(first, second);
    assert_eq!(given.feature_of(long("beta")), second);
}

#[test]
fn tasks_that_differ_only_in_signs_stay_apart() {
    let mut given = Given::default();

    let first = given.feature_of(task("Port to C++"));
    assert_ne!(given.feature_of(task("Port to C#")), first);
    assert_eq!(given.feature_of(task("port to C++.")), first);
}

#[test]
fn a_task_is_needed_only_for_an_unknown_feature() {
    let mut given = Given::default();
    let without_task = || NewHandoff::new().feature("f");

    let error = given.write(without_task()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Usage);
    let error = given.write(of_f().update(true)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NotFound);

    let first = given.write(of_f()).unwrap();
    let second: HandoffWritten = body_of(&given.write(without_task()).unwrap()).unwrap();
    assert_eq!(second.task, "T");
    assert_eq!(second.follows, [first.hash()]);
}

#[test]
fn an_update_does_not_revive_what_was_forgotten_or_answered() {
    let mut given = Given::default();
    let new = of_f()
        .list(Field::Decisions, ["d"])
        .list(Field::OpenQuestions, ["q1", "q2"]);
    let event = given.write(new).unwrap();
    given.record(items::decide_forget(&given.item(&event, "d1")));
    given.record(items::decide_answer(&given.item(&event, "q1"), "yes").unwrap());

    given.write(of_f().update(true)).unwrap();

    assert!(given.texts(ItemKind::Decision).is_empty());
    assert_eq!(given.texts(ItemKind::Question), ["q2"]);
    assert_eq!(given.texts(ItemKind::Answer), ["yes"]);
    assert_eq!(
        given.item(&event, "q2").item.text,
        "q2",
        "a question that is carried over keeps its id"
    );
}

#[test]
fn a_question_answered_while_its_asker_worked_stays_answered() {
    let mut given = Given::default();
    let asking = || of_f().list(Field::OpenQuestions, ["q"]);
    let event = given.write(asking()).unwrap();
    given.record(items::decide_answer(&given.item(&event, "q1"), "yes").unwrap());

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
    given.session = None;
    given.branch = Some("b");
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

    let feature = feature::require(&given.state, "f").unwrap();
    given.record(lifecycle::decide_state(&feature, FeatureState::Abandoned, None).unwrap());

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
    let of_view = Origin {
        stands_in_for: Some(real),
        ..origin("a", 0)
    };
    let stand_in = given.import("T", of_view);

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
}
