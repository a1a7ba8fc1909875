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
    pub hash: Hash,
    pub folder: String,
    pub journal: Journal,
}

pub(super) fn journals() -> Key<Kept> {
    Key::table("journal")
}

pub(super) fn by_id(id: &str) -> Key<Option<(String, Hash)>> {
    Key::table("journal-id").and(id)
}

/// The journals of one feature or of all, oldest first.
pub fn all(state: &State, feature: Option<&str>) -> Vec<Kept> {
    let mut all = state.all(&feature.into_iter().fold(journals(), Key::and));
    all.sort_by(|a, b| a.journal.created.cmp(&b.journal.created));
    all
}

pub fn find(state: &State, id: &str) -> Option<Kept> {
    let (feature, hash) = state.last(&by_id(id))??;
    state.get(&journals().and(&feature).and(&hash.to_string()))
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

pub fn with_decisions(state: &State, mut journal: Journal) -> Journal {
    let decisions =
        items::newest(state, ItemKind::Decision, &journal.feature, "", usize::MAX).into_iter();
    let decision = |item: items::Item| Decision {
        timestamp: item.time.to_millis(),
        decision: item.text,
        rationale: item.rationale.unwrap_or_default(),
        id: item.id,
    };
    journal.decisions = decisions.map(decision).collect();
    journal
}

pub fn folder_for(state: &State, id: &str) -> String {
    find(state, id).map_or_else(
        || views::free_name(state, FOLDER, file_stem(id), id),
        |kept| kept.folder,
    )
}
