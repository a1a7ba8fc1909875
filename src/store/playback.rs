//! Winding a snapshot back to an earlier point, and forward again one event at a time.

use std::collections::{HashSet, VecDeque};

use super::cache::{Entry, Selection};
use super::place::Store;
use super::reader::keeps_changing;
use super::snapshot::{Cut, Snapshot};
use crate::error::Result;
use crate::event::{Event, Order};
use crate::model::correction::{self, EventRedacted};
use crate::model::{self, Body, Direction};

/// The ledger as it stood at some point, and the events that follow.
pub struct Playback {
    snapshot: Snapshot,
    later: VecDeque<Entry>,
}

impl Store {
    /// Lends `watch` the ledger as it stood just before the event at `first`. It must have no
    /// effects, since it is run again if the cache lets it down.
    pub fn play_back<T>(
        &self,
        first: Order,
        mut watch: impl FnMut(&mut Playback) -> Result<T>,
    ) -> Result<T> {
        for uses_the_cache in [true, false] {
            let reader = if uses_the_cache {
                self.read()?
            } else {
                self.replay(None)?
            };

            let mut playback = Playback::before(first, reader.into_snapshot());
            let answer = watch(&mut playback);
            if !playback.snapshot.is_faulty() {
                return answer;
            }
        }
        Err(keeps_changing())
    }
}

impl Playback {
    fn before(first: Order, mut snapshot: Snapshot) -> Self {
        let from_then_on = Selection {
            after: first.clock.checked_sub(1).map(Order::last_at),
            ..Selection::default()
        };
        let mut later = snapshot.entries(&from_then_on, Direction::Ascending, usize::MAX);
        later.retain(|entry| entry.order >= first);

        snapshot.wind_back(Cut::Before(first), &later);
        Self {
            snapshot,
            later: later.into(),
        }
    }

    pub fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }

    /// Folds in the events before `end`.
    pub fn play_up_to(&mut self, end: Order) {
        while let Some(entry) = self.later.pop_front_if(|entry| entry.order < end) {
            self.snapshot.wind_on(entry);
        }
    }

    /// Folds in the events up to and including the one at `last`.
    pub fn play_through(&mut self, last: Order) {
        while let Some(entry) = self.later.pop_front_if(|entry| entry.order <= last) {
            self.snapshot.wind_on(entry);
        }
    }
}

impl Snapshot {
    /// Takes out the `later` events, which are all that lie past the cut.
    fn wind_back(&mut self, cut: Cut, later: &[Entry]) {
        let mut features = HashSet::new();

        for entry in later {
            if !features.contains(&*entry.feature) {
                features.insert(entry.feature.to_string());
            }
            if &*entry.kind == EventRedacted::TYPE {
                self.later_redactions.extend(self.event(entry));
            }
            if self.tail.remove(&entry.order.hash).is_none() {
                self.cached_events -= 1;
            }
        }

        self.cut = Some(cut);
        self.refold(&features);
    }

    /// Moves the cut past the event that follows it.
    fn wind_on(&mut self, entry: Entry) {
        self.cut = Some(Cut::After(entry.order));
        if let Some(event) = self.event(&entry) {
            self.apply_as_it_stands(&event);
        }

        if self.entry(entry.order.hash).is_some() {
            self.cached_events += 1;
        } else {
            self.tail.insert(entry.order.hash, entry);
        }
    }

    fn apply_as_it_stands(&mut self, event: &Event) {
        let kept = correction::kept_body(&self.state, event);
        model::apply(&mut self.state, event, kept.as_deref().or(event.body()));
    }
}
