//! Full-text search, in disposable databases that are filled only when someone searches.
//!
//! An index is filled straight from the log's files. It holds neither the lock nor the cache
//! meanwhile, so a long first search keeps no writer waiting.

use std::ops::{ControlFlow, Range};
use std::path::PathBuf;
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OpenFlags, Params, Statement, params};
use serde::{Deserialize, Serialize};

use super::cache::{self, Entry, Selection};
use super::listing::Listing;
use super::place::Store;
use super::position::{LogPosition, Scanned};
use super::reader::{ATTEMPTS, keeps_changing};
use super::snapshot::Snapshot;
use super::{database, layout, page_checksums};
use crate::error::{Error, ErrorKind, Result};
use crate::event::{Event, Hash, Order};
use crate::model::Direction;
use crate::seam;
use crate::text::json;

/// Another search may be filling the index, and waiting for that is faster than doing it again.
const BUSY_WAIT: Duration = Duration::from_secs(120);
const PROGRESS_STEP_BYTES: u64 = 4 << 20;
/// After this much has been added, merging the index's segments pays.
const OPTIMIZE_AFTER_BYTES: u64 = 16 << 20;
/// A clock has 53 bits, which leaves these to tell apart events of one microsecond.
const HASH_BITS: u32 = 10;

/// Raise this when a corpus gives other terms or rows for the same event, so that indexes are
/// built again.
const REVISION: u32 = 2;
pub(super) const TOKENIZER: &str = "porter ascii";

/// The events that an index covers, and the terms of each.
pub struct Corpus {
    name: &'static str,
    /// FTS5's options, which say how much it keeps about each term.
    options: &'static str,
    /// The types of the events; all of them if there are none.
    kinds: &'static [&'static str],
    rows: Rows,
}

/// What becomes of an event in an index.
enum Rows {
    /// One [`Row`] with these terms.
    Whole(fn(&Event) -> String),
    /// A row for each passage.
    Passages(fn(&Event) -> Vec<Passage>),
}

/// A part of an event that is ranked by itself.
pub struct Passage {
    /// Its terms, with spaces between.
    pub terms: String,
    /// What a search gives back for it.
    pub label: String,
}

impl Corpus {
    /// Every event, to be found newest first. `terms` gives an event's, with spaces between.
    pub const fn of_all_events(terms: fn(&Event) -> String) -> Self {
        Self {
            name: layout::EVENT_SEARCH,
            options: ", columnsize = 0, detail = none",
            kinds: &[],
            rows: Rows::Whole(terms),
        }
    }

    /// The passages of the events of these types, to be ranked.
    pub const fn of_passages(
        kinds: &'static [&'static str],
        passages: fn(&Event) -> Vec<Passage>,
    ) -> Self {
        Self {
            name: layout::MEMORY_SEARCH,
            options: "",
            kinds,
            rows: Rows::Passages(passages),
        }
    }
}

/// Differs between builds that would index the same events differently.
fn version() -> Hash {
    Hash::of(format!("{} {REVISION}", cache::version()))
}

/// The statements that fill an index.
struct Inserts<'a> {
    text: Statement<'a>,
    label: Statement<'a>,
}

impl Inserts<'_> {
    fn add(&mut self, rows: &Rows, event: &Event) -> rusqlite::Result<()> {
        let row = Row::of(event.order());
        match rows {
            Rows::Whole(terms) => {
                self.text.execute(params![row.0, terms(event)])?;
            }
            Rows::Passages(passages) => {
                for passage in passages(event) {
                    let id = self.label.insert(params![row.0, passage.label])?;
                    self.text.execute(params![id, passage.terms])?;
                }
            }
        }
        Ok(())
    }
}

/// An event's id in an index: its clock, then the first bits of its hash. So rows are in the
/// ledger's order, and the newest matches come first whatever the length of the ledger.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Row(i64);

impl Row {
    pub const FIRST: Self = Self(0);
    pub const LAST: Self = Self(i64::MAX);

    pub fn of(order: Order) -> Self {
        let first_bytes = u16::from_be_bytes([order.hash.0[0], order.hash.0[1]]);
        let hash_bits = u64::from(first_bytes >> (16 - HASH_BITS));
        Self((order.clock << HASH_BITS | hash_bits) as i64)
    }

    /// The first place in the ledger that has this row.
    pub fn first_order(self) -> Order {
        let first_bytes = (self.0 as u16) << (16 - HASH_BITS);
        let mut hash = Hash::default();
        hash.0[..2].copy_from_slice(&first_bytes.to_be_bytes());

        let clock = self.0 as u64 >> HASH_BITS;
        Order { clock, hash }
    }

