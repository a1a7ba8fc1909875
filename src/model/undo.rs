//! Taking an action back. The ledger keeps the action, and a new event cancels what it did.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::feature::{self, FeatureState};
use super::handoff::{self, Earlier, Field, HandoffWritten, RecordedHandoff, mark_carried};
use super::items::{self, ItemKind, ItemRef};
use super::{Action, Concern, Key, Mentions, Origin, State};
use crate::event::{Event, Hash};

/// An answer, a forget, a close or a feature's first handoff was taken back. A later handoff is
/// taken back by another `handoff.written`.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct ActionUndone {
    /// The event that is taken back.
    pub event: Hash,
    /// The items that it made, which end.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ends: Vec<ItemRef>,
    /// The items that it ended, which stand again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub revives: Vec<ItemRef>,
    /// The feature's current handoff, if it is left with none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub withdraws: Option<Hash>,
    /// True if the event put the feature away, so that it is open again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub reopens: bool,
}

fn undone_key(event: Hash) -> Key<Hash> {
    Key::table("undone").hash(event)
}

/// The event that took this one back.
pub fn undone_by(state: &State, event: Hash) -> Option<Hash> {
    state.last(&undone_key(event))
}

pub(super) fn note_undone(state: &mut State, undone: Hash, by: &Event) {
    // The feature is part of the key, since each cell must have one owner.
    state.put(undone_key(undone).and(by.feature()), by.hash());
}

impl ActionUndone {
    /// Leaves the feature with no handoff, unless another has come meanwhile.
    fn withdraw_handoff(&self, state: &mut State, event: &Event) {
        let current = feature::find(state, event.feature()).and_then(|feature| feature.handoff);
        let Some(mark) = current else {
            return;
        };
        if self.withdraws != Some(mark.rank.hash) {
            return;
        }

        note_undone(state, mark.rank.hash, event);
        handoff::unlist(state, &mark);
        items::ask(state, event, None, &[], event.header().time);
        feature::change(state, event, |feature| {
            feature.handoff = None;
            feature.heads.clear();
            if feature.ticket.is_none() {
                feature.state = FeatureState::Abandoned;
            }
        });
    }
}

impl Action for ActionUndone {
    fn apply(&self, state: &mut State, event: &Event) {
        note_undone(state, self.event, event);
        items::end_and_revive(state, event, &self.ends, &self.revives);
        self.withdraw_handoff(state, event);

        if self.reopens {
            feature::change(state, event, |feature| {
                // A ticket opens and closes through its own events.
                if feature.ticket.is_none() {
                    feature.state = FeatureState::Open;
                }
            });
        }
    }

    fn describe(&self) -> String {
        format!("took back event {}", self.event.short())
    }

    fn blank(&mut self) {}

    fn mentions(&self) -> Mentions {
        Mentions::none()
    }

    fn bears_on() -> &'static [Concern] {
        &[Concern::Handoff]
    }
}

/// The standing items that the handoff made or revived, as far as they still stand.
pub fn made_by(state: &State, handoff: &RecordedHandoff) -> Vec<ItemRef> {
    let mut made = handoff.body.revives.clone();
    for (field, kind) in Field::standing() {
        for index in 0..handoff.body.list(field).len() {
            made.push(ItemRef::new(&handoff.event, kind, index));
        }
    }

    made.retain(|at| items::standing(state, *at).is_some());
    made
}

/// The handoff that takes `undone` back. `before` is what the feature held when that was written,
/// and `current` its handoff now.
pub fn decide_restoring(
    state: &State,
    undone: &RecordedHandoff,
    before: Option<&Earlier>,
    current: &RecordedHandoff,
) -> HandoffWritten {
    let mut body = match before {
        Some(before) if current.body.passes_on_the_same(&undone.body) => as_it_was(before, undone),
        _ => without_its_changes(state, undone, before, current),
    };

    // A question that has been answered since stays answered.
    let feature = undone.event.feature();
    let open = items::all(state, ItemKind::Question, feature, None);
    body.open_questions.retain(|question| {
        open.iter().any(|item| item.text == *question)
            || !items::is_settled(state, feature, question)
    });

    // A handoff that is restored as it was carries nothing from the current one.
    let mut sources = Vec::new();
    if body.imported.is_none() {
        sources.push(current);
    }
    if let Some(before) = before {
        sources.extend(before.heads());
    }
    mark_carried(&mut body, &sources, &HandoffWritten::default());
    if let Some(origin) = &body.imported {
        // What the restored handoff said itself is exactly as old as it is.
        body.carried.retain(|group| group.time != origin.time);
    }

    body.follows = vec![current.event.hash(), undone.event.hash()];
    if let Some(before) = before {
        body.follows.push(before.current.event.hash());
    }
    body.follows.dedup();

    body.undoes = Some(undone.event.hash());
    body.ends = made_by(state, undone);
    body.revives.clone_from(&undone.body.ends);

    // The views that show the handoff which is taken back must show this one.
    body.md_path.clone_from(&undone.body.md_path);
    body.jsonl = undone.body.jsonl;
    body.jsonl_path.clone_from(&undone.body.jsonl_path);
    body
}

/// The handoff from before, with the time, the writer and the commit that it had.
fn as_it_was(before: &Earlier, undone: &RecordedHandoff) -> HandoffWritten {
    let restored = &before.current;
    let mut body = said_by(before);

    body.files.clone_from(&restored.body.files);
    body.found.clone_from(&restored.body.found);
    body.imported = Some(Origin {
        // If two machines take the same handoff back, that counts once.
        key: Hash::of(format!("undo {}", undone.event.hash())),
        time: restored.time(),
        actor: restored.actor().map(str::to_owned),
        session: restored.session().map(str::to_owned),
        branch: restored.branch().map(str::to_owned),
        commit: restored.commit().map(str::to_owned),
        stands_in_for: None,
        note: restored.body.note(),
    });
    body
}

/// All that the handoffs said, short of their standing items.
fn said_by(handoffs: &Earlier) -> HandoffWritten {
    let mut body = HandoffWritten {
        task: handoffs.current.body.task.clone(),
        status: handoffs.current.body.status.clone(),
        ..HandoffWritten::default()
    };
    for handoff in handoffs.heads() {
        body.append_all(&handoff.body);
    }
    body
}

/// The current handoff, less what `undone` added and with what it removed. Later work stays.
fn without_its_changes(
    state: &State,
    undone: &RecordedHandoff,
    before: Option<&Earlier>,
    current: &RecordedHandoff,
) -> HandoffWritten {
    let mut body = Earlier::only(current.clone()).kept(state);
    let was = before.map(said_by).unwrap_or_default();

    body.files.clone_from(&current.body.files);
    body.found.clone_from(&current.body.found);

    let mut added = undone.body.clone();
    added.remove_all(&was);
    body.remove_all(&added);

    let mut removed = was.clone();
    removed.remove_all(&undone.body);
    removed.remove_finished(&body.accomplished);
    body.append_all(&removed);

    if before.is_some() && body.task == undone.body.task {
        body.task = was.task;
    }
    if before.is_some() && body.status == undone.body.status {
        body.status = was.status;
    }
    body
}
