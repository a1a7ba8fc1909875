//! The ledger at one moment: the cache, plus the tail of the log folded on top of it.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::rc::Rc;

use super::cache::{self, Cache, Entry, Extent, Selection};
use super::head::Head;
use super::log_files::{Listing, LogFile, Merge, Place};
use crate::disk;
use crate::error::{Error, Result};
use crate::event::{Event, Hash, Order, Timestamp};
use crate::model::correction::{self, EventRedacted};
use crate::model::{self, Body, Direction, State, body_of};

/// Where the ledger is cut off, to see it as it was.
#[derive(Debug, Clone, Copy)]
pub enum Cut {
    After(Order),
    At(Timestamp),
}

impl Cut {
    fn keeps(self, event: &Event) -> bool {
        match self {
            Self::After(last) => event.order() <= last,
            Self::At(time) => event.header().time <= time,
        }
    }
}

#[derive(Default)]
pub struct Snapshot {
    pub state: State,
    pub(super) files: Vec<LogFile>,
    pub(super) heads: Vec<Head>,
    pub(super) cut: Option<Cut>,
    pub(super) highest_clock: u64,
    /// Events that are folded in, but not yet in a file.
    pub(super) staged: indexmap::IndexMap<Hash, Event>,
    cache: Option<Rc<Cache>>,
    cached_events: usize,
    tail: BTreeMap<Hash, Entry>,
    /// Redactions past the cut: what is withdrawn is withdrawn from the past as well.
    later_redactions: Vec<Event>,
    last_opened: RefCell<Option<(u32, File)>>,
    lost_a_line: Cell<bool>,
}

impl Snapshot {
    /// Starts from nothing. Call [`fold`](Self::fold) next.
    pub(super) fn without_cache(listing: Listing) -> Self {
        Self {
            files: listing.files,
            heads: listing.heads,
            ..Self::default()
        }
    }

    /// Starts from the cache, unless the files are not the ones that it was built from.
    pub(super) fn adopt(&mut self, cache: Cache, extent: Extent) -> bool {
        let known: HashMap<_, _> = extent
            .cursors
            .iter()
            .enumerate()
            .map(|(id, cursor)| (&cursor.name, id))
            .collect();
        // The cache names files by position, and new ones go last.
        self.files
            .sort_by_cached_key(|file| known.get(&file.cursor.name).copied().unwrap_or(usize::MAX));
        let intact = |(file, cursor): (&LogFile, &super::log_files::Cursor)| {
            file.cursor.name == cursor.name && file.continues(cursor)
        };
        if self.files.len() < extent.cursors.len()
            || !self.files.iter().zip(&extent.cursors).all(intact)
        {
            return false;
        }
        self.files
            .iter_mut()
            .zip(extent.cursors)
            .for_each(|(file, cursor)| file.cursor = cursor);
        let cache = Rc::new(cache);
        self.state = State::over(cache.clone());
        (self.cache, self.cached_events, self.highest_clock) =
            (Some(cache), extent.events, extent.highest_clock);
        true
    }

    pub(super) fn has_cache(&self) -> bool {
        self.cache.is_some()
    }

    pub(super) fn unread_bytes(&self) -> u64 {
        self.files
            .iter()
            .map(|file| file.unread().end.saturating_sub(file.unread().start))
            .sum()
    }

    /// Folds unread events, about `budget` bytes of them at most. Says whether none is left.
    pub(super) fn fold(&mut self, mut budget: u64) -> Result<bool> {
        let mut merge = Merge::new(&mut self.files)?;
        let mut disordered = HashSet::new();
        while budget > 0
            && let Some((event, place)) = merge.next(&mut self.files)?
        {
            budget = budget.saturating_sub(place.length.into());
            self.take_in(event, Some(place), &mut disordered);
        }
        self.refold(&disordered);
        Ok(merge.is_finished())
    }

    pub(super) fn stage(&mut self, events: impl IntoIterator<Item = Event>) {
        let mut disordered = HashSet::new();
        events
            .into_iter()
            .for_each(|event| self.take_in(event, None, &mut disordered));
        self.refold(&disordered);
    }

