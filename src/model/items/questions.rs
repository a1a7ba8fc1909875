//! Asking and answering. The asker is a role, or the feature's handoff.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::cells::{forget, release_same, revive};
use super::{Held, ItemKind, ItemRef, all, hold, hold_anew, was_forgotten};
use crate::event::{Event, Timestamp};
use crate::model::{Key, State};

/// What an asker has open, and what was answered since it last wrote.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Asked {
    open: Vec<String>,
    answered: Vec<String>,
}

fn asked_key(event: &Event, role: Option<&str>) -> Key<Asked> {
    Key::table("asked")
        .and(event.feature())
        .and(role.unwrap_or_default())
}

fn question(event: &Event, role: Option<&str>, index: usize, text: &str) -> Held {
    let mut held = Held::new(event, ItemKind::Question, index, text);
    held.item.role = role.map(str::to_owned);
    held
}

/// Ends the asker's question that has this text, whichever event asked it.
fn close_question(state: &mut State, event: &Event, role: Option<&str>, text: &str) {
    release_same(state, &question(event, role, 0, text), event);
}

/// Replaces an asker's open questions. One that is asked again keeps its id, and one that was
/// answered while the asker worked stays answered.
pub(in crate::model) fn ask(
    state: &mut State,
    event: &Event,
    role: Option<&str>,
    questions: &[String],
    time: Timestamp,
) {
    let key = asked_key(event, role);
    let before = match state.get(&key) {
        Some(before) => before,
        None if questions.is_empty() => return,
        None => Asked::default(),
    };

    let asked_now: HashSet<_> = questions.iter().collect();
    for text in &before.open {
        if !asked_now.contains(text) {
            close_question(state, event, role, text);
        }
    }

    let answered: HashSet<_> = before.answered.iter().collect();
    for (index, text) in questions.iter().enumerate() {
        if answered.contains(text) {
            continue;
        }
        let mut held = question(event, role, index, text);
        held.item.time = time;
        hold(state, held);
    }

    let asked = Asked {
        open: questions.to_vec(),
        answered: Vec::new(),
    };
    state.put(key, asked);
}

/// Closes a question by its text, and makes the answer stand.
pub(in crate::model) fn settle(
    state: &mut State,
    event: &Event,
    role: Option<&str>,
    question: Option<&str>,
    mut answer: Held,
) {
    if let Some(text) = question {
        close_question(state, event, role, text);
        state.update(asked_key(event, role), |asked| {
            asked.answered.push(text.to_owned());
        });
    }

    answer.item.question = question.map(str::to_owned);
    answer.item.role = role.map(str::to_owned);
    // An answer that is given again is the newest word on the matter.
    hold_anew(state, answer, event);
}

/// Whether a handoff's question with this text has been answered or forgotten.
pub fn is_settled(state: &State, feature: &str, question: &str) -> bool {
    let answers = all(state, ItemKind::Answer, feature, None);
    let mut answered = answers.iter().filter_map(|it| it.question.as_deref());
    answered.any(|asked| asked == question) || was_forgotten(state, feature, question)
}

/// Ends some items of the event's feature, and makes others stand again.
pub(in crate::model) fn end_and_revive(
    state: &mut State,
    event: &Event,
    ends: &[ItemRef],
    revives: &[ItemRef],
) {
    for &at in ends {
        forget(state, at, event);
    }

    for &at in revives {
        let Some(Held { item, .. }) = revive(state, at, event) else {
            continue;
        };
        if item.kind == ItemKind::Question {
            state.update(asked_key(event, item.role.as_deref()), |asked| {
                asked.answered.retain(|text| *text != item.text);
                asked.open.push(item.text);
            });
        }
    }
}
