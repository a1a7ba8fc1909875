//! The ledger at one moment: the cache, plus the tail of the log folded on top of it.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::rc::Rc;

use indexmap::IndexMap;

use super::cache::{Cache, Entry, Selection};
use super::head::Head;
use super::listing::Listing;
use super::log_file::Place;
use crate::disk;
use crate::error::{Error, Result};
use crate::event::{Event, Hash, Order, Timestamp};
use crate::model::{Body, Direction, State, body_of, correction};

/// How many entries are loaded from the cache at a time, in a pass over many events.
const PAGE: usize = 20_000;
/// Fewer digits of a hash than this are more likely a slip than a choice.
const SHORTEST_PREFIX: usize = 4;

/// Where the ledger is cut off, to see it as it was.
#[derive(Debug, Clone, Copy)]
pub enum Cut {
    Before(Order),
    After(Order),
    At(Deadline),
}

/// Parts the events that were written up to a time from those that were written after it.
#[derive(Debug, Clone, Copy)]
pub struct Deadline {
    pub(super) time: Timestamp,
    pub(super) now: Timestamp,
    /// The events that are dated after `now` were in time up to this place in the ledger.
    pub(super) misdated_up_to: Option<Order>,
}

impl Deadline {
    pub fn is_met_by(self, event: &Event) -> bool {
        self.is_met_at(event.order(), event.header().time)
    }

    fn is_met_at(self, order: Order, stated: Timestamp) -> bool {
        if stated <= self.now {
            return stated <= self.time;
        }
        self.misdated_up_to.is_some_and(|last| order <= last)
    }
}

impl Cut {
    /// Whether the event at this place in the ledger, which states this time, is before the cut.
    pub(super) fn keeps(self, order: Order, stated: Timestamp) -> bool {
        match self {
            Self::Before(first) => order < first,
            Self::After(last) => order <= last,
            Self::At(deadline) => deadline.is_met_at(order, stated),
        }
    }

    /// Whether every event whose clock is no higher than this is before the cut.
    pub(super) fn keeps_all_up_to(self, clock: u64) -> bool {
        match self {
            Self::Before(order) | Self::After(order) => clock < order.clock,
            // No event's clock is behind its time.
            Self::At(deadline) => (clock as i64) <= deadline.time.min(deadline.now).micros(),
        }
    }
}

/// A snapshot is only ever lent to a query. If the cache or the log lets it down meanwhile, the
/// lender notices, and runs the query again on a fresh one.
pub struct Snapshot {
    pub state: State,
    pub(super) log: Listing,
    pub(super) cut: Option<Cut>,
    pub(super) highest_clock: u64,
    /// Events that are folded in, but not yet in a file.
    pub(super) staged: IndexMap<Hash, Event>,
    pub(super) cache: Option<Rc<Cache>>,
    pub(super) cached_events: usize,
    /// The events that are folded in, and that the cache lacks.
    pub(super) tail: BTreeMap<Hash, Entry>,
    /// Redactions past the cut: what is withdrawn is withdrawn from the past as well.
    pub(super) later_redactions: Vec<Event>,
    /// The events past a [`Cut::Before`], which a playback goes on to fold in.
    pub(super) later: Vec<Entry>,
    /// How many events were folded a second time, since their features had a late one.
    pub(super) refolded_events: usize,
    last_opened: RefCell<Option<(u32, File)>>,
    has_lost_a_line: Cell<bool>,
    is_closed: bool,
}

impl Snapshot {
    /// A snapshot into which nothing is folded yet.
    pub(super) fn empty(log: Listing) -> Self {
        Self {
            state: State::default(),
            log,
            cut: None,
            highest_clock: 0,
            staged: IndexMap::new(),
            cache: None,
            cached_events: 0,
            tail: BTreeMap::new(),
            later_redactions: Vec::new(),
            later: Vec::new(),
            refolded_events: 0,
            last_opened: RefCell::new(None),
            has_lost_a_line: Cell::new(false),
            is_closed: false,
        }
    }

