//! Where a record came from, if it was not given to a command directly.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Key, State};
use crate::event::{Event, Hash, Timestamp};

/// Where an imported record came from.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Origin {
    /// Made from the source's text. Of a feature's events with one key, only the first counts.
    pub key: Hash,
    /// When the record was first made.
    pub time: Timestamp,
    /// Who made it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub actor: Option<String>,
    /// The session that made it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// The branch that it names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// The commit that it names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    #[doc = "The event, not known here at the time, of which the source is a view. That event \
        supersedes this one."]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stands_in_for: Option<Hash>,
    /// Present if the source is a note in its writer's own form, which a brief shows as it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<NoteOrigin>,
}

/// What was seen of a note when it was imported.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NoteOrigin {
    /// Where its time comes from.
    pub dated_by: DatedBy,
    /// True if it was a file in the project.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub in_project: bool,
    /// True if the handoff also keeps work that was recorded since the note's last import.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub merged: bool,
}

/// Where a note's time comes from.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DatedBy {
    /// Its own text, or its file's name.
    Text,
    /// The last commit of its file.
    Commit,
    /// Its file's time, or the time of the import.
    File,
}

impl Origin {
    /// When the event's record was first made: elsewhere if it has an origin, or else by the event.
    pub fn time_or_own(origin: Option<&Self>, event: &Event) -> Timestamp {
        match origin {
            Some(origin) => origin.time,
            None => event.header().time,
        }
    }
}

/// The file that a record was read from.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Source {
    /// The file's path in the project, or its bare name if it lies outside.
    pub path: String,
    /// The record's text, decoded and with secrets masked.
    pub text: String,
}

/// The events that recorded the source with this key, one for each feature.
fn source_keys(key: Hash) -> Key<Hash> {
    Key::table("key").hash(key)
}

/// Gives a source's key to the event, and says whether it could. It cannot if an earlier event of
/// its feature holds the key.
pub(super) fn claim_key(state: &mut State, key: Hash, event: &Event) -> bool {
    let key = source_keys(key).and(event.feature());
    if state.get(&key).is_some() {
        return false;
    }
    state.put(key, event.hash());
    true
}

/// The event that recorded the source with this key.
pub fn recorded_source(state: &State, key: Hash) -> Option<Hash> {
    state.last(&source_keys(key))
}