    /// Applies the event, or adds its feature to those that must be folded again.
    fn take_in(&mut self, event: Event, place: Option<Place>, disordered: &mut HashSet<String>) {
        let redacts = event.header().kind == EventRedacted::TYPE;
        if self.cut.is_some_and(|cut| !cut.keeps(&event)) {
            if redacts {
                disordered.insert(event.feature().to_owned());
                self.later_redactions.push(event);
            }
            return;
        }
        let in_order = !disordered.contains(event.feature()) && model::is_next(&self.state, &event);
        if !in_order && self.entry(event.hash()).is_some() {
            return;
        }
        if in_order && !redacts {
            model::apply(&mut self.state, &event, event.body());
        } else {
            disordered.insert(event.feature().to_owned());
        }
        let header = event.header();
        self.highest_clock = self.highest_clock.max(header.clock);
        let entry = Entry {
            order: event.order(),
            time: header.time,
            kind: (*header.kind).into(),
            feature: event.feature().into(),
            place,
        };
        self.tail.insert(event.hash(), entry);
        if place.is_none() {
            self.staged.insert(event.hash(), event);
        }
    }

    fn refold(&mut self, features: &HashSet<String>) {
        if features.is_empty() {
            return;
        }
        self.state.reset(features);
        let mut entries: Vec<_> = self
            .tail
            .values()
            .filter(|entry| features.contains(&*entry.feature))
            .cloned()
            .collect();
        for (cache, feature) in self
            .cache
            .iter()
            .flat_map(|cache| features.iter().map(move |feature| (cache, feature)))
        {
            let selection = Selection {
                feature: Some(feature),
                ..Selection::default()
            };
            entries.extend(cache.entries(&selection, Direction::Ascending, usize::MAX));
        }
        entries.sort_by_key(|entry| entry.order);
        let redactions = entries
            .iter()
            .filter(|entry| *entry.kind == *EventRedacted::TYPE)
            .filter_map(|entry| self.event(entry));
        let later = self
            .later_redactions
            .iter()
            .filter(|event| features.contains(event.feature()))
            .cloned();
        let redactions: Vec<_> = redactions.chain(later).collect();
        // Redactions go first, so that each target finds what was kept of it.
        for event in &redactions {
            model::apply(&mut self.state, event, event.body());
        }
        for entry in &entries {
            let Some(event) = self.event(entry) else {
                continue;
            };
            let kept = if redactions.is_empty() {
                None
            } else {
                correction::kept_body(&self.state, &event)
            };
            model::apply(&mut self.state, &event, kept.as_deref().or(event.body()));
        }
    }

    pub(super) fn place(&mut self, hash: Hash, place: Place) {
        self.tail
            .entry(hash)
            .and_modify(|entry| entry.place = Some(place));
    }

    /// Whether enough lies beyond the cache that saving it pays.
    pub(super) fn is_worth_saving(&self) -> bool {
        let bytes = || {
            self.tail
                .values()
                .filter_map(|entry| entry.place)
                .map(|place| u64::from(place.length))
                .sum::<u64>()
        };
        !self.tail.is_empty()
            && (self.cached_events == 0 || self.tail.len() >= 16 || bytes() >= 32 << 10)
    }

    /// Writes the tail into the cache. The caller holds the lock.
    pub(super) fn save(mut self) -> bool {
        let Some(cache) = self.cache.take().filter(|cache| !cache.is_faulty()) else {
            return false;
        };
        let cursors = self.files.iter().map(|file| {
            Some(super::log_files::Cursor {
                anchor: file.anchor(&file.cursor.line)?,
                ..file.cursor.clone()
            })
        });
        let Some(cursors) = cursors
            .collect::<Option<_>>()
            .filter(|_| self.staged.is_empty() && !self.lost_a_line.get())
        else {
            return false;
        };
        let events = self.cached_events + self.tail.len();
        let extent = Extent {
            version: cache::version(),
            cursors,
            events,
            highest_clock: self.highest_clock,
        };
        let mut entries: Vec<_> = self.tail.values().collect();
        entries.sort_by_key(|entry| entry.order);
        cache.save(&self.state, &entries, &extent).is_ok()
    }

    /// Whether anything read so far may be wrong, because the cache or the log has changed under us.
    pub(super) fn is_faulty(&self) -> bool {
        self.lost_a_line.get() || self.cache.as_ref().is_some_and(|cache| cache.is_faulty())
    }

    /// Whether folding met damage. Only `verify` finds all of it.
    pub fn saw_damage(&self) -> bool {
        let reached = |head: &Head| {
            self.files
                .iter()
                .any(|file| file.cursor.tip.is_some_and(|tip| tip.covers(&head.tip)))
        };
        self.files.iter().any(|file| file.cursor.damaged_lines > 0)
            || self.heads.iter().any(|head| {
                head.tip.seq > 0 && !reached(head) && self.entry(head.tip.hash).is_none()
            })
            || correction::missing_bodies(&self.state)
                .into_iter()
                .any(|hash| self.is_own(hash))
    }

    pub fn event_count(&self) -> usize {
        self.cached_events + self.tail.len()
    }