    /// Lets go of the cache and of every open file, before they are removed or replaced. Only the
    /// staged events are of any use afterwards.
    pub(super) fn close(&mut self) {
        self.state = State::default();
        self.cache = None;
        self.last_opened.take();
        self.is_closed = true;
    }

    pub(super) fn is_closed(&self) -> bool {
        self.is_closed
    }

    /// Whether anything read so far may be wrong, because the cache or the log changed under us.
    pub(super) fn is_faulty(&self) -> bool {
        self.is_closed
            || self.has_lost_a_line.get()
            || self.cache.as_deref().is_some_and(Cache::is_faulty)
    }

    /// Whether it holds the cache open, which keeps writers from saving to it.
    pub fn holds_the_cache(&self) -> bool {
        self.cache.is_some()
    }

    /// Whether folding met damage. Only `verify` finds all of it.
    pub fn saw_damage(&self) -> bool {
        let files = &self.log.files;
        let has_damaged_line = files.iter().any(|file| file.cursor.damaged_lines > 0);
        if has_damaged_line || self.log.heads.iter().any(|head| self.has_lost(head)) {
            return true;
        }

        // A received event may come before its redaction does, but one of our own cannot.
        let without_bodies = correction::missing_bodies(&self.state);
        without_bodies.into_iter().any(|hash| self.is_own(hash))
    }

    /// Whether the last event that a head acknowledges is nowhere.
    fn has_lost(&self, head: &Head) -> bool {
        let mut tips = self.log.files.iter().filter_map(|file| file.cursor.tip);
        let is_reached = tips.any(|tip| tip.covers(&head.tip));

        head.tip.seq > 0 && !is_reached && self.entry(head.tip.hash).is_none()
    }

    /// Whether the event lies in a chain's own file, as those that this store wrote do.
    pub fn is_own(&self, hash: Hash) -> bool {
        let Some(entry) = self.entry(hash) else {
            return false;
        };
        let Some(place) = entry.place else {
            return true;
        };

        let file = self.log.files.get(place.file as usize);
        file.is_some_and(|file| file.chain().is_some())
    }

    pub fn event_count(&self) -> usize {
        self.cached_events + self.tail.len()
    }

    pub fn entry(&self, hash: Hash) -> Option<Entry> {
        if let Some(entry) = self.tail.get(&hash) {
            return Some(entry.clone());
        }
        self.cache.as_ref()?.entries_between(hash, hash, 1).pop()
    }

    /// The features that have events past the cut.
    pub fn features_past(&self, cut: Cut) -> BTreeSet<String> {
        let mut selection = Selection::default();
        match cut {
            Cut::Before(order) | Cut::After(order) => {
                selection.after = order.clock.checked_sub(1).map(Order::last_at);
            }
            Cut::At(deadline) => selection.since = Some(deadline.time.min(deadline.now)),
        }

        let mut entries = self.entries(&selection, Direction::Ascending, usize::MAX);
        entries.retain(|entry| !cut.keeps(entry.order, entry.time));
        entries.iter().map(|it| it.feature.to_string()).collect()
    }

    pub fn newest(&self) -> Option<Entry> {
        self.entries(&Selection::default(), Direction::Descending, 1)
            .pop()
    }

    /// The one event whose hash starts with `prefix`.
    pub fn find(&self, prefix: &str) -> Result<Event> {
        const HINT: &str = "copy at least four digits of a hash from `handoff log`";

        let Some((low, high)) = hashes_starting_with(prefix) else {
            let cause = format!("`{prefix}` is not the start of a hash");
            return Err(Error::usage(cause, HINT));
        };

        let in_tail = self.tail.range(low..=high).take(2);
        let mut found: Vec<_> = in_tail.map(|(_, entry)| entry.clone()).collect();
        if let Some(cache) = &self.cache {
            found.extend(cache.entries_between(low, high, 2));
        }
        if found.len() > 1 {
            let cause = format!("several events' hashes start with `{prefix}`");
            return Err(Error::refused(cause, "give more digits"));
        }

        let event = found.first().and_then(|entry| self.event(entry));
        event.ok_or_else(|| {
            Error::not_found(format!("no event's hash starts with `{prefix}`"), HINT)
        })
    }

