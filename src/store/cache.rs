//! The disposable SQLite cache: the state's cells, and where each event's line is.
//!
//! Queries do not fail. They note the fault and give nothing, which keeps errors out of the rules.
//! Whoever ran the query then sees the fault, throws the answer away and starts over.

use std::cell::Cell;
use std::ops::{ControlFlow, Range};
use std::rc::Rc;
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OpenFlags, Params, Row, params};

use super::database;
use super::extent::{Extent, PUT_CELL, SELECT_CELL, store_extent, stored_extent};
use super::layout::Layout;
use super::log_file::Place;
use super::page_checksums;
use super::restore_points::{self, Restored};
use crate::event::{Hash, MAX_CLOCK, Order, Timestamp};
use crate::model::{Direction, EVENT_TYPES, STATE_VERSION, Saved, SavedCell, State};

const SCHEMA: &str = "
CREATE TABLE cells(key BLOB PRIMARY KEY, owner TEXT, json TEXT) WITHOUT ROWID;
CREATE INDEX cells_by_owner ON cells(owner);
CREATE TABLE events(
    clock INT, hash BLOB, time INT, type TEXT, feature TEXT,
    file INT, offset INT, length INT, prefix INT);
CREATE INDEX events_by_clock ON events(clock);
CREATE INDEX events_by_prefix ON events(prefix);
CREATE INDEX events_by_feature ON events(feature, clock);
CREATE TABLE restore_points(events INTEGER PRIMARY KEY, extent TEXT);
CREATE TABLE earlier_cells(
    point INT, key BLOB, owner TEXT, json TEXT, PRIMARY KEY(point, key)) WITHOUT ROWID;";

/// Keeps up to 64 MiB of pages, so that a save need not read again those that its fold has read.
const KEEP_PAGES_IN_MEMORY: &str = "PRAGMA cache_size = -65536";

/// How long to wait for another process that is using the database.
pub const BUSY_WAIT: Duration = Duration::from_millis(500);

/// What is known of an event without reading its line.
#[derive(Debug, Clone)]
pub struct Entry {
    pub order: Order,
    pub time: Timestamp,
    pub kind: Rc<str>,
    pub feature: Rc<str>,
    /// `None` until the event is committed.
    pub(super) place: Option<Place>,
}

/// A part of the ledger. Whatever is not set matches all.
#[derive(Debug, Clone, Default)]
pub struct Selection<'a> {
    pub feature: Option<&'a str>,
    pub kind: Option<&'a str>,
    /// Both bounds are exclusive.
    pub after: Option<Order>,
    pub before: Option<Order>,
    /// Both bounds are inclusive.
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
}

impl Entry {
    /// The length of its line.
    pub fn bytes(&self) -> usize {
        self.place.map_or(0, |place| place.length as usize)
    }
}

impl Selection<'_> {
    pub(super) fn holds(&self, entry: &Entry) -> bool {
        self.feature
            .is_none_or(|feature| *entry.feature == *feature)
            && self.kind.is_none_or(|kind| *entry.kind == *kind)
            && self.after.is_none_or(|after| entry.order > after)
            && self.before.is_none_or(|before| entry.order < before)
            && self.since.is_none_or(|since| entry.time >= since)
            && self.until.is_none_or(|until| entry.time <= until)
    }
}

/// Differs between builds that would fold the same events differently.
pub fn version() -> Hash {
    let release = env!("CARGO_PKG_VERSION");
    let types: Vec<_> = EVENT_TYPES.iter().map(|known| known.name).collect();
    let types = types.join(" ");

    Hash::of(format!("{release} {STATE_VERSION} {types} {SCHEMA}"))
}

pub enum Unusable {
    /// Another process is writing it.
    Busy,
    MissingOrDamaged,
}

impl From<rusqlite::Error> for Unusable {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy) => Self::Busy,
            _ => Self::MissingOrDamaged,
        }
    }
}

pub struct Cache {
    pub(super) connection: Connection,
    is_faulty: Cell<bool>,
    /// Set if it is read as it was at a restore point.
    pub(super) restored: Option<Restored>,
}

impl Cache {
    pub fn open_to_read(layout: &Layout) -> Result<(Self, Extent), Unusable> {
        Self::open(layout, OpenFlags::SQLITE_OPEN_READ_ONLY)
    }

