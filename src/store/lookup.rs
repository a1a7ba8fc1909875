//! Finds events by their words and facets, in a disposable database that is filled only when someone filters.
//!
//! A row's id is its event's clock, so the newest matches come first whatever the length of the ledger.

use std::ops::{ControlFlow, Range};
use std::time::Duration;

use rusqlite::{Connection, OpenFlags, OptionalExtension, params};

use super::exchange::Sent;
use super::{Snapshot, Store, page_checksums};
use crate::disk;
use crate::error::{Error, ErrorKind, Result};
use crate::event::{Event, Hash, Order};
use crate::text::json;

const SCHEMA: &str = "
CREATE VIRTUAL TABLE IF NOT EXISTS texts USING fts5(terms, tokenize = 'porter ascii', content = '', columnsize = 0, detail = none);
CREATE TABLE IF NOT EXISTS extent(id INTEGER PRIMARY KEY, json TEXT);";
/// A clock has 53 bits, which leaves these to tell apart events of one microsecond.
const HASH_BITS: u32 = 10;

pub fn row_of(clock: u64, hash: Hash) -> i64 {
    (clock << HASH_BITS | u64::from(u16::from_be_bytes([hash.0[0], hash.0[1]]) >> (16 - HASH_BITS)))
        as i64
}

/// The first place in the ledger that has this row.
pub fn order_of(row: i64) -> Order {
    let mut hash = Hash::default();
    hash.0[..2].copy_from_slice(&((row as u16) << (16 - HASH_BITS)).to_be_bytes());
    Order {
        clock: row as u64 >> HASH_BITS,
        hash,
    }
}

pub struct Lookup(Connection);

fn failed(error: impl std::fmt::Display) -> Error {
    Error::new(
        ErrorKind::Io,
        format!("cannot use the search index: {error}"),
        "try again; it is rebuilt by itself",
    )
}

impl Store {
    /// Opens the index, and adds the events that it lacks. `terms` gives an event's terms, with spaces between.
    pub fn lookup(
        &self,
        snapshot: &Snapshot,
        terms: fn(&Event) -> String,
        afresh: bool,
    ) -> Result<Lookup> {
        let path = self.cache_dir().join("lookup.sqlite");
        if afresh {
            let _ = std::fs::remove_file(&path);
        }
        let on_disk = || {
            let database = page_checksums::open(
                &path,
                OpenFlags::SQLITE_OPEN_READ_WRITE
                    | OpenFlags::SQLITE_OPEN_CREATE
                    | OpenFlags::SQLITE_OPEN_NO_MUTEX,
            )?;
            database.busy_timeout(Duration::from_secs(120))?;
            page_checksums::reserve_room(&database)
                .and_then(|()| self.fill(database, snapshot, terms))
        };
        let saved =
            (self.exists() && disk::create_ignored_dir(&self.cache_dir()).is_ok()).then(|| {
                on_disk().or_else(|_| {
                    std::fs::remove_file(&path)
                        .map_err(|_| rusqlite::Error::InvalidQuery)
                        .and_then(|()| on_disk())
                })
            });
        saved
            .and_then(Result::ok)
            .map_or_else(
                || {
                    Connection::open_in_memory()
                        .and_then(|database| self.fill(database, snapshot, terms))
                },
                Ok,
            )
            .map_err(failed)
    }

    fn fill(
        &self,
        database: Connection,
        snapshot: &Snapshot,
        terms: fn(&Event) -> String,
    ) -> rusqlite::Result<Lookup> {
        let reached = |database: &Connection| {
            let json: Option<String> = database
                .query_row("SELECT json FROM extent", [], |row| row.get(0))
                .optional()
                .ok()?;
            let (version, reached): (Hash, Sent) = serde_json::from_str(&json?).ok()?;
            (version == super::cache::version() && snapshot.continues(&reached)).then_some(reached)
        };
        if reached(&database).is_some_and(|reached| snapshot.bytes_beyond(&reached) == 0) {
            return Ok(Lookup(database));
        }
        database.execute_batch(&format!(
            "PRAGMA synchronous = OFF; PRAGMA cache_size = -32768; BEGIN IMMEDIATE;{SCHEMA}"
        ))?;
        let start = match reached(&database) {
            Some(reached) => reached,
            None => database
                .execute_batch("INSERT INTO texts(texts) VALUES ('delete-all')")
                .map(|()| Sent::default())?,
        };
        let (total, mut done, mut added) = (snapshot.bytes_beyond(&start), 0, Ok(0));
        let mut add = database.prepare("INSERT INTO texts(rowid, terms) VALUES (?, ?)")?;
        let end = snapshot.each_unsent(&start, |event| {
            added = add.execute(params![
                row_of(event.header().clock, event.hash()),
                terms(&event)
            ]);
            let length = event.line().len() as u64;
            done += length;
            if (done - length) >> 22 != done >> 22 {
                self.observer
                    .progress("indexing for search", done.min(total - 1), total);
            }
            if added.is_ok() {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        });
        self.observer.progress("indexing for search", total, total);
        drop(add);
        let end = added.and(end.map_err(|_| rusqlite::Error::InvalidQuery))?;
        if total > 1 << 24 {
            database.execute_batch("INSERT INTO texts(texts) VALUES ('optimize')")?;
        }
        database.execute(
            "INSERT OR REPLACE INTO extent VALUES (1, ?)",
            [json::to_line(&(super::cache::version(), end))],
        )?;
        database.execute_batch("COMMIT").map(|()| Lookup(database))
    }
}

impl Lookup {
    /// The highest rows within `rows` that match an FTS5 query.
    pub fn newest(&self, query: &str, rows: Range<i64>, limit: usize) -> Result<Vec<i64>> {
        let sql = "SELECT rowid FROM texts WHERE texts MATCH ? AND rowid >= ? AND rowid < ? ORDER BY rowid DESC LIMIT ?";
        let found = self.0.prepare(sql).and_then(|mut statement| {
            statement
                .query_map(params![query, rows.start, rows.end, limit as i64], |row| {
                    row.get(0)
                })?
                .collect()
        });
        found.map_err(failed)
    }
}
