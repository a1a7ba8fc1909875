//! The items that stand, as the state keeps them: by their lists, their ids and their texts.

use serde::{Deserialize, Serialize};

use super::{Item, ItemKind, ItemRef};
use crate::event::{Event, Hash, Order};
use crate::model::{Direction, Key, State};
use crate::text::is_blank;

/// An item that stands, with what is needed to find its cells again.
#[derive(Clone, Serialize, Deserialize)]
pub struct Held {
    pub at: ItemRef,
    /// The clock of its event, by which its list is sorted.
    pub clock: u64,
    pub item: Item,
}

impl Held {
    /// The item at `index` in one of the event's lists.
    pub fn new(event: &Event, kind: ItemKind, index: usize, text: &str) -> Self {
        let at = ItemRef::new(event, kind, index);
        let item = Item {
            id: at.short_id(),
            kind,
            text: text.to_owned(),
            time: event.header().time,
            feature: event.header().feature.clone(),
            question: None,
            role: None,
            rationale: None,
        };
        Self {
            at,
            clock: event.header().clock,
            item,
        }
    }

    fn feature(&self) -> &str {
        self.item.feature.as_deref().unwrap_or_default()
    }

    fn list_key(&self) -> Key<Item> {
        let order = Order {
            clock: self.clock,
            hash: self.at.event,
        };
        list(self.at.kind, self.feature(), self.item.role.as_deref())
            .order(order)
            .number(self.at.position.into())
    }

    /// The key that items share if they say the same, whichever events made them.
    fn text_key(&self) -> Key<ItemRef> {
        let role = self.item.role.as_deref().unwrap_or_default();
        let question = self.item.question.as_deref().unwrap_or_default();
        let content = Hash::of([role, question, &self.item.text].join("\0"));

        Key::table("item-text")
            .and(self.feature())
            .and(self.at.kind.letter())
            .hash(content)
    }
}

/// The items that a short id may name. The hash comes last, so that any start of it is a prefix.
pub(super) fn by_id(kind: ItemKind, position: u32, hash_prefix: &str) -> Key<Held> {
    Key::table("item")
        .and(kind.letter())
        .number(position.into())
        .starting(hash_prefix)
}

fn id_key(at: ItemRef) -> Key<Held> {
    by_id(at.kind, at.position, &at.event.to_string())
}

fn lists(kind: ItemKind) -> Key<Item> {
    Key::table("items").and(kind.letter())
}

fn list(kind: ItemKind, feature: &str, role: Option<&str>) -> Key<Item> {
    lists(kind).and(feature).and(role.unwrap_or_default())
}

/// The newest `limit` items of a kind, oldest first: those of a role, or else the feature's own.
pub fn newest(
    state: &State,
    kind: ItemKind,
    feature: &str,
    role: Option<&str>,
    limit: usize,
) -> Vec<Item> {
    let mut items = state.scan(&list(kind, feature, role), Direction::Descending, limit);
    items.reverse();
    items
}

/// All the items of a kind, oldest first: those of a role, or else the feature's own.
pub fn all(state: &State, kind: ItemKind, feature: &str, role: Option<&str>) -> Vec<Item> {
    state.all(&list(kind, feature, role))
}

/// Items of a kind from the handoff and from every role, in one feature or in all.
pub fn of_everyone(
    state: &State,
    kind: ItemKind,
    feature: Option<&str>,
    limit: usize,
) -> Vec<Item> {
    let prefix = lists(kind).and_if_some(feature);
    state.scan(&prefix, Direction::Ascending, limit)
}

fn forgotten_key(feature: &str, text: &str) -> Key<bool> {
    Key::table("forgotten").and(feature).hash(Hash::of(text))
}

pub fn was_forgotten(state: &State, feature: &str, text: &str) -> bool {
    state.get(&forgotten_key(feature, text)).is_some()
}

/// The item, unless it has been answered, forgotten or replaced.
pub fn standing(state: &State, at: ItemRef) -> Option<Held> {
    state.get(&id_key(at))
}

/// Makes an item stand, unless it is blank or the same one stands already.
pub(in crate::model) fn hold(state: &mut State, held: Held) {
    let text_key = held.text_key();
    if is_blank(&held.item.text) || state.get(&text_key).is_some() {
        return;
    }

    state.put(text_key, held.at);
    state.put(held.list_key(), held.item.clone());
    state.put(id_key(held.at), held);
}

/// Makes an item stand as the newest of its list, in place of one that says the same.
pub(in crate::model) fn hold_anew(state: &mut State, held: Held, event: &Event) {
    release_same(state, &held, event);
    hold(state, held);
}

/// Ends an item.
fn release(state: &mut State, at: ItemRef, event: &Event) {
    let Some(held) = standing(state, at) else {
        return;
    };
    // Only a feature's own events may change its cells.
    if held.feature() != event.feature() {
        return;
    }

    state.remove(held.text_key());
    state.remove(held.list_key());
    state.remove(id_key(at));
    state.put(ended_key(at), held);
}

/// Items that no longer stand are kept, so that what ended them can be taken back.
fn ended_key(at: ItemRef) -> Key<Held> {
    Key::table("ended")
        .hash(at.event)
        .and(at.kind.letter())
        .number(at.position.into())
}

/// The item, if it once stood and no longer does.
pub fn ended(state: &State, at: ItemRef) -> Option<Held> {
    state.get(&ended_key(at))
}

/// Ends an item for good: an old view may still list it, and reading that must not bring it back.
pub(super) fn forget(state: &mut State, at: ItemRef, event: &Event) {
    if let Some(held) = standing(state, at) {
        let key = forgotten_key(event.feature(), &held.item.with_reason());
        state.put(key, true);
    }
    release(state, at, event);
}

/// Makes an ended item stand again, with its id and its place, and gives it.
pub(super) fn revive(state: &mut State, at: ItemRef, event: &Event) -> Option<Held> {
    let held = ended(state, at)?;
    if held.feature() != event.feature() {
        return None;
    }

    state.remove(ended_key(at));
    state.remove(forgotten_key(event.feature(), &held.item.with_reason()));
    hold(state, held.clone());
    Some(held)
}

/// Ends the item that says the same as `like`, if one stands.
pub(super) fn release_same(state: &mut State, like: &Held, event: &Event) {
    if let Some(at) = state.get(&like.text_key()) {
        release(state, at, event);
    }
}
