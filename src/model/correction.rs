//! Events about the ledger itself: repairs and redactions.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{Action, Body, Concern, Key, Mentions, State};
use crate::event::{ChainId, Event, Hash};
use crate::text::counted;

/// A run of events that a chain lacks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Gap {
    /// The chain.
    pub chain: ChainId,
    /// The `seq` of the first missing event.
    pub first: u64,
    /// The `seq` of the last missing event.
    pub last: u64,
}

/// Damaged lines were set aside, and lost events acknowledged.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct LedgerRepaired {
    /// How many lines were taken out of the log.
    pub lines_set_aside: usize,
    /// The events that are lost, or whose link to the event after them is.
    pub gaps: Vec<Gap>,
}

impl Action for LedgerRepaired {
    fn apply(&self, _: &mut State, _: &Event) {}

    fn describe(&self) -> String {
        let lines = counted(self.lines_set_aside, "line");
        let gaps = counted(self.gaps.len(), "gap");
        format!("repaired the ledger: {lines} set aside, {gaps}")
    }

    fn blank(&mut self) {}

    fn mentions(&self) -> Mentions {
        Mentions::none()
    }

    fn bears_on() -> &'static [Concern] {
        &[]
    }
}

/// Another event's body is withdrawn. The header's feature is the target's.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct EventRedacted {
    /// The event whose body becomes null.
    pub target: Hash,
    /// Why.
    pub reason: String,
    /// The target's body with its prose blanked, which is applied in its place.
    pub kept: Box<RawValue>,
}

impl Action for EventRedacted {
    fn apply(&self, state: &mut State, event: &Event) {
        let kept = self.kept.get().to_owned();
        state.put(kept_key(event.feature(), self.target), kept);

        let redaction = (event.hash(), self.target);
        state.put(redactions_key().order(event.order()), redaction);
    }

    fn describe(&self) -> String {
        format!("redacted event {}: {}", self.target.short(), self.reason)
    }

    fn blank(&mut self) {}

    fn mentions(&self) -> Mentions {
        Mentions::none()
    }

    fn bears_on() -> &'static [Concern] {
        &[]
    }
}

fn redactions_key() -> Key<(Hash, Hash)> {
    Key::table("redaction")
}

/// Each redaction, with its target.
pub fn redactions(state: &State) -> Vec<(Hash, Hash)> {
    state.all(&redactions_key())
}

fn kept_key(feature: &str, target: Hash) -> Key<String> {
    Key::table("redacted").and(feature).and(&target.to_string())
}

/// What a redaction left in place of the event's body.
pub fn kept_body(state: &State, event: &Event) -> Option<String> {
    // The chains are valid only together with their redactions and repairs. So a redaction that
    // names one of those has no effect, even if another store wrote it.
    let kind = event.header().kind.as_str();
    if kind == EventRedacted::TYPE || kind == LedgerRepaired::TYPE {
        return None;
    }
    state.get(&kept_key(event.feature(), event.hash()))
}

fn missing_key() -> Key<Hash> {
    Key::table("missing-body")
}

pub(super) fn note_missing_body(state: &mut State, event: &Event) {
    state.put(missing_key().order(event.order()), event.hash());
}

/// The events whose bodies are null although no redaction names them.
pub fn missing_bodies(state: &State) -> Vec<Hash> {
    state.all(&missing_key())
}

fn unread_key(feature: &str) -> Key<Hash> {
    Key::table("unread").and(feature)
}

/// Remembers an event that this release cannot read, and that may bear on a gate.
pub(super) fn note_unread(state: &mut State, event: &Event) {
    state.put(unread_key(event.feature()), event.hash());
}

/// An event that keeps the feature's gates shut until a later release reads it.
pub fn unread(state: &State, feature: &str) -> Option<Hash> {
    state.get(&unread_key(feature))
}
