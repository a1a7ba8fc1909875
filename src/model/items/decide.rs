//! From a command about an item to its event.

use super::cells::by_id;
use super::{Held, ItemForgotten, ItemKind, QuestionAnswered};
use crate::error::{Error, Result};
use crate::limits;
use crate::model::{Direction, Draft, State};

/// Finds what a short id names.
pub fn resolve(state: &State, id: &str) -> Result<Held> {
    const WHERE: &str = "copy an id, such as 5f0c2a91-q1, from `handoff resume --full`";
    let lower = id.trim().trim_matches(['[', ']', '`']).to_lowercase();
    let prefix = lower.split_once('-').and_then(|(hash, place)| {
        let kind = ItemKind::ALL
            .into_iter()
            .find(|kind| place.starts_with(kind.letter()))?;
        (hash.len() >= 4).then_some(by_id(kind, place[1..].parse().ok()?, hash))
    });
    let prefix = prefix
        .ok_or_else(|| Error::not_found(format!("`{id}` is not the id of an item"), WHERE))?;
    let mut found = state.scan(&prefix, Direction::Ascending, 2);
    if let [first, second] = &found[..] {
        let (first, second) = (first.at.event, second.at.event);
        return Err(Error::refused(
            format!("`{id}` names items of two events"),
            format!("start it with {first:.16} or {second:.16}"),
        ));
    }
    found.pop().ok_or_else(|| {
        Error::not_found(format!("nothing open or standing has the id `{id}`"), WHERE)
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
    Draft::new(
        held.item.feature.as_deref(),
        &ItemForgotten { item: held.at },
    )
}
