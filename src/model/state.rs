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

use crate::event::Order;

/// The key of a cell that holds a `T`, or the prefix of such keys.
pub struct Key<T> {
    bytes: Vec<u8>,
    holds: PhantomData<T>,
}

impl<T> Key<T> {
    pub fn table(name: &str) -> Self {
        Self {
            bytes: Vec::with_capacity(96),
            holds: PhantomData,
        }
        .and(name)
    }

    pub fn and(self, part: &str) -> Self {
        let mut key = self.starting(part);
        key.bytes.push(0);
        key
    }

    /// Leaves the last part open, to match every part that starts this way.
    pub fn starting(mut self, part: &str) -> Self {
        // UTF-8 has no 0xfe, so a zero inside a name cannot pass for the separator.
        self.bytes
            .extend(part.bytes().map(|byte| if byte == 0 { 0xfe } else { byte }));
        self
    }

    pub fn number(mut self, number: u64) -> Self {
        self.bytes.extend(number.min(u64::MAX >> 1).to_be_bytes());
        self
    }

    pub fn order(self, order: Order) -> Self {
        let mut key = self.number(order.clock);
        key.bytes.extend(&order.hash.0[..8]);
        key
    }

    /// No part starts with 0xff, so this spans exactly the keys that extend this one.
    fn span(&self) -> Range<Vec<u8>> {
        self.bytes.clone()..[&self.bytes[..], &[0xff]].concat()
    }
}

pub trait Cell: Any + Clone + Serialize + DeserializeOwned {}

impl<T: Any + Clone + Serialize + DeserializeOwned> Cell for T {}

trait AnyCell: Any {
    fn json(&self) -> String;
}

impl<T: Cell> AnyCell for T {
    fn json(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }
}

pub struct SavedCell {
    pub key: Vec<u8>,
    pub owner: String,
    pub json: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Ascending,
    Descending,
}

/// Cells saved earlier. A failure is the implementor's to remember: the caller asks afterwards and
/// starts over without it, which keeps errors out of the rules.
pub trait Saved {
    fn cell(&self, key: &[u8]) -> Option<SavedCell>;
    /// Visits the cells in `span` until `visit` returns false.
    fn cells(
        &self,
        span: Range<Vec<u8>>,
        direction: Direction,
        visit: &mut dyn FnMut(SavedCell) -> bool,
    );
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
    pub fn over(saved: Rc<dyn Saved>) -> Self {
        Self {
            saved: Some(saved),
            ..Self::default()
        }
    }

    pub fn get<T: Cell>(&self, key: &Key<T>) -> Option<T> {
        match self.changes.get(&key.bytes) {
            Some(change) => change.typed().cloned(),
            None => self.decode(&self.saved.as_ref()?.cell(&key.bytes)?),
        }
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
        self.scan_span(
            after.span().end..prefix.span().end,
            Direction::Ascending,
            limit,
        )
    }

    /// Up to `limit` cells under `prefix` that come before the key `end`, the last first.
    pub fn before<T: Cell>(&self, prefix: &Key<T>, end: &Key<T>, limit: usize) -> Vec<T> {
        self.scan_span(
            prefix.span().start..end.span().start,
            Direction::Descending,
            limit,
        )
    }

    fn scan_span<T: Cell>(
        &self,
        span: Range<Vec<u8>>,
        direction: Direction,
        limit: usize,
    ) -> Vec<T> {
        let live = self
            .changes
            .range(span.clone())
            .filter_map(|(key, change)| Some((key.clone(), change.typed::<T>()?.clone())));
        let mut found: Vec<_> = match direction {
            Direction::Ascending => live.take(limit).collect(),
            Direction::Descending => live.rev().take(limit).collect(),
        };
        if let Some(saved) = &self.saved {
            let enough = found.len().saturating_add(limit);
            saved.cells(span, direction, &mut |cell| {
                if !self.changes.contains_key(&cell.key) {
                    found.extend(self.decode(&cell).map(|value| (cell.key, value)));
                }
                found.len() < enough
            });
        }
        found.sort_by(|a, b| {
            if direction == Direction::Ascending {
                a.0.cmp(&b.0)
            } else {
                b.0.cmp(&a.0)
            }
        });
        found
            .into_iter()
            .take(limit)
            .map(|(_, value)| value)
            .collect()
    }

    fn decode<T: Cell>(&self, cell: &SavedCell) -> Option<T> {
        if self.reset.contains(&cell.owner) {
            return None;
        }
        serde_json::from_str(&cell.json)
            .inspect_err(|_| self.saved.iter().for_each(|saved| saved.distrust()))
            .ok()
    }

    pub fn put<T: Cell>(&mut self, key: Key<T>, value: T) {
        self.changes.insert(
            key.bytes,
            Change {
                owner: self.owner.clone(),
                value: Some(Box::new(value)),
            },
        );
    }

    pub fn remove<T>(&mut self, key: Key<T>) {
        if self.saved.is_some() {
            self.changes.insert(
                key.bytes,
                Change {
                    owner: self.owner.clone(),
                    value: None,
                },
            );
        } else {
            self.changes.remove(&key.bytes);
        }
    }

    /// Changes a cell in place, which stays cheap however large the cell is.
    pub fn update<T: Cell + Default, R>(
        &mut self,
        key: Key<T>,
        change: impl FnOnce(&mut T) -> R,
    ) -> R {
        let held = self
            .changes
            .get_mut(&key.bytes)
            .and_then(|change| change.value.as_deref_mut());
        if let Some(value) = held.and_then(|value| (value as &mut dyn Any).downcast_mut()) {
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

    /// Each changed cell's key, owner and JSON; no JSON means that it is removed.
    pub fn changes(&self) -> impl Iterator<Item = (&[u8], &str, Option<String>)> {
        self.changes.iter().map(|(key, change)| {
            (
                &key[..],
                &*change.owner,
                change.value.as_deref().map(AnyCell::json),
            )
        })
    }
}

impl Change {
    fn typed<T: Cell>(&self) -> Option<&T> {
        (self.value.as_deref()? as &dyn Any).downcast_ref()
    }
}
