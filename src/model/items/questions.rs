//! Asking and answering. The asker is a role, or the feature's handoff.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::cells::release_same;
use super::{Held, ItemKind, hold, hold_anew};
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
