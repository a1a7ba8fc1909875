//! Folds one event into the state.

use super::origin::claim_key;
use super::{Concern, EventType, Key, State, action_of, correction, feature};
use crate::event::{Event, FORMAT, Order};

/// Raise this when a cell's shape or an `apply` changes, so that caches are rebuilt.
pub const STATE_VERSION: u32 = 8;

/// The place in the ledger of the feature's last folded event.
fn folded_key(feature: &str) -> Key<Order> {
    Key::table("folded").and(feature)
}

/// Whether the event can be applied on top of the state, without refolding its feature.
pub fn is_next(state: &State, event: &Event) -> bool {
    let last_folded = state.get(&folded_key(event.feature()));
    last_folded.is_none_or(|last| last < event.order())
}

/// Folds an event into the state. `body` is the event's own, or the one that a redaction left.
pub fn apply(state: &mut State, event: &Event, body: Option<&str>) {
    state.act_for(event.feature());
    state.update(folded_key(event.feature()), |last| *last = event.order());

    if body.is_none() {
        correction::note_missing_body(state, event);
    }
    let Some(action) = body.and_then(|body| action_of(event, body)) else {
        if may_bear_on_gates(event) {
            correction::note_unread(state, event);
        }
        return;
    };

    let mut time = event.header().time;
    if let Some(origin) = action.origin() {
        // Two machines may import the same record, and only the first import counts.
        if !claim_key(state, origin.key, event) {
            return;
        }
        time = origin.time;
    }
    feature::note_activity(state, event, time);
    action.apply(state, event);
}

/// Whether an event that cannot be read might have shut a gate.
fn may_bear_on_gates(event: &Event) -> bool {
    let header = event.header();
    header.critical
        || header.v > FORMAT
        || EventType::of_event(event).is_some_and(|known| known.bears_on(Concern::Gates))
}
