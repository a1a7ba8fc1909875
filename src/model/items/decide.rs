//! From a command about an item to its event.

use super::cells::by_id;
use super::{Held, ItemForgotten, ItemKind, QuestionAnswered};
use crate::error::{Error, Result};
use crate::limits;
use crate::model::{Direction, Draft, Key, State};

/// The fewest digits of its event's hash that an id may have.
const FEWEST_DIGITS: usize = 4;

/// Finds what a short id names.
pub fn resolve(state: &State, id: &str) -> Result<Held> {
    const HINT: &str = "copy an id, such as 5f0c2a91-q1, from `handoff resume --full`";

    let Some(prefix) = parse_id(id) else {
        return Err(Error::not_found(
            format!("`{id}` is not the id of an item"),
            HINT,
        ));
    };
    match &state.scan(&prefix, Direction::Ascending, 2)[..] {
        [only] => Ok(only.clone()),
        [] => Err(Error::not_found(
            format!("nothing open or standing has the id `{id}`"),
            HINT,
        )),
        [first, second, ..] => Err(Error::refused(
            format!("`{id}` names items of two events"),
            format!(
                "start it with {:.16} or {:.16}",
                first.at.event, second.at.event
            ),
        )),
    }
}

/// The prefix of the items that an id may name. The id may keep the marks that a brief puts
/// around it.
fn parse_id(id: &str) -> Option<Key<Held>> {
    let id = id.trim().trim_matches(['[', ']', '`']).to_lowercase();
    let (digits, place) = id.split_once('-')?;
    if digits.len() < FEWEST_DIGITS {
        return None;
    }

    ItemKind::ALL.into_iter().find_map(|kind| {
        let position = place.strip_prefix(kind.letter())?.parse().ok()?;
        Some(by_id(kind, position, digits))
    })
}

pub fn decide_answer(held: &Held, text: &str) -> Result<Draft> {
    let item = &held.item;
    if item.kind != ItemKind::Question {
        return Err(Error::refused(
            format!("`{}` is not a question", item.id),
            "to end it, use `handoff forget`",
        ));
    }
    limits::check_not_blank("answer", text)?;
    limits::check_document_size("the answer", text.len())?;

    let body = QuestionAnswered {
        item: held.at,
        role: item.role.clone(),
        question: item.text.clone(),
        answer: text.to_owned(),
    };
    Ok(Draft::new(item.feature.as_deref(), &body))
}

pub fn decide_forget(held: &Held) -> Draft {
    let body = ItemForgotten { item: held.at };
    Draft::new(held.item.feature.as_deref(), &body)
}
