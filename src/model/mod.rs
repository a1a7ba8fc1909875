//! The rules, free of I/O: a module per protocol, each with its stored bodies, the functions that
//! decide on a command, and the `apply` that folds an event into [`State`].

mod action;
pub mod changes;
pub mod clash;
pub mod correction;
pub mod dispatch;
pub mod drift;
pub mod feature;
pub mod guard;
pub mod handoff;
pub mod index;
pub mod items;
pub mod journal;
pub mod memory;
pub mod mentions;
pub mod oversight;
pub mod progress;
pub mod provenance;
pub mod role;
pub mod schema;
mod state;
#[cfg(test)]
pub mod testing;
pub mod ticket;
pub mod views;
pub mod workflow;

pub use action::{Action, Author, Body, Draft, EVENT_TYPES, EventType, Origin, Source, body_of};
pub use state::{Direction, Key, Saved, SavedCell, State};

use crate::event::{Event, Hash, Order};

/// Raise this when a cell's shape or an `apply` changes, so that caches are rebuilt.
pub const STATE_VERSION: u32 = 1;

fn folded_key(feature: &str) -> Key<Order> {
    Key::table("folded").and(feature)
}

/// Whether the event can be applied on top of the state, without refolding its feature.
pub fn is_next(state: &State, event: &Event) -> bool {
    state
        .get(&folded_key(event.feature()))
        .is_none_or(|last| last < event.order())
}

/// Folds an event into the state. `body` is the event's own, or the one that a redaction left for it.
pub fn apply(state: &mut State, event: &Event, body: Option<&str>) {
    state.act_for(event.feature());
    state.update(folded_key(event.feature()), |last| *last = event.order());
    let Some(body) = body else {
        return correction::note_missing_body(state, event);
    };
    let Some(action) = EventType::of_event(event).and_then(|kind| (kind.parse)(body)) else {
        return correction::note_unread(state, event);
    };
    if let Some(origin) = action.origin()
        && !claim_key(state, origin.key, event)
    {
        return;
    }
    feature::note_activity(
        state,
        event,
        action
            .origin()
            .map_or(event.header().time, |origin| origin.time),
    );
    action.apply(state, event);
}

fn source_keys(key: Hash) -> Key<Hash> {
    Key::table("key").starting(&format!("{key:.32}"))
}

/// Gives a source's key to the event, unless an earlier event of its feature holds it.
fn claim_key(state: &mut State, key: Hash, event: &Event) -> bool {
    let key = source_keys(key).and(event.feature());
    let free = state.get(&key).is_none();
    if free {
        state.put(key, event.hash());
    }
    free
}

/// The event that recorded the source with this key.
pub fn recorded_source(state: &State, key: Hash) -> Option<Hash> {
    state.last(&source_keys(key))
}

/// The event as a sentence that follows its actor's name.
pub fn describe(event: &Event) -> String {
    let kind = &event.header().kind;
    match event
        .body()
        .map(|body| EventType::of_event(event).and_then(|known| (known.parse)(body)))
    {
        Some(Some(action)) => action.describe(),
        Some(None) => format!("recorded {kind}, which this version does not read"),
        None => format!("recorded {kind}, whose text was removed"),
    }
}
