//! Building a snapshot: starting from the cache, folding events in, and saving it to the cache.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::cache::{self, Cache, Entry, Selection};
use super::extent::Extent;
use super::log_file::{Cursor, Place};
use super::merge::Merge;
use super::snapshot::{Cut, Snapshot};
use crate::error::Result;
use crate::event::Event;
use crate::model::correction::{self, EventRedacted};
use crate::model::{self, Body, Direction, State};

/// Readers fold a tail of fewer events and bytes than these faster than a writer could save it.
const SAVED_TAIL_EVENTS: usize = 16;
const SAVED_TAIL_BYTES: u64 = 32 << 10;

/// The features whose events did not come in order, and which must be folded again.
type Disordered = HashSet<String>;

/// How far a fold with a budget got.
#[derive(PartialEq, Eq)]
pub enum Folded {
    All,
    Part,
}

impl Snapshot {
    /// Whether the cache with this extent was built from these files, and they have only grown.
    pub(super) fn can_start_from(&self, extent: &Extent) -> bool {
        let is_intact = |cursor: &Cursor| {
            let file = self.log.file_named(&cursor.name);
            file.is_some_and(|file| file.holds(&cursor.line, cursor.anchor))
        };
        extent.generation == self.log.generation && extent.cursors.iter().all(is_intact)
    }

    pub(super) fn start_from(&mut self, cache: Cache, extent: Extent) {
        // The cache names files by their position, so they take its order and new ones go last.
        let positions: HashMap<_, _> = extent
            .cursors
            .iter()
            .enumerate()
            .map(|(position, cursor)| (cursor.name.as_str(), position))
            .collect();
        self.log
            .files
            .sort_by_cached_key(|file| positions.get(file.name()).copied().unwrap_or(usize::MAX));
        for (file, cursor) in self.log.files.iter_mut().zip(extent.cursors) {
            file.cursor = cursor;
        }

        let cache = Rc::new(cache);
        // An empty cache is left out of the state, since each lookup in it would cost a query.
        if extent.events > 0 {
            self.state = State::over(cache.clone());
        }
        self.cache = Some(cache);
        self.cached_events = extent.events;
        self.highest_clock = extent.highest_clock;
    }

    pub(super) fn unread_bytes(&self) -> u64 {
        let unread = self.log.files.iter().map(|file| file.unread());
        unread.map(|span| span.end.saturating_sub(span.start)).sum()
    }

    pub(super) fn fold_all(&mut self) -> Result<()> {
        self.fold_at_most(u64::MAX, Duration::MAX)?;
        Ok(())
    }

    /// Folds unread events until about `budget` bytes of them are done, or the time is up.
    pub(super) fn fold_at_most(&mut self, mut budget: u64, time: Duration) -> Result<Folded> {
        let started = Instant::now();
        let mut merge = Merge::new(&mut self.log.files)?;
        let mut disordered = Disordered::new();

        while budget > 0 && !merge.is_finished() && started.elapsed() < time {
            for read in merge.next_in_order(&mut self.log.files, budget)? {
                budget = budget.saturating_sub(read.place.length.into());
                self.fold_event(read.event, Some(read.place), &mut disordered);
            }
        }
        self.refold(&disordered);

        if merge.is_finished() {
            Ok(Folded::All)
        } else {
            Ok(Folded::Part)
        }
    }

    /// Folds in events that are in no file yet.
    pub(super) fn fold_staged(&mut self, events: impl IntoIterator<Item = Event>) {
        let mut disordered = Disordered::new();
        for event in events {
            self.fold_event(event, None, &mut disordered);
        }
        self.refold(&disordered);
    }

    /// Applies the event, or adds its feature to those that must be folded again.
    fn fold_event(&mut self, event: Event, place: Option<Place>, disordered: &mut Disordered) {
        let is_redaction = event.header().kind == EventRedacted::TYPE;
        if let Some(cut) = self.cut
            && !cut.keeps(event.order(), event.header().time)
        {
            if let Cut::Before(_) = cut {
                self.later.push(entry_of(&event, place));
            }
            if is_redaction {
                disordered.insert(event.feature().to_owned());
                self.later_redactions.push(event);
            }
            return;
        }

        // Only an event that is not the newest of its feature can be one that we have already.
        let is_next = !disordered.contains(event.feature()) && model::is_next(&self.state, &event);
        if !is_next && self.entry(event.hash()).is_some() {
            return;
        }

        if is_next && !is_redaction {
            model::apply(&mut self.state, &event, event.body());
        } else {
            disordered.insert(event.feature().to_owned());
        }

        self.highest_clock = self.highest_clock.max(event.header().clock);
        self.tail.insert(event.hash(), entry_of(&event, place));
        if place.is_none() {
            self.staged.insert(event.hash(), event);
        }
    }

