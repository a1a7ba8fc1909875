//! The disposable SQLite cache: the state's cells, and where each event's line is.
//!
//! Queries do not fail. They note the fault and give nothing, and the session then starts over
//! without the cache.

use std::cell::Cell;
use std::ops::Range;
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OpenFlags, Params, Row, params};
use serde::{Deserialize, Serialize};

use super::log_files::{Cursor, Place};
use super::page_checksums;
use crate::disk;
use crate::event::{Hash, MAX_CLOCK, Order, Timestamp};
use crate::model::{Direction, EVENT_TYPES, STATE_VERSION, Saved, SavedCell, State};

const FILE: &str = "index.sqlite";
/// No cell of the model has an empty key.
const EXTENT_KEY: &[u8] = b"";
const SCHEMA: &str = "
CREATE TABLE cells(key BLOB PRIMARY KEY, owner TEXT, json TEXT) WITHOUT ROWID;
CREATE INDEX cells_by_owner ON cells(owner);
CREATE TABLE events(clock INT, hash BLOB, time INT, type TEXT, feature TEXT, file INT, offset INT, length INT, prefix INT);
CREATE INDEX events_by_clock ON events(clock);
CREATE INDEX events_by_prefix ON events(prefix);
CREATE INDEX events_by_feature ON events(feature, clock);";

/// An event, short of reading its line.
#[derive(Debug, Clone)]
pub struct Entry {
    pub order: Order,
    pub time: Timestamp,
    pub kind: Rc<str>,
    pub feature: Rc<str>,
    /// `None` until the event is committed.
    pub(super) place: Option<Place>,
}

/// A stretch of the ledger.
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

/// How much of the log the cache holds.
#[derive(Default, Serialize, Deserialize)]
pub struct Extent {
    pub version: Hash,
    pub cursors: Vec<Cursor>,
    pub events: usize,
    pub highest_clock: u64,
}

/// Differs between builds that would fold the same events differently.
pub fn version() -> Hash {
    let types: Vec<_> = EVENT_TYPES.iter().map(|known| known.name).collect();
    Hash::of(format!(
        "{} {STATE_VERSION} {} {SCHEMA}",
        env!("CARGO_PKG_VERSION"),
        types.join(" ")
    ))
}

pub enum Unusable {
    /// Another process is writing it.
    Busy,
    MissingOrDamaged,
}

pub struct Cache {
    connection: Connection,
    faulty: Cell<bool>,
}