    /// The snapshot's events that have this row, the newest first. There is seldom more than one.
    pub fn entries(self, snapshot: &Snapshot) -> Vec<Entry> {
        let clock = self.first_order().clock;
        let at_that_clock = Selection {
            after: clock.checked_sub(1).map(Order::last_at),
            before: Some(Order {
                clock: clock + 1,
                hash: Hash::default(),
            }),
            ..Selection::default()
        };

        let mut entries = snapshot.entries(&at_that_clock, Direction::Descending, usize::MAX);
        entries.retain(|entry| Self::of(entry.order) == self);
        entries
    }
}

/// Reads one result of a statement.
type ReadRow<T> = fn(&rusqlite::Row) -> rusqlite::Result<T>;

/// How much of the log an index holds.
#[derive(Serialize, Deserialize)]
struct Extent {
    version: Hash,
    reached: LogPosition,
}

/// Why an index could not be brought up to date.
enum Fault {
    Database(rusqlite::Error),
    Log(Error),
    Rewritten,
}

impl From<rusqlite::Error> for Fault {
    fn from(error: rusqlite::Error) -> Self {
        Self::Database(error)
    }
}

/// An index of the whole log as it is now, whatever point in it is being read. It may name events
/// that have been redacted since, so each must be looked up in a snapshot.
pub struct SearchIndex<'a> {
    store: &'a Store,
    corpus: &'a Corpus,
    database: Connection,
}

impl<'a> SearchIndex<'a> {
    /// Opens the index, and adds the events that it lacks.
    pub fn open(store: &'a Store, corpus: &'a Corpus) -> Result<Self> {
        let path = store.layout().database(corpus.name);
        // A damaged file is made anew once. If that fails too, the index is built in memory.
        let mut tries_on_disk = if store.exists() { 2 } else { 0 };

        for _ in 0..ATTEMPTS {
            let is_on_disk = tries_on_disk > 0;
            let fault = match Self::filled(store, corpus, is_on_disk.then_some(&path)) {
                Ok(index) => return Ok(index),
                Err(fault) => fault,
            };

            match fault {
                Fault::Log(error) => return Err(error),
                Fault::Database(error) if !is_on_disk => return Err(unusable(&error)),
                Fault::Database(error) if is_busy(&error) => tries_on_disk = 0,
                Fault::Database(_) => {
                    let _ = database::remove(&path);
                    tries_on_disk -= 1;
                }
                // It may hold words that have just been redacted.
                Fault::Rewritten => {
                    let _ = database::remove(&path);
                }
            }
        }
        Err(keeps_changing())
    }

    fn filled(store: &'a Store, corpus: &'a Corpus, path: Option<&PathBuf>) -> Result<Self, Fault> {
        let listing = store.list_with_annexes().map_err(Fault::Log)?;

        let database = match path {
            Some(path) => {
                // If this fails, so does opening it.
                let _ = database::create_if_missing(path);
                let wait = seam::lock_wait().unwrap_or(BUSY_WAIT);
                let database = database::open(path, OpenFlags::SQLITE_OPEN_READ_WRITE, wait)?;
                page_checksums::reserve_room(&database)?;
                database
            }
            None => Connection::open_in_memory()?,
        };
        let index = Self {
            store,
            corpus,
            database,
        };

        let reached = index.reached(&listing);
        if reached.is_none_or(|reached| listing.bytes_after(&reached) > 0) {
            index.catch_up()?;
        }
        Ok(index)
    }

    /// How far the index has read the log; `None` if it must start from the beginning.
    fn reached(&self, listing: &Listing) -> Option<LogPosition> {
        let sql = "SELECT json FROM extent";
        let json: String = self.database.query_row(sql, [], |row| row.get(0)).ok()?;
        let extent: Extent = serde_json::from_str(&json).ok()?;

        let is_usable = extent.version == version() && listing.continues(&extent.reached);
        is_usable.then_some(extent.reached)
    }

    fn catch_up(&self) -> Result<(), Fault> {
        self.database.execute_batch(&format!(
            "PRAGMA synchronous = OFF;
             PRAGMA cache_size = -32768;
             BEGIN IMMEDIATE;
             CREATE TABLE IF NOT EXISTS extent(id INTEGER PRIMARY KEY, json TEXT);
             CREATE TABLE IF NOT EXISTS labels(id INTEGER PRIMARY KEY, event INTEGER, label TEXT);
             CREATE VIRTUAL TABLE IF NOT EXISTS texts
                 USING fts5(terms, tokenize = '{TOKENIZER}', content = ''{});",
            self.corpus.options
        ))?;

        // Both are read again, since another search may have gone further while we waited.
        let listing = &self.store.list_with_annexes().map_err(Fault::Log)?;
        let start = self.reached(listing);
        if start.is_none() {
            let empty_it = "INSERT INTO texts(texts) VALUES ('delete-all'); DELETE FROM labels";
            self.database.execute_batch(empty_it)?;
        }
        let start = start.unwrap_or_default();

        let extent = Extent {
            version: version(),
            reached: self.add_events(listing, &start)?,
        };
        if listing.bytes_after(&start) > OPTIMIZE_AFTER_BYTES {
            let merge_segments = "INSERT INTO texts(texts) VALUES ('optimize')";
            self.database.execute_batch(merge_segments)?;
        }
        let save_extent = "INSERT OR REPLACE INTO extent VALUES (1, ?)";
        self.database
            .execute(save_extent, [json::to_line(&extent)])?;
        self.database.execute_batch("COMMIT")?;

        // A redaction removes the index after its rewrite. So either it finds what we have just
        // written, or we find its rewrite here.
        if !listing.is_current() {
            return Err(Fault::Rewritten);
        }
        Ok(())
    }

