//! The items that stand, as the state keeps them: by their lists, their ids and their texts.

use serde::{Deserialize, Serialize};

use super::{Item, ItemKind, ItemRef};
use crate::event::{Event, Hash, Order};
use crate::model::{Direction, Key, State};
use crate::text::is_blank;

#[derive(Clone, Serialize, Deserialize)]
pub struct Held {
    pub at: ItemRef,
    pub clock: u64,
    pub item: Item,
}

impl Held {
    /// The item at `index` in one of the event's lists.
    pub fn new(event: &Event, kind: ItemKind, index: usize, text: &str) -> Self {
        let at = ItemRef {
            event: event.hash(),
            kind,
            position: u32::try_from(index + 1).unwrap_or(u32::MAX),
        };
        let item = Item {
            id: format!("{:.8}-{}{}", at.event, kind.letter(), at.position),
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

    fn asker(&self) -> &str {
        self.item.role.as_deref().unwrap_or_default()
    }

    fn list_key(&self) -> Key<Item> {
        let order = Order {
            clock: self.clock,
            hash: self.at.event,
        };
        list(self.at.kind, self.feature(), self.asker())
            .order(order)
            .number(self.at.position.into())
    }

    fn text_key(&self) -> Key<ItemRef> {
        let text = [
            self.asker(),
            self.item.question.as_deref().unwrap_or_default(),
            &self.item.text,
        ]
        .join("\0");
        Key::table("item-text")
            .and(self.feature())
            .and(self.at.kind.letter())
            .starting(&format!("{:.32}", Hash::of(text)))
    }
}

pub(super) fn by_id(kind: ItemKind, position: u32, hash_prefix: &str) -> Key<Held> {
    Key::table("item")
        .and(kind.letter())
        .number(position.into())
        .starting(hash_prefix)
}

pub(super) fn id_key(at: ItemRef) -> Key<Held> {
    by_id(at.kind, at.position, &at.event.to_string())
}

fn lists(kind: ItemKind) -> Key<Item> {
    Key::table("items").and(kind.letter())
}

fn list(kind: ItemKind, feature: &str, asker: &str) -> Key<Item> {
    lists(kind).and(feature).and(asker)
}

/// The newest `limit` items of a kind, oldest first. `asker` is a role, or empty for the feature's own.
pub fn newest(
    state: &State,
    kind: ItemKind,
    feature: &str,
    asker: &str,
    limit: usize,
) -> Vec<Item> {
    let mut items = state.scan(&list(kind, feature, asker), Direction::Descending, limit);
    items.reverse();
    items
}

/// Items of a kind from every asker, in one feature or in all.
pub fn of_everyone(
    state: &State,
    kind: ItemKind,
    feature: Option<&str>,
    limit: usize,
) -> Vec<Item> {
    let prefix = feature.into_iter().fold(lists(kind), Key::and);
    state.scan(&prefix, Direction::Ascending, limit)
}

pub(super) fn forgotten_key(feature: &str, text: &str) -> Key<bool> {
    Key::table("forgotten")
        .and(feature)
        .starting(&format!("{:.32}", Hash::of(text)))
}

pub fn was_forgotten(state: &State, feature: &str, text: &str) -> bool {
    state.get(&forgotten_key(feature, text)).is_some()
}

pub fn standing(state: &State, at: ItemRef) -> Option<Held> {
    state.get(&id_key(at))
}

/// Makes an item stand, unless it is blank or the same one stands already.
pub(in crate::model) fn hold(state: &mut State, held: Held) {
    let text_key = held.text_key();
    if !is_blank(&held.item.text) && state.get(&text_key).is_none() {
        state.put(text_key, held.at);
        state.put(held.list_key(), held.item.clone());
        state.put(id_key(held.at), held);
    }
}

pub(super) fn release(state: &mut State, at: ItemRef, event: &Event) {
    if let Some(held) = state
        .get(&id_key(at))
        .filter(|held| held.feature() == event.feature())
    {
        state.remove(held.text_key());
        state.remove(held.list_key());
        state.remove(id_key(at));
    }
}

pub(in crate::model) fn release_same(state: &mut State, like: &Held, event: &Event) {
    if let Some(at) = state.get(&like.text_key()) {
        release(state, at, event);
    }
}
