//! State as small typed cells under ordered keys, so that a command touches only what it needs.
//!
//! Every cell is owned by one feature, and only that feature's events change it. That is what lets
//! a late event refold one feature and leave the rest alone.

use std::any::Any;
use std::collections::{BTreeMap, HashSet};
use std::marker::PhantomData;
use std::ops::Range;
use std::rc::Rc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::event::{Hash, Order};

/// Ends each named part of a key.
const SEPARATOR: u8 = 0;
/// Stands for a zero byte inside a name. UTF-8 never uses this byte.
const ESCAPED_ZERO: u8 = 0xfe;
/// No part starts with this byte, so it sorts after every key that extends a prefix.
const PAST_THE_END: u8 = 0xff;
/// Enough for nearly every key, so that building one allocates once.
const USUAL_KEY_BYTES: usize = 96;
/// How much of an event's hash a key holds, to tell apart events with the same clock.
const ORDER_HASH_BYTES: usize = 8;

/// The key of a cell that holds a `T`, or the prefix of such keys.
///
/// A key is a table's name followed by parts, and keys sort part by part. So the cells under a
/// prefix lie side by side, and can be read as a list.
pub struct Key<T> {
    bytes: Vec<u8>,
    holds: PhantomData<T>,
}

impl<T> Key<T> {
    /// Starts a key in the table of this name, which no other table may have.
    pub fn table(name: &str) -> Self {
        let empty = Self {
            bytes: Vec::with_capacity(USUAL_KEY_BYTES),
            holds: PhantomData,
        };
        empty.and(name)
    }

    /// Adds a whole part.
    pub fn and(self, part: &str) -> Self {
        let mut key = self.starting(part);
        key.bytes.push(SEPARATOR);
        key
    }

    /// Narrows a prefix by a part, such as a feature's name, if one is given.
    pub fn and_if_some(self, part: Option<&str>) -> Self {
        match part {
            Some(part) => self.and(part),
            None => self,
        }
    }

    /// Leaves the last part open, to match every part that starts this way.
    pub fn starting(mut self, part: &str) -> Self {
        let escape = |byte| {
            if byte == SEPARATOR {
                ESCAPED_ZERO
            } else {
                byte
            }
        };
        self.bytes.extend(part.bytes().map(escape));
        self
    }

    /// Adds the first half of a hash, which stands for a text of any length.
    pub fn hash(self, hash: Hash) -> Self {
        self.starting(&format!("{hash:.32}"))
    }

    /// Adds a part that sorts by its value.
    pub fn number(mut self, number: u64) -> Self {
        // With its top bit clear, a number cannot start with the byte that ends a span.
        let number = number.min(u64::MAX >> 1);
        self.bytes.extend(number.to_be_bytes());
        self
    }

    /// Adds a part that sorts as events do in the ledger.
    pub fn order(self, order: Order) -> Self {
        let mut key = self.number(order.clock);
        key.bytes.extend(&order.hash.0[..ORDER_HASH_BYTES]);
        key
    }

    /// The range of exactly the keys that extend this one.
    fn span(&self) -> Range<Vec<u8>> {
        let end = [&self.bytes[..], &[PAST_THE_END]].concat();
        self.bytes.clone()..end
    }
}

/// What a cell can hold. It is saved as JSON.
pub trait Cell: Any + Clone + Serialize + DeserializeOwned {}

impl<T: Any + Clone + Serialize + DeserializeOwned> Cell for T {}

/// A cell's value, whatever its type.
trait AnyCell: Any {
    fn json(&self) -> String;
}

impl<T: Cell> AnyCell for T {
    fn json(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }
}

/// A cell as the cache holds it.
#[derive(Clone)]
pub struct SavedCell {
    pub key: Vec<u8>,
    /// The feature whose events made it.
    pub owner: String,
    pub json: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Ascending,
    Descending,
}

/// Cells that were saved earlier.
///
/// These methods cannot fail, which keeps errors out of the rules. An implementation remembers a
/// failure instead, and whoever ran the query checks afterwards and starts over without the cells.
pub trait Saved {
    fn cell(&self, key: &[u8]) -> Option<SavedCell>;