    fn add_events(&self, listing: &Listing, start: &LogPosition) -> Result<LogPosition, Fault> {
        const TASK: &str = "indexing for search";

        let observer = self.store.observer();
        let total = listing.bytes_after(start);
        let mut done = 0;
        let mut reported = 0;

        // Most lines can be passed over without being parsed.
        let kinds: Vec<_> = self
            .corpus
            .kinds
            .iter()
            .map(memchr::memmem::Finder::new)
            .collect();
        let may_be_wanted =
            |line: &[u8]| kinds.is_empty() || kinds.iter().any(|kind| kind.find(line).is_some());

        let database = &self.database;
        let mut inserts = Inserts {
            text: database.prepare("INSERT INTO texts(rowid, terms) VALUES (?, ?)")?,
            label: database.prepare("INSERT INTO labels(event, label) VALUES (?, ?)")?,
        };
        let mut failure = None;
        let scanned = listing.read_after(start, may_be_wanted, |event| {
            done += event.line().len() as u64;
            if done - reported >= PROGRESS_STEP_BYTES {
                observer.progress(TASK, done.min(total - 1), total);
                reported = done;
            }

            if let Err(error) = inserts.add(&self.corpus.rows, &event) {
                failure = Some(error);
                return ControlFlow::Break(());
            }
            ControlFlow::Continue(())
        });
        observer.progress(TASK, total, total);

        if let Some(error) = failure {
            return Err(Fault::Database(error));
        }
        match scanned.map_err(Fault::Log)? {
            Scanned::Reached(end) => Ok(end),
            Scanned::Rewritten => Err(Fault::Rewritten),
        }
    }

    /// The highest rows within `rows` that match an FTS5 query.
    pub fn newest(&mut self, query: &str, rows: Range<Row>, limit: usize) -> Result<Vec<Row>> {
        self.select(
            "SELECT rowid FROM texts WHERE texts MATCH ? AND rowid >= ? AND rowid < ? \
             ORDER BY rowid DESC LIMIT ?",
            (
                query,
                rows.start.0,
                rows.end.0,
                i64::try_from(limit).unwrap_or(i64::MAX),
            ),
            |found| found.get(0).map(Row),
        )
    }

    /// The label and the merit of each passage that matches an FTS5 query: the best first, and of
    /// equally good ones the newest.
    pub fn best(&mut self, query: &str) -> Result<Vec<(String, f64)>> {
        self.select(
            "SELECT label, -rank FROM texts CROSS JOIN labels ON labels.id = texts.rowid \
             WHERE texts MATCH ? ORDER BY rank, event DESC, id DESC",
            [query],
            |found| Ok((found.get(0)?, found.get(1)?)),
        )
    }

    /// A damaged page shows only when it is read, and the index is then made anew.
    fn select<T>(
        &mut self,
        sql: &str,
        parameters: impl Params + Copy,
        read: ReadRow<T>,
    ) -> Result<Vec<T>> {
        if let Ok(rows) = self.rows(sql, parameters, read) {
            return Ok(rows);
        }

        let path = self.store.layout().database(self.corpus.name);
        self.database = Connection::open_in_memory().map_err(|error| unusable(&error))?;
        *self = match database::remove(&path) {
            Ok(()) => Self::open(self.store, self.corpus)?,
            Err(_) => Self::filled(self.store, self.corpus, None).map_err(Fault::into_error)?,
        };
        self.rows(sql, parameters, read)
            .map_err(|error| unusable(&error))
    }

    fn rows<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: ReadRow<T>,
    ) -> rusqlite::Result<Vec<T>> {
        let mut statement = self.database.prepare(sql)?;
        let rows = statement.query_map(parameters, read)?;
        rows.collect()
    }
}

impl Fault {
    fn into_error(self) -> Error {
        match self {
            Self::Database(error) => unusable(&error),
            Self::Log(error) => error,
            Self::Rewritten => keeps_changing(),
        }
    }
}

fn is_busy(error: &rusqlite::Error) -> bool {
    error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
}

pub(super) fn unusable(error: &rusqlite::Error) -> Error {
    Error::new(
        ErrorKind::Io,
        format!("cannot use the search index: {error}"),
        "try again; it is rebuilt by itself",
    )
}