    /// The first `limit` events of the selection, going in `direction`.
    pub fn entries(&self, selection: &Selection, direction: Direction, limit: usize) -> Vec<Entry> {
        let in_tail = self.tail.values().filter(|entry| selection.holds(entry));
        let mut entries: Vec<_> = in_tail.cloned().collect();
        if let Some(cache) = &self.cache {
            entries.extend(cache.entries(selection, direction, limit));
        }

        entries.sort_by_key(|entry| entry.order);
        if direction == Direction::Descending {
            entries.reverse();
        }
        entries.truncate(limit);
        entries
    }

    /// Passes every event of the selection to `visit`, oldest first.
    pub fn each_event(&self, selection: &Selection, mut visit: impl FnMut(Event)) {
        // Without a cache all the entries are in memory anyway, and paging would sort them again.
        let page = match self.cache {
            Some(_) => PAGE,
            None => usize::MAX,
        };

        let mut selection = selection.clone();
        loop {
            let entries = self.entries(&selection, Direction::Ascending, page);
            for event in entries.iter().filter_map(|entry| self.event(entry)) {
                visit(event);
            }

            if entries.len() < page {
                return;
            }
            selection.after = entries.last().map(|entry| entry.order);
        }
    }

    /// The event as it may be shown: a redacted body is hidden even before it is erased.
    pub fn shown(&self, event: Event) -> Event {
        match correction::kept_body(&self.state, &event) {
            Some(_) => event.without_body(),
            None => event,
        }
    }

    /// Whether the event is here, and its text has been withdrawn.
    pub fn is_redacted(&self, hash: Hash) -> bool {
        let event = self.entry(hash).and_then(|entry| self.event(&entry));
        event.is_some_and(|event| self.shown(event).body().is_none())
    }

    /// Reads an event's line and checks it again.
    pub fn event(&self, entry: &Entry) -> Option<Event> {
        let event = match entry.place {
            Some(place) => self.read_line(place),
            None => self.staged.get(&entry.order.hash).cloned(),
        };

        let event = event.filter(|event| event.hash() == entry.order.hash);
        if event.is_none() {
            self.has_lost_a_line.set(true);
        }
        event
    }

    fn read_line(&self, place: Place) -> Option<Event> {
        let mut last_opened = self.last_opened.borrow_mut();
        if !matches!(*last_opened, Some((position, _)) if position == place.file) {
            let path = &self.log.files.get(place.file as usize)?.path;
            *last_opened = Some((place.file, File::open(path).ok()?));
        }

        let (_, file) = last_opened.as_ref()?;
        let line = disk::read_at(file, place.offset, place.length as usize).ok()?;
        Event::parse(&line).ok()
    }

    /// An event that the state points to, with its body or what a redaction kept of it.
    pub fn load<B: Body>(&self, hash: Hash) -> Result<(Event, B)> {
        if let Some(event) = self.entry(hash).and_then(|entry| self.event(&entry))
            && let Some(body) = self.body_as_it_stands(&event)
        {
            return Ok((event, body));
        }

        self.has_lost_a_line.set(true);
        let cause = format!("event {} cannot be read", hash.short());
        Err(Error::damaged(cause))
    }

    fn body_as_it_stands<B: Body>(&self, event: &Event) -> Option<B> {
        match correction::kept_body(&self.state, event) {
            Some(kept) => serde_json::from_str(&kept).ok(),
            None => body_of(event),
        }
    }
}

/// The lowest and the highest hash that start with these digits.
fn hashes_starting_with(prefix: &str) -> Option<(Hash, Hash)> {
    let digits = prefix.trim().to_lowercase();
    if digits.len() < SHORTEST_PREFIX {
        return None;
    }

    let low = Hash::from_hex(format!("{digits:0<64}"))?;
    let high = Hash::from_hex(format!("{digits:f<64}"))?;
    Some((low, high))
}