    /// The caller holds the lock.
    pub fn open_to_write(layout: &Layout) -> Result<(Self, Extent), Unusable> {
        let (cache, extent) = Self::open(layout, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        cache.connection.execute_batch(KEEP_PAGES_IN_MEMORY)?;
        Ok((cache, extent))
    }

    /// Opens the cache as it is now. Others cannot save to it until it is dropped.
    fn open(layout: &Layout, access: OpenFlags) -> Result<(Self, Extent), Unusable> {
        let cache = Self::connect(layout, access)?;
        cache.connection.execute_batch("BEGIN")?;

        match serde_json::from_str::<Extent>(&stored_extent(&cache.connection)?) {
            Ok(extent) if extent.version == version() => Ok((cache, extent)),
            _ => Err(Unusable::MissingOrDamaged),
        }
    }

    /// Makes an empty cache in place of whatever is there. The caller holds the lock.
    pub fn create(layout: &Layout) -> Option<Self> {
        database::remove(&layout.index()).ok()?;
        database::create_if_missing(&layout.index()).ok()?;

        let cache = Self::connect(layout, OpenFlags::SQLITE_OPEN_READ_WRITE).ok()?;
        page_checksums::reserve_room(&cache.connection).ok()?;
        cache.connection.execute_batch("BEGIN").ok()?;
        cache.connection.execute_batch(SCHEMA).ok()?;
        cache.connection.execute_batch(KEEP_PAGES_IN_MEMORY).ok()?;
        Some(cache)
    }

    fn connect(layout: &Layout, access: OpenFlags) -> rusqlite::Result<Self> {
        Ok(Self {
            connection: database::open(&layout.index(), access, BUSY_WAIT)?,
            is_faulty: Cell::new(false),
            restored: None,
        })
    }

    pub fn is_faulty(&self) -> bool {
        self.is_faulty.get()
    }

    /// Adds what was folded since the cache was opened, waiting this long for readers to finish.
    /// The cache is of no use afterwards.
    pub fn save(
        &self,
        state: &State,
        entries: &[&Entry],
        extent: &Extent,
        wait: Duration,
    ) -> rusqlite::Result<()> {
        self.connection.busy_timeout(wait)?;

        let point = restore_points::open_for(&self.connection, extent.events, entries.len())?;
        if let Some(point) = point {
            restore_points::keep_what_changes(&self.connection, point, state)?;
        }

        self.save_cells(state)?;
        store_extent(&self.connection, extent)?;
        self.save_entries(entries)?;
        self.connection.execute_batch("COMMIT")
    }

    fn save_cells(&self, state: &State) -> rusqlite::Result<()> {
        for feature in state.reset_features() {
            self.connection
                .prepare_cached("DELETE FROM cells WHERE owner = ? AND key > x''")?
                .execute([feature])?;
        }

        let mut put = self.connection.prepare_cached(PUT_CELL)?;
        let mut removed = Vec::new();
        for (key, owner, json) in state.changes() {
            if let Some(json) = json {
                put.execute(params![key, owner, json])?;
            } else {
                removed.push(key);
            }
        }
        self.remove_cells(&removed)
    }

    /// Most cells that a long fold removes were never stored. The keys are in order, so one look at
    /// the next stored key rules out all those before it.
    fn remove_cells(&self, mut keys: &[&[u8]]) -> rusqlite::Result<()> {
        let sql = "SELECT min(key) FROM cells WHERE key >= ?";

        while let Some(first) = keys.first() {
            let mut select = self.connection.prepare_cached(sql)?;
            let Some(stored): Option<Vec<u8>> = select.query_row([first], |row| row.get(0))? else {
                break;
            };

            if keys.binary_search(&&stored[..]).is_ok() {
                let mut remove = self
                    .connection
                    .prepare_cached("DELETE FROM cells WHERE key = ?")?;
                remove.execute([&stored])?;
            }
            keys = &keys[keys.partition_point(|key| **key <= *stored)..];
        }
        Ok(())
    }

    fn save_entries(&self, entries: &[&Entry]) -> rusqlite::Result<()> {
        let mut add = self
            .connection
            .prepare("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)")?;

        for entry in entries {
            let Some(place) = entry.place else {
                continue;
            };
            add.execute(params![
                entry.order.clock as i64,
                entry.order.hash.0,
                entry.time.micros(),
                &*entry.kind,
                &*entry.feature,
                place.file,
                place.offset as i64,
                place.length,
                prefix(entry.order.hash),
            ])?;
        }
        Ok(())
    }

    /// Up to `limit` events whose hashes lie between two, inclusive.
    pub fn entries_between(&self, low: Hash, high: Hash, limit: usize) -> Vec<Entry> {
        self.select_entries(
            "SELECT *, rowid FROM events WHERE prefix BETWEEN ? AND ?",
            [prefix(low), prefix(high)],
            limit,
            |entry| (low..=high).contains(&entry.order.hash),
        )
    }

    /// The first `limit` events of the selection, going in `direction`.
    pub fn entries(&self, selection: &Selection, direction: Direction, limit: usize) -> Vec<Entry> {
        // SQLite uses the index on features only if the test for one is unconditional.
        let feature = match selection.feature {
            Some(_) => "feature = ?1",
            None => "?1 IS NULL",
        };
        let way = match direction {
            Direction::Ascending => "ASC",
            Direction::Descending => "DESC",
        };
        let sql = format!(
            "SELECT *, rowid FROM events WHERE {feature} AND clock BETWEEN ?2 AND ?3 \
             AND time BETWEEN ?4 AND ?5 AND (?6 IS NULL OR type = ?6) \
             ORDER BY clock {way}, hash {way}"
        );

        let since = selection.since.map_or(i64::MIN, Timestamp::micros);
        let until = selection.until.map_or(i64::MAX, Timestamp::micros);
        let after = selection.after.map_or(0, |after| after.clock as i64);
        let before = selection.before.map_or(i64::MAX, |end| end.clock as i64);
        // No event's clock is behind its time, so the index on clocks can skip to `since`.
        let lowest = after.max(since.min(MAX_CLOCK as i64 / 2));

        let parameters = params![
            selection.feature,
            lowest,
            before,
            since,
            until,
            selection.kind
        ];
        self.select_entries(&sql, parameters, limit, |entry| selection.holds(entry))
    }

    /// The SQL only narrows the search, and `is_wanted` decides.
    fn select_entries(
        &self,
        sql: &str,
        parameters: impl Params,
        limit: usize,
        is_wanted: impl Fn(&Entry) -> bool,
    ) -> Vec<Entry> {
        let mut entries = Vec::new();
        self.visit_rows(sql, parameters, |row| {
            let entry = entry_of(row)?;
            // Rows are only ever added, so those of a restore point are the first in the table.
            let rowid: i64 = row.get(9)?;
            let was_there = self.restored.as_ref().is_none_or(|it| rowid <= it.events);
            if was_there && is_wanted(&entry) {
                entries.push(entry);
            }
            Ok(go_on_if(entries.len() < limit))
        });
        entries
    }

    fn visit_stored_cells(
        &self,
        span: &Range<Vec<u8>>,
        direction: Direction,
        visit: &mut dyn FnMut(SavedCell) -> bool,
    ) {
        let sql = match direction {
            Direction::Ascending => "SELECT * FROM cells WHERE key >= ? AND key < ? ORDER BY key",
            Direction::Descending => {
                "SELECT * FROM cells WHERE key >= ? AND key < ? ORDER BY key DESC"
            }
        };
        self.visit_rows(sql, [&span.start, &span.end], |row| {
            Ok(go_on_if(visit(cell_of(row)?)))
        });
    }

    fn visit_rows(
        &self,
        sql: &str,
        parameters: impl Params,
        mut visit: impl FnMut(&Row) -> rusqlite::Result<ControlFlow<()>>,
    ) {
        let run = || -> rusqlite::Result<()> {
            let mut statement = self.connection.prepare_cached(sql)?;
            let mut rows = statement.query(parameters)?;
            while let Some(row) = rows.next()? {
                if visit(row)?.is_break() {
                    break;
                }
            }
            Ok(())
        };

        if run().is_err() {
            self.distrust();
        }
    }
}

impl Saved for Cache {
    fn cell(&self, key: &[u8]) -> Option<SavedCell> {
        if let Some(earlier) = self.restored.as_ref().and_then(|it| it.cells.get(key)) {
            return earlier.clone();
        }

        let mut found = None;
        self.visit_rows(SELECT_CELL, [key], |row| {
            found = Some(cell_of(row)?);
            Ok(ControlFlow::Break(()))
        });
        found
    }