    pub fn entry(&self, hash: Hash) -> Option<Entry> {
        self.tail
            .get(&hash)
            .cloned()
            .or_else(|| self.cache.as_ref()?.entries_between(hash, hash, 1).pop())
    }

    /// The one event whose hash starts with `prefix`.
    pub fn find(&self, prefix: &str) -> Result<Event> {
        const HINT: &str = "copy at least four digits of a hash from `handoff log`";
        let digits = prefix.trim().to_lowercase();
        let [low, high] = [format!("{digits:0<64}"), format!("{digits:f<64}")].map(Hash::from_hex);
        let bounds = low.zip(high).filter(|_| digits.len() >= 4);
        let (low, high) = bounds
            .ok_or_else(|| Error::usage(format!("`{prefix}` is not the start of a hash"), HINT))?;
        let mut found: Vec<_> = self
            .tail
            .range(low..=high)
            .map(|(_, entry)| entry.clone())
            .take(2)
            .collect();
        found.extend(
            self.cache
                .iter()
                .flat_map(|cache| cache.entries_between(low, high, 2)),
        );
        if found.len() > 1 {
            return Err(Error::refused(
                format!("several events' hashes start with `{prefix}`"),
                "give more digits",
            ));
        }
        let event = found.first().and_then(|entry| self.event(entry));
        event.ok_or_else(|| {
            Error::not_found(format!("no event's hash starts with `{prefix}`"), HINT)
        })
    }

    /// The first `limit` events of the selection, going in `direction`.
    pub fn entries(&self, selection: &Selection, direction: Direction, limit: usize) -> Vec<Entry> {
        let mut entries: Vec<_> = self
            .tail
            .values()
            .filter(|entry| selection.holds(entry))
            .cloned()
            .collect();
        entries.extend(
            self.cache
                .iter()
                .flat_map(|cache| cache.entries(selection, direction, limit)),
        );
        entries.sort_by_key(|entry| entry.order);
        if direction == Direction::Descending {
            entries.reverse();
        }
        entries.truncate(limit);
        entries
    }

    /// Passes every event of the selection to `visit`, oldest first.
    pub fn each_event(&self, selection: &Selection, mut visit: impl FnMut(Event)) {
        // Without a cache all the entries are in memory anyway, and paging would only sort them again.
        let (mut selection, page) = (
            selection.clone(),
            if self.cache.is_some() {
                20_000
            } else {
                usize::MAX
            },
        );
        loop {
            let entries = self.entries(&selection, Direction::Ascending, page);
            entries
                .iter()
                .filter_map(|entry| self.event(entry))
                .for_each(&mut visit);
            selection.after = entries.last().map(|entry| entry.order);
            if entries.len() < page {
                return;
            }
        }
    }

    /// The event as it may be shown: a redacted body is hidden even before it is erased.
    pub fn shown(&self, event: Event) -> Event {
        if correction::kept_body(&self.state, &event).is_some() {
            event.without_body()
        } else {
            event
        }
    }

    pub fn newest(&self) -> Option<Entry> {
        self.entries(&Selection::default(), Direction::Descending, 1)
            .pop()
    }

    /// Reads an event's line and checks it again.
    pub fn event(&self, entry: &Entry) -> Option<Event> {
        let event = match entry.place {
            Some(place) => self
                .read(place)
                .filter(|event| event.hash() == entry.order.hash),
            None => self.staged.get(&entry.order.hash).cloned(),
        };
        self.lost_a_line
            .set(self.lost_a_line.get() || event.is_none());
        event
    }

    fn read(&self, place: Place) -> Option<Event> {
        let mut opened = self.last_opened.borrow_mut();
        if opened.as_ref().is_none_or(|(file, _)| *file != place.file) {
            *opened = Some((
                place.file,
                File::open(&self.files.get(place.file as usize)?.path).ok()?,
            ));
        }
        Event::parse(&disk::read_at(&opened.as_ref()?.1, place.offset, place.length as usize).ok()?)
            .ok()
    }

    /// An event that the state points to, with its body or what a redaction kept of it.
    pub fn load<B: Body>(&self, hash: Hash) -> Result<(Event, B)> {
        let loaded = self
            .entry(hash)
            .and_then(|entry| self.event(&entry))
            .and_then(|event| {
                let body = match correction::kept_body(&self.state, &event) {
                    Some(kept) => serde_json::from_str(&kept).ok(),
                    None => body_of(&event),
                };
                body.map(|body| (event, body))
            });
        loaded.ok_or_else(|| {
            self.lost_a_line.set(true);
            Error::damaged(format!("event {} cannot be read", hash.short()))
        })
    }
}
