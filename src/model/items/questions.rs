//! Asking and answering. The asker is a role, or the feature's handoff.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::{Held, ItemKind, hold, release_same};
use crate::event::{Event, Timestamp};
use crate::model::{Key, State};

/// What an asker has open, and what was answered since it last wrote.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Asked {
    open: Vec<String>,
    answered: Vec<String>,
}

fn asked_key(feature: &str, asker: &str) -> Key<Asked> {
    Key::table("asked").and(feature).and(asker)
}

fn question(event: &Event, role: Option<&str>, index: usize, text: &str) -> Held {
    let mut held = Held::new(event, ItemKind::Question, index, text);
    held.item.role = role.map(str::to_owned);
    held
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
    let key = asked_key(event.feature(), role.unwrap_or_default());
    let before = match state.get(&key) {
        None if questions.is_empty() => return,
        before => before.unwrap_or_default(),
    };
    let answered: HashSet<_> = before.answered.iter().collect();
    let open: HashMap<_, _> = questions
        .iter()
        .enumerate()
        .rev()
        .map(|(index, text)| (text, index))
        .collect();
    for dropped in before.open.iter().filter(|text| !open.contains_key(text)) {
        release_same(state, &question(event, role, 0, dropped), event);
    }
    for (text, index) in open
        .into_iter()
        .filter(|(text, _)| !answered.contains(text))
    {
        let mut held = question(event, role, index, text);
        held.item.time = time;
        hold(state, held);
    }
    state.put(
        key,
        Asked {
            open: questions.to_vec(),
            answered: Vec::new(),
        },
    );
}

/// Closes a question by its text, and makes the answer stand.
pub(in crate::model) fn settle(
    state: &mut State,
    event: &Event,
    role: Option<&str>,
    asked: Option<&str>,
    mut answer: Held,
) {
    if let Some(asked) = asked {
        release_same(state, &question(event, role, 0, asked), event);
        state.update(
            asked_key(event.feature(), role.unwrap_or_default()),
            |cell| cell.answered.push(asked.to_owned()),
        );
    }
    answer.item.question = asked.map(str::to_owned);
    answer.item.role = role.map(str::to_owned);
    // Given again, it is the newest word on the matter.
    release_same(state, &answer, event);
    hold(state, answer);
}
