//! Pinned memories: the project's rules, which every agent is told until they are forgotten.

use serde::{Deserialize, Serialize};

use super::items::{self, Held, Item, ItemKind, ItemRef};
use super::patterns::Patterns;
use super::{Key, State};
use crate::event::{Event, Hash, Order, Timestamp};
use crate::text::excerpt;

/// Stands for the recorder of a rule whose event names nobody.
const NAMELESS: &str = "an unnamed user of another store";

/// A rule of the project.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Rule {
    /// The id that `forget` takes.
    pub id: String,
    /// What it says.
    pub text: String,
    /// The files, folders and globs that it is about, from the project's top. A rule for the whole
    /// project has none.
    pub paths: Vec<String>,
    /// When it was last remembered.
    pub time: Timestamp,
    /// For a rule that arrived by sync, who pinned it, as their event declares.
    pub recorded_by: Option<String>,
}

impl Rule {
    /// The rule on one line: its text, its paths, who recorded it elsewhere, and its id.
    pub fn in_a_line(&self) -> String {
        let mut line = self.text.clone();
        if !self.paths.is_empty() {
            line += &format!(" (for {})", self.paths.join(", "));
        }
        if let Some(recorder) = &self.recorded_by {
            line += &format!(" — recorded by {recorder}");
        }
        line += &format!(" [{}]", self.id);

        excerpt(&line, usize::MAX)
    }

    /// Whether one of its paths takes in this file, which is given from the project's top. A rule
    /// with no paths is about no file in particular, and covers none.
    pub fn covers(&self, path: &str) -> bool {
        Patterns::new(&self.paths).cover(path)
    }
}

/// What makes a memory a rule. It outlives a `forget`, so that the memory is a rule again if that
/// is taken back.
#[derive(Clone, Serialize, Deserialize)]
pub struct Pin {
    /// The place in the ledger of the event that holds the memory.
    saved: Order,
    pub paths: Vec<String>,
    /// The event that asked for the pin. It is an earlier one if the text was remembered again.
    pub pinned_in: Hash,
    pinned_by: Option<String>,
}

fn pins() -> Key<Pin> {
    Key::table("pin")
}

fn pins_of_text(feature: &str, text: &str) -> Key<Pin> {
    pins().and(feature).hash(Hash::of(text))
}

impl Pin {
    /// The pin that a `memory.saved` asks for.
    pub(super) fn new(event: &Event, paths: &[String]) -> Self {
        Self {
            saved: event.order(),
            paths: paths.to_vec(),
            pinned_in: event.hash(),
            pinned_by: event.header().who(),
        }
    }

    /// Its memory, if that stands.
    fn memory(&self, state: &State) -> Option<Held> {
        let at = ItemRef {
            event: self.saved.hash,
            kind: ItemKind::Memory,
            position: 1,
        };
        items::standing(state, at)
    }

    pub fn into_rule(self, memory: Item, is_from_elsewhere: bool) -> Rule {
        let recorder = self.pinned_by.unwrap_or_else(|| NAMELESS.to_owned());
        Rule {
            id: memory.id,
            text: memory.text,
            paths: self.paths,
            time: memory.time,
            recorded_by: is_from_elsewhere.then_some(recorder),
        }
    }
}

/// The pin of the feature's standing memory with this text.
pub fn pin_of(state: &State, feature: &str, text: &str) -> Option<Pin> {
    let pins = state.all(&pins_of_text(feature, text));
    pins.into_iter().find(|pin| pin.memory(state).is_some())
}

/// Pins the event's memory as it asks, else as the memory that it is about to replace was pinned.
pub(super) fn pin_anew(state: &mut State, event: &Event, text: &str, asked_for: Option<Pin>) {
    let key = |saved: Order| pins_of_text(event.feature(), text).order(saved);

    let earlier = pin_of(state, event.feature(), text);
    if let Some(earlier) = &earlier {
        state.remove(key(earlier.saved));
    }

    if let Some(mut pin) = asked_for.or(earlier) {
        pin.saved = event.order();
        state.put(key(pin.saved), pin);
    }
}

/// The pins whose memories stand, each with its memory, oldest first.
pub fn standing(state: &State) -> Vec<(Pin, Item)> {
    let mut pins = state.all(&pins());
    pins.sort_by_key(|pin| pin.saved);

    let mut standing = Vec::new();
    for pin in pins {
        if let Some(memory) = pin.memory(state) {
            standing.push((pin, memory.item));
        }
    }
    standing
}
