//! Rules that two machines each kept, and that their events break together.

use serde::{Deserialize, Serialize};

use super::{Key, State};
use crate::event::{Event, Hash};

/// An event that could not take its effect, because of another that its writer had not seen.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Clash {
    /// The feature.
    pub feature: String,
    /// The event.
    pub hash: Hash,
    /// What happened, in words.
    pub message: String,
}

fn clashes() -> Key<Clash> {
    Key::table("clash")
}

fn clash_key(event: &Event, subject: &str) -> Key<Clash> {
    clashes().and(event.feature()).and(subject)
}

/// Keeps the feature's latest clash over `subject`.
pub(super) fn note(state: &mut State, event: &Event, subject: &str, message: String) {
    let clash = Clash {
        feature: event.feature().to_owned(),
        hash: event.hash(),
        message,
    };
    state.put(clash_key(event, subject), clash);
}

/// Forgets the feature's clash over `subject`, now that a later event has taken effect.
pub(super) fn settle(state: &mut State, event: &Event, subject: &str) {
    // Removing a cell costs a write to the cache even if there is none, and mostly there is none.
    let key = clash_key(event, subject);
    if state.get(&key).is_some() {
        state.remove(key);
    }
}

/// The clashes of one feature, or of all.
pub fn all(state: &State, feature: Option<&str>) -> Vec<Clash> {
    state.all(&clashes().and_if_some(feature))
}
