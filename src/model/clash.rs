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

/// Keeps the feature's latest clash over `subject`.
pub(super) fn note(state: &mut State, event: &Event, subject: &str, message: String) {
    state.put(
        clashes().and(event.feature()).and(subject),
        Clash {
            feature: event.feature().to_owned(),
            hash: event.hash(),
            message,
        },
    );
}

pub(super) fn settle(state: &mut State, event: &Event, subject: &str) {
    let key = || clashes().and(event.feature()).and(subject);
    if state.get(&key()).is_some() {
        state.remove(key());
    }
}

pub fn all(state: &State, feature: Option<&str>) -> Vec<Clash> {
    state.all(&feature.into_iter().fold(clashes(), Key::and))
}