    fn cells(
        &self,
        span: Range<Vec<u8>>,
        direction: Direction,
        visit: &mut dyn FnMut(SavedCell) -> bool,
    ) {
        match &self.restored {
            Some(restored) => restored.visit_cells(&span, direction, visit, |visit| {
                self.visit_stored_cells(&span, direction, visit);
            }),
            None => self.visit_stored_cells(&span, direction, visit),
        }
    }

    fn distrust(&self) {
        self.is_faulty.set(true);
    }
}

fn go_on_if(wants_more: bool) -> ControlFlow<()> {
    if wants_more {
        ControlFlow::Continue(())
    } else {
        ControlFlow::Break(())
    }
}

/// The first 48 bits of a hash, which keep its index small.
fn prefix(hash: Hash) -> i64 {
    let mut bytes = [0; 8];
    bytes[2..].copy_from_slice(&hash.0[..6]);
    i64::from_be_bytes(bytes)
}

fn cell_of(row: &Row) -> rusqlite::Result<SavedCell> {
    Ok(SavedCell {
        key: row.get(0)?,
        owner: row.get(1)?,
        json: row.get(2)?,
    })
}

fn entry_of(row: &Row) -> rusqlite::Result<Entry> {
    Ok(Entry {
        order: Order {
            clock: row.get::<_, i64>(0)? as u64,
            hash: Hash(row.get(1)?),
        },
        time: Timestamp::from_micros(row.get(2)?),
        kind: row.get(3)?,
        feature: row.get(4)?,
        place: Some(Place {
            file: row.get(5)?,
            offset: row.get::<_, i64>(6)? as u64,
            length: row.get(7)?,
        }),
    })
}