    /// Drops the state of these features, and builds it again from all their events.
    fn refold(&mut self, features: &Disordered) {
        if features.is_empty() {
            return;
        }
        self.state.reset(features);
        let entries = self.entries_of(features);
        self.refolded_events += entries.len();

        // Redactions go first, so that each target finds what was kept of it.
        let redactions = self.redactions_among(&entries, features);
        for event in &redactions {
            model::apply(&mut self.state, event, event.body());
        }

        for entry in &entries {
            let Some(event) = self.event(entry) else {
                continue;
            };
            if redactions.is_empty() {
                model::apply(&mut self.state, &event, event.body());
            } else {
                self.apply_as_redacted(&event);
            }
        }
    }

    /// Applies the event with the body that a redaction has kept of it, or else with its own.
    pub(super) fn apply_as_redacted(&mut self, event: &Event) {
        let kept = correction::kept_body(&self.state, event);
        let body = kept.as_deref().or(event.body());
        model::apply(&mut self.state, event, body);
    }

    /// All the events of these features, in order.
    fn entries_of(&self, features: &Disordered) -> Vec<Entry> {
        let mut entries: Vec<_> = self
            .tail
            .values()
            .filter(|entry| features.contains(&*entry.feature))
            .cloned()
            .collect();

        if let Some(cache) = &self.cache {
            for feature in features {
                let selection = Selection {
                    feature: Some(feature),
                    ..Selection::default()
                };
                entries.extend(cache.entries(&selection, Direction::Ascending, usize::MAX));
            }
        }

        entries.sort_by_key(|entry| entry.order);
        entries
    }

    fn redactions_among(&self, entries: &[Entry], features: &Disordered) -> Vec<Event> {
        let before_the_cut = entries
            .iter()
            .filter(|entry| &*entry.kind == EventRedacted::TYPE)
            .filter_map(|entry| self.event(entry));
        let after_the_cut = self
            .later_redactions
            .iter()
            .filter(|event| features.contains(event.feature()))
            .cloned();

        before_the_cut.chain(after_the_cut).collect()
    }

    /// Whether enough lies beyond the cache that saving it pays.
    pub(super) fn is_worth_saving(&self) -> bool {
        if self.tail.is_empty() {
            return false;
        }
        if self.cached_events == 0 || self.tail.len() + self.refolded_events >= SAVED_TAIL_EVENTS {
            return true;
        }

        let places = self.tail.values().filter_map(|entry| entry.place);
        let bytes: u64 = places.map(|place| u64::from(place.length)).sum();
        bytes >= SAVED_TAIL_BYTES
    }

    /// Writes the tail into the cache, and closes the snapshot. The caller holds the lock, and can
    /// afford to wait this long for readers. Says whether it worked.
    pub(super) fn save_and_close(&mut self, wait: Duration) -> bool {
        let is_saved = self.save(wait).is_some();
        self.close();
        is_saved
    }

    fn save(&self, wait: Duration) -> Option<()> {
        if self.is_faulty() || !self.staged.is_empty() {
            return None;
        }
        let cache = self.cache.as_ref()?;

        let mut cursors = Vec::new();
        for file in &self.log.files {
            cursors.push(Cursor {
                anchor: file.anchor(&file.cursor.line)?,
                ..file.cursor.clone()
            });
        }
        let extent = Extent {
            version: cache::version(),
            generation: self.log.generation,
            cursors,
            events: self.event_count(),
            highest_clock: self.highest_clock,
        };

        let mut entries: Vec<_> = self.tail.values().collect();
        entries.sort_by_key(|entry| entry.order);
        cache.save(&self.state, &entries, &extent, wait).ok()
    }
}

fn entry_of(event: &Event, place: Option<Place>) -> Entry {
    let header = event.header();
    Entry {
        order: event.order(),
        time: header.time,
        kind: header.kind.as_str().into(),
        feature: event.feature().into(),
        place,
    }
}
