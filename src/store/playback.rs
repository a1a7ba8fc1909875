//! Going through the ledger from an earlier point, one event at a time.

use std::collections::VecDeque;
use std::mem;

use super::cache::Entry;
use super::place::Store;
use super::reader::keeps_changing;
use super::snapshot::{Cut, Snapshot};
use crate::error::Result;
use crate::event::Order;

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
        let cut = Cut::Before(first);

        for uses_the_cache in [true, false] {
            let reader = if uses_the_cache {
                self.read_at(cut)?
            } else {
                self.replay(Some(cut))?
            };

            let mut playback = Playback::of(reader.into_snapshot());
            let answer = watch(&mut playback);
            if !playback.snapshot.is_faulty() {
                return answer;
            }
        }
        Err(keeps_changing())
    }
}

impl Playback {
    fn of(mut snapshot: Snapshot) -> Self {
        // An event may be in two files.
        let mut later = mem::take(&mut snapshot.later);
        later.sort_by_key(|entry| entry.order);
        later.dedup_by_key(|entry| entry.order);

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
            self.play(entry);
        }
    }

    /// Folds in the events up to and including the one at `last`.
    pub fn play_through(&mut self, last: Order) {
        while let Some(entry) = self.later.pop_front_if(|entry| entry.order <= last) {
            self.play(entry);
        }
    }

    /// Later redactions are in the state already, so what they withdrew stays hidden.
    fn play(&mut self, entry: Entry) {
        let snapshot = &mut self.snapshot;
        if let Some(event) = snapshot.event(&entry) {
            snapshot.apply_as_redacted(&event);
        }

        snapshot.highest_clock = entry.order.clock;
        snapshot.tail.insert(entry.order.hash, entry);
    }
}