impl Cache {
    /// Opens the cache as it is now. Later writes by others stay out of sight until it is dropped.
    pub fn open(dir: &Path, writable: bool) -> Result<(Self, Extent), Unusable> {
        let access = if writable {
            OpenFlags::SQLITE_OPEN_READ_WRITE
        } else {
            OpenFlags::SQLITE_OPEN_READ_ONLY
        };
        let opened = Self::connect(dir, access).and_then(|cache| {
            cache.connection.execute_batch("BEGIN")?;
            let json: String = cache
                .connection
                .prepare_cached(CELL)?
                .query_row([EXTENT_KEY], |row| row.get(2))?;
            Ok((cache, json))
        });
        let (cache, json) = opened.map_err(|error| match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy) => Unusable::Busy,
            _ => Unusable::MissingOrDamaged,
        })?;
        let extent = serde_json::from_str::<Extent>(&json)
            .ok()
            .filter(|extent| extent.version == version());
        Ok((cache, extent.ok_or(Unusable::MissingOrDamaged)?))
    }

    /// Makes an empty cache in place of whatever is there. The caller holds the lock.
    pub fn create(dir: &Path) -> Option<Self> {
        disk::create_ignored_dir(dir).ok()?;
        for name in [FILE.to_owned(), format!("{FILE}-journal")] {
            disk::unless_missing(std::fs::remove_file(dir.join(name))).ok()?;
        }
        let cache = Self::connect(
            dir,
            OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE,
        )
        .ok()?;
        page_checksums::reserve_room(&cache.connection).ok()?;
        cache
            .connection
            .execute_batch(&format!("BEGIN;{SCHEMA}"))
            .ok()?;
        Some(cache)
    }

    fn connect(dir: &Path, access: OpenFlags) -> rusqlite::Result<Self> {
        let connection =
            page_checksums::open(&dir.join(FILE), access | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
        connection.busy_timeout(Duration::from_millis(500))?;
        Ok(Self {
            connection,
            faulty: Cell::new(false),
        })
    }

    pub fn is_faulty(&self) -> bool {
        self.faulty.get()
    }

    /// Adds what was folded since the cache was opened. It is of no use afterwards.
    pub fn save(&self, state: &State, entries: &[&Entry], extent: &Extent) -> rusqlite::Result<()> {
        let db = &self.connection;
        db.execute_batch("PRAGMA cache_size = -65536")?;
        for feature in state.reset_features() {
            db.prepare_cached("DELETE FROM cells WHERE owner = ?")?
                .execute([feature])?;
        }
        let mut put = db.prepare(
            "INSERT INTO cells VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET json = excluded.json",
        )?;
        let mut remove = db.prepare("DELETE FROM cells WHERE key = ?")?;
        for (key, owner, json) in state.changes() {
            match json {
                Some(json) => put.execute(params![key, owner, json])?,
                None => remove.execute([key])?,
            };
        }
        put.execute(params![EXTENT_KEY, "", crate::text::json::to_line(extent)])?;
        let mut add = db.prepare("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)")?;
        for entry in entries {
            let (Order { clock, hash }, Some(place)) = (entry.order, entry.place) else {
                continue;
            };
            let (time, offset) = (entry.time.micros(), place.offset as i64);
            add.execute(params![
                clock as i64,
                hash.0,
                time,
                &*entry.kind,
                &*entry.feature,
                place.file,
                offset,
                place.length,
                prefix(hash)
            ])?;
        }
        db.execute_batch("COMMIT")
    }

    /// The events whose hashes lie between two, inclusive.
    pub fn entries_between(&self, low: Hash, high: Hash, limit: usize) -> Vec<Entry> {
        let mut entries = Vec::new();
        self.each(
            "SELECT * FROM events WHERE prefix BETWEEN ? AND ?",
            [prefix(low), prefix(high)],
            |row| {
                entries.extend(
                    Some(entry(row)?).filter(|entry| (low..=high).contains(&entry.order.hash)),
                );
                Ok(entries.len() < limit)
            },
        );
        entries
    }

    pub fn entries(&self, selection: &Selection, direction: Direction, limit: usize) -> Vec<Entry> {
        let feature = if selection.feature.is_some() {
            "feature = ?1"
        } else {
            "?1 IS NULL"
        };
        let way = if direction == Direction::Ascending {
            "ASC"
        } else {
            "DESC"
        };
        let sql = format!(
            "SELECT * FROM events WHERE {feature} AND clock BETWEEN ?2 AND ?3 AND time BETWEEN ?4 AND ?5 \
             AND (?6 IS NULL OR type = ?6) ORDER BY clock {way}, hash {way}"
        );
        let [since, until] = [(selection.since, i64::MIN), (selection.until, i64::MAX)]
            .map(|(time, end)| time.map_or(end, Timestamp::micros));
        // No event's clock is behind its time.
        let low = selection
            .after
            .map_or(0, |after| after.clock as i64)
            .max(since.min(MAX_CLOCK as i64 / 2));
        let high = selection
            .before
            .map_or(i64::MAX, |before| before.clock as i64);
        let mut entries = Vec::new();
        self.each(
            &sql,
            params![selection.feature, low, high, since, until, selection.kind],
            |row| {
                entries.extend(Some(entry(row)?).filter(|entry| selection.holds(entry)));
                Ok(entries.len() < limit)
            },
        );
        entries
    }

    fn each(
        &self,
        sql: &str,
        parameters: impl Params,
        mut visit: impl FnMut(&Row) -> rusqlite::Result<bool>,
    ) {
        let visited = self
            .connection
            .prepare_cached(sql)
            .and_then(|mut statement| {
                let mut rows = statement.query(parameters)?;
                while let Some(row) = rows.next()?
                    && visit(row)?
                {}
                Ok(())
            });
        if visited.is_err() {
            self.distrust();
        }
    }
}

const CELL: &str = "SELECT * FROM cells WHERE key = ?";

impl Saved for Cache {
    fn cell(&self, key: &[u8]) -> Option<SavedCell> {
        let mut found = None;
        self.each(CELL, [key], |row| {
            found = Some(saved_cell(row)?);
            Ok(false)
        });
        found
    }

    fn cells(
        &self,
        span: Range<Vec<u8>>,
        direction: Direction,
        visit: &mut dyn FnMut(SavedCell) -> bool,
    ) {
        let sql = match direction {
            Direction::Ascending => "SELECT * FROM cells WHERE key >= ? AND key < ? ORDER BY key",
            Direction::Descending => {
                "SELECT * FROM cells WHERE key >= ? AND key < ? ORDER BY key DESC"
            }
        };
        self.each(sql, [span.start, span.end], |row| {
            Ok(visit(saved_cell(row)?))
        });
    }

    fn distrust(&self) {
        self.faulty.set(true);
    }
}

/// The first 48 bits of a hash, which keep its index small.
fn prefix(hash: Hash) -> i64 {
    hash.0[..6]
        .iter()
        .fold(0, |number, byte| number << 8 | i64::from(*byte))
}

fn saved_cell(row: &Row) -> rusqlite::Result<SavedCell> {
    Ok(SavedCell {
        key: row.get(0)?,
        owner: row.get(1)?,
        json: row.get(2)?,
    })
}

fn entry(row: &Row) -> rusqlite::Result<Entry> {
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