    /// Visits the cells in `span` until `visit` returns false.
    fn cells(
        &self,
        span: Range<Vec<u8>>,
        direction: Direction,
        visit: &mut dyn FnMut(SavedCell) -> bool,
    );

    /// Notes that a cell could not be decoded, so that none of them is relied on.
    fn distrust(&self);
}

struct Change {
    owner: Rc<str>,
    /// `None` removes the saved cell.
    value: Option<Box<dyn AnyCell>>,
}

/// The fold of the ledger: saved cells, and the changes made since.
#[derive(Default)]
pub struct State {
    saved: Option<Rc<dyn Saved>>,
    changes: BTreeMap<Vec<u8>, Change>,
    /// Features whose saved cells no longer count.
    reset: HashSet<String>,
    /// The feature whose event is being applied.
    owner: Rc<str>,
}

impl State {
    /// A state that starts from saved cells.
    pub fn over(saved: Rc<dyn Saved>) -> Self {
        Self {
            saved: Some(saved),
            ..Self::default()
        }
    }

    pub fn get<T: Cell>(&self, key: &Key<T>) -> Option<T> {
        if let Some(change) = self.changes.get(&key.bytes) {
            return change.typed().cloned();
        }
        let cell = self.saved.as_ref()?.cell(&key.bytes)?;
        self.decode(&cell)
    }

    /// The first `limit` cells under `prefix`, going in `direction`.
    pub fn scan<T: Cell>(&self, prefix: &Key<T>, direction: Direction, limit: usize) -> Vec<T> {
        self.scan_span(prefix.span(), direction, limit)
    }

    pub fn all<T: Cell>(&self, prefix: &Key<T>) -> Vec<T> {
        self.scan(prefix, Direction::Ascending, usize::MAX)
    }

    pub fn last<T: Cell>(&self, prefix: &Key<T>) -> Option<T> {
        self.scan(prefix, Direction::Descending, 1).pop()
    }

    /// Up to `limit` cells under `prefix` that follow the key `after`.
    pub fn after<T: Cell>(&self, prefix: &Key<T>, after: &Key<T>, limit: usize) -> Vec<T> {
        let span = after.span().end..prefix.span().end;
        self.scan_span(span, Direction::Ascending, limit)
    }

    /// Up to `limit` cells under `prefix` that come before the key `end`, the last first.
    pub fn before<T: Cell>(&self, prefix: &Key<T>, end: &Key<T>, limit: usize) -> Vec<T> {
        let span = prefix.span().start..end.span().start;
        self.scan_span(span, Direction::Descending, limit)
    }

    /// The first `limit` cells in `span`, from the changes and from the saved cells together.
    fn scan_span<T: Cell>(
        &self,
        span: Range<Vec<u8>>,
        direction: Direction,
        limit: usize,
    ) -> Vec<T> {
        let changed = self
            .changes
            .range(span.clone())
            .filter_map(|(key, change)| {
                let value: &T = change.typed()?;
                Some((key.clone(), value.clone()))
            });
        let mut found: Vec<_> = match direction {
            Direction::Ascending => changed.take(limit).collect(),
            Direction::Descending => changed.rev().take(limit).collect(),
        };

        if let Some(saved) = &self.saved {
            let enough = found.len().saturating_add(limit);
            saved.cells(span, direction, &mut |cell| {
                if !self.changes.contains_key(&cell.key)
                    && let Some(value) = self.decode(&cell)
                {
                    found.push((cell.key, value));
                }
                found.len() < enough
            });
        }

        found.sort_by(|(one, _), (other, _)| match direction {
            Direction::Ascending => one.cmp(other),
            Direction::Descending => other.cmp(one),
        });
        found.truncate(limit);
        found.into_iter().map(|(_, value)| value).collect()
    }

