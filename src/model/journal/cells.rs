//! Journals as the state keeps them.

use serde::{Deserialize, Serialize};

use super::{Decision, Journal};
use crate::error::{Error, Result};
use crate::event::Hash;
use crate::model::items::{self, ItemKind};
use crate::model::{Key, State, views};
use crate::text::names::file_stem;

/// The name under which journals claim their folders.
pub(super) const FOLDER: &str = ":journal";

/// A journal, apart from the decisions that it shares with its feature.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Kept {
    /// The event that began it.
    pub hash: Hash,
    /// The name of its view's folder.
    pub folder: String,
    pub journal: Journal,
}

fn journals() -> Key<Kept> {
    Key::table("journal")
}

/// The journal that the event `began` began.
pub(super) fn journal_key(feature: &str, began: Hash) -> Key<Kept> {
    journals().and(feature).and(&began.to_string())
}

/// For each feature, its name and the first of its events that began a journal with this id.
pub(super) fn by_id(id: &str) -> Key<Option<(String, Hash)>> {
    Key::table("journal-id").and(id)
}

/// The journals of one feature or of all, oldest first.
pub fn all(state: &State, feature: Option<&str>) -> Vec<Kept> {
    let mut all = state.all(&journals().and_if_some(feature));
    all.sort_by(|one, other| one.journal.created.cmp(&other.journal.created));
    all
}

pub fn find(state: &State, id: &str) -> Option<Kept> {
    let (feature, began) = state.last(&by_id(id)).flatten()?;
    state.get(&journal_key(&feature, began))
}

/// The journal with this id, else the latest of the feature with this name.
pub fn require(state: &State, id: &str) -> Result<Kept> {
    let found = find(state, id).or_else(|| all(state, Some(id)).pop());
    found.ok_or_else(|| {
        Error::not_found(
            format!("there is no journal `{id}`"),
            "give an id or a feature from `handoff journal list`",
        )
    })
}

/// The journal with the decisions that stand for its feature.
pub fn with_decisions(state: &State, mut journal: Journal) -> Journal {
    let standing = items::all(state, ItemKind::Decision, &journal.feature, None);
    let decisions = standing.into_iter().map(|item| Decision {
        timestamp: item.time.to_millis(),
        decision: item.text,
        rationale: item.rationale.unwrap_or_default(),
        id: item.id,
    });
    journal.decisions = decisions.collect();
    journal
}

/// The name of the journal's folder: the one that it has, or one that no other journal has.
pub fn folder_for(state: &State, id: &str) -> String {
    match find(state, id) {
        Some(kept) => kept.folder,
        None => views::free_name(state, FOLDER, file_stem(id), id),
    }
}
