//! The events that a filter admits, newest first, a page at a time.

use super::filter::{LogFilter, terms_of};
use super::period::Period;
use crate::error::Result;
use crate::event::{Event, MAX_CLOCK, Order};
use crate::model::Direction;
use crate::store::{Corpus, Entry, Reader, Row, SearchIndex, Selection, Snapshot, Store};

/// Most callers want a few events, and some want all. So pages start small, and grow.
const FIRST_PAGE: usize = 32;
const LARGEST_PAGE: usize = 8192;
const GROWTH: usize = 8;

pub(super) const ALL_EVENTS: Corpus = Corpus::of_all_events(terms_of);

/// A search of the index.
struct Search<'a> {
    index: SearchIndex<'a>,
    query: String,
}

struct Page {
    events: Vec<Event>,
    /// Where it ends, if it is full and so may have another after it.
    end: Option<Order>,
}

pub struct Pager<'a> {
    filter: &'a LogFilter,
    /// `None` if the ledger's own order serves as well.
    search: Option<Search<'a>>,
    page_size: usize,
    /// The next page holds the events before this place.
    before: Option<Order>,
    is_finished: bool,
}

impl<'a> Pager<'a> {
    pub fn new(store: &'a Store, filter: &'a LogFilter) -> Result<Self> {
        let mut search = None;
        if let Some(query) = filter.query() {
            let index = SearchIndex::open(store, &ALL_EVENTS)?;
            search = Some(Search { index, query });
        }

        Ok(Self {
            filter,
            search,
            page_size: FIRST_PAGE,
            before: None,
            is_finished: false,
        })
    }

    pub fn is_finished(&self) -> bool {
        self.is_finished
    }

    /// The next matching events. A page may be empty although more follow.
    pub fn next_page(&mut self, reader: &mut Reader) -> Result<Vec<Event>> {
        let rows = self.next_rows()?;
        let Page { mut events, end } = reader.query(|snapshot| {
            let period = Period::new(snapshot, self.filter.since, self.filter.until);
            let mut page = match &rows {
                Some(rows) => self.page_of_rows(snapshot, rows),
                None => self.page_in_order(snapshot, &period),
            };
            page.events.retain(|event| period.holds(event));
            Ok(page)
        })?;

        self.before = end;
        self.is_finished = end.is_none();
        self.page_size = LARGEST_PAGE.min(self.page_size * GROWTH);

        events.retain(|event| self.filter.admits(event));
        Ok(events)
    }

    fn next_rows(&mut self) -> Result<Option<Vec<Row>>> {
        let Some(Search { index, query }) = &mut self.search else {
            return Ok(None);
        };

        // No event's clock is behind its time, so no earlier row can match.
        let since = self.filter.since.map_or(0, |since| since.micros());
        let lowest = Order {
            clock: since.clamp(0, MAX_CLOCK as i64 / 2) as u64,
            ..Order::default()
        };
        let rows = Row::of(lowest)..self.before.map_or(Row::LAST, Row::of);
        index.newest(query, rows, self.page_size).map(Some)
    }

    fn page_of_rows(&self, snapshot: &Snapshot, rows: &[Row]) -> Page {
        let entries: Vec<_> = rows.iter().flat_map(|row| row.entries(snapshot)).collect();
        let end = rows.get(self.page_size - 1).map(|row| row.first_order());
        Page {
            events: load(snapshot, &entries),
            end,
        }
    }

    fn page_in_order(&self, snapshot: &Snapshot, period: &Period) -> Page {
        let selection = Selection {
            before: self.before,
            ..period.selection(self.filter.feature.as_deref())
        };

        let entries = snapshot.entries(&selection, Direction::Descending, self.page_size);
        let end = entries.get(self.page_size - 1).map(|entry| entry.order);
        Page {
            events: load(snapshot, &entries),
            end,
        }
    }
}

fn load(snapshot: &Snapshot, entries: &[Entry]) -> Vec<Event> {
    entries
        .iter()
        .filter_map(|entry| snapshot.event(entry))
        .map(|event| snapshot.shown(event))
        .collect()
}