    /// A saved cell's value, unless its feature has been reset.
    fn decode<T: Cell>(&self, cell: &SavedCell) -> Option<T> {
        if self.reset.contains(&cell.owner) {
            return None;
        }

        let value = serde_json::from_str(&cell.json).ok();
        if value.is_none()
            && let Some(saved) = &self.saved
        {
            saved.distrust();
        }
        value
    }

    pub fn put<T: Cell>(&mut self, key: Key<T>, value: T) {
        let change = Change {
            owner: self.owner.clone(),
            value: Some(Box::new(value)),
        };
        self.changes.insert(key.bytes, change);
    }

    pub fn remove<T>(&mut self, key: Key<T>) {
        if self.saved.is_none() {
            self.changes.remove(&key.bytes);
            return;
        }

        // A saved cell may lie under this key, so the removal itself has to be kept.
        let removal = Change {
            owner: self.owner.clone(),
            value: None,
        };
        self.changes.insert(key.bytes, removal);
    }

    /// Changes a cell in place, which stays cheap however large the cell is. A cell that is not
    /// there starts from its default.
    pub fn update<T: Cell + Default, R>(
        &mut self,
        key: Key<T>,
        change: impl FnOnce(&mut T) -> R,
    ) -> R {
        if let Some(value) = self.changes.get_mut(&key.bytes).and_then(Change::typed_mut) {
            return change(value);
        }

        let mut value = self.get(&key).unwrap_or_default();
        let result = change(&mut value);
        self.put(key, value);
        result
    }

    /// Makes `feature` the owner of the cells changed from here on.
    pub(super) fn act_for(&mut self, feature: &str) {
        if *self.owner != *feature {
            self.owner = feature.into();
        }
    }

    /// Drops all that these features' events have built, before they are folded again.
    pub fn reset(&mut self, features: &HashSet<String>) {
        self.changes
            .retain(|_, change| !features.contains(&*change.owner));
        self.reset.extend(features.iter().cloned());
    }

    pub fn reset_features(&self) -> impl Iterator<Item = &str> {
        self.reset.iter().map(String::as_str)
    }

    /// Each changed cell's key and owner.
    pub fn changed_keys(&self) -> impl Iterator<Item = (&[u8], &str)> {
        let changes = self.changes.iter();
        changes.map(|(key, change)| (key.as_slice(), &*change.owner))
    }

    /// Each changed cell's key, owner and JSON; no JSON means that it is removed.
    pub fn changes(&self) -> impl Iterator<Item = (&[u8], &str, Option<String>)> {
        self.changes.iter().map(|(key, change)| {
            let json = change.value.as_deref().map(AnyCell::json);
            (key.as_slice(), &*change.owner, json)
        })
    }
}

impl Change {
    fn typed<T: Cell>(&self) -> Option<&T> {
        let value: &dyn Any = self.value.as_deref()?;
        value.downcast_ref()
    }

    fn typed_mut<T: Cell>(&mut self) -> Option<&mut T> {
        let value: &mut dyn Any = self.value.as_deref_mut()?;
        value.downcast_mut()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;
    use std::fs;

    use regex::Regex;

    /// Two tables of one name would read each other's cells. A table is declared where its key is
    /// built, so the names are gathered from the source.
    #[test]
    fn no_two_tables_share_a_name() {
        let call = Regex::new(r#"Key(?:::<.*>)?::table\(\s*("[^"]+")?"#).unwrap();
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/src");

        let mut tables = HashMap::new();
        for entry in ignore::Walk::new(source) {
            let path = entry.unwrap().into_path();
            if path.extension().is_none_or(|extension| extension != "rs") {
                continue;
            }

            let text = fs::read_to_string(&path).unwrap();
            for found in call.captures_iter(&text) {
                let Some(name) = found.get(1) else {
                    panic!("{path:?} must name each table with a literal");
                };
                let name = name.as_str().to_owned();
                if let Some(other) = tables.insert(name.clone(), path.clone()) {
                    panic!("the table {name} is declared in {other:?} and in {path:?}");
                }
            }
        }
        assert!(tables.contains_key("\"folded\""), "no source was read");
    }
}
