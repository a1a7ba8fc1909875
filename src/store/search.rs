//! Full-text search, in a disposable database of its own that is filled only when someone searches.

use std::time::Duration;

use rusqlite::{Connection, OpenFlags, OptionalExtension, params};

use super::{Selection, Snapshot, Store, page_checksums};
use crate::disk;
use crate::error::{Error, ErrorKind, Result};
use crate::event::{Event, Hash, Order};
use crate::model::Direction;
use crate::text::{json, terms};

const SCHEMA: &str = "
CREATE VIRTUAL TABLE IF NOT EXISTS texts USING fts5(terms, tokenize = 'porter ascii', content = '');
CREATE TABLE IF NOT EXISTS events(id INTEGER PRIMARY KEY, hash BLOB);
CREATE TABLE IF NOT EXISTS extent(id INTEGER PRIMARY KEY, json TEXT);";
const PAGE: usize = 20_000;

/// A set of events that is searched, and the text of each.
pub struct Corpus {
    pub name: &'static str,
    pub kind: Option<&'static str>,
    pub text: fn(&Event) -> Option<String>,
}

impl Store {
    /// Passes the events that match `query` to `visit`, the best first, until it returns false.
    pub fn search(
        &self,
        snapshot: &Snapshot,
        corpus: &Corpus,
        query: &str,
        mut visit: impl FnMut(Hash) -> bool,
    ) -> Result<()> {
        // Quoted, and made of letters and digits only, no term can pass for query syntax.
        let wanted: Vec<_> = terms::wanted(query)
            .into_iter()
            .map(|(term, open)| format!("\"{term}\"{}", if open { "*" } else { "" }))
            .collect();
        if wanted.is_empty() || snapshot.event_count() == 0 {
            return Ok(());
        }
        let ranked = |database: Connection| {
            catch_up(&database, snapshot, corpus)?;
            let sql = "SELECT hash FROM texts JOIN events ON id = texts.rowid WHERE texts MATCH ? ORDER BY rank, id DESC";
            let hashes: Vec<_> = database
                .prepare(sql)?
                .query_map([wanted.join(" OR ")], |row| row.get(0).map(Hash))?
                .collect::<Result<_, _>>()?;
            database.execute_batch("COMMIT").map(|()| hashes)
        };
        let path = self.cache_dir().join(format!("{}.sqlite", corpus.name));
        let saved = (snapshot.cut.is_none() && disk::create_ignored_dir(&self.cache_dir()).is_ok())
            .then(|| {
                let database = page_checksums::open(
                    &path,
                    OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE,
                )?;
                database.busy_timeout(Duration::from_secs(2))?;
                page_checksums::reserve_room(&database).and_then(|()| ranked(database))
            });
        if let Some(Err(error)) = &saved
            && error.sqlite_error_code() != Some(rusqlite::ErrorCode::DatabaseBusy)
        {
            let _ = std::fs::remove_file(&path);
        }
        let hashes = saved
            .and_then(Result::ok)
            .map_or_else(|| Connection::open_in_memory().and_then(ranked), Ok);
        let hashes = hashes.map_err(|error| {
            Error::new(
                ErrorKind::Io,
                format!("cannot build the search index: {error}"),
                "free some memory and try again",
            )
        })?;
        hashes.into_iter().all(&mut visit);
        Ok(())
    }
}

/// Adds the events since the last search, or starts over if others came in before them.
fn catch_up(database: &Connection, snapshot: &Snapshot, corpus: &Corpus) -> rusqlite::Result<()> {
    database.execute_batch(&format!("BEGIN IMMEDIATE;{SCHEMA}"))?;
    let saved: Option<String> = database
        .query_row("SELECT json FROM extent", [], |row| row.get(0))
        .optional()?;
    let now = (
        super::cache::version(),
        snapshot.newest().map(|entry| entry.order),
        snapshot.event_count(),
    );
    let saved =
        saved.and_then(|json| serde_json::from_str::<(Hash, Option<Order>, usize)>(&json).ok());
    if saved == Some(now) {
        return Ok(());
    }
    let since = |after| {
        snapshot
            .entries(
                &Selection {
                    after,
                    ..Selection::default()
                },
                Direction::Ascending,
                usize::MAX,
            )
            .len()
    };
    let mut after = saved
        .filter(|(version, last, count)| *version == now.0 && count + since(*last) == now.2)
        .and_then(|(_, last, _)| last);
    if after.is_none() {
        database
            .execute_batch("INSERT INTO texts(texts) VALUES ('delete-all'); DELETE FROM events")?;
    }
    let (mut add_event, mut add_text) = (
        database.prepare("INSERT INTO events(hash) VALUES (?)")?,
        database.prepare("INSERT INTO texts(rowid, terms) VALUES (?, ?)")?,
    );
    loop {
        let entries = snapshot.entries(
            &Selection {
                kind: corpus.kind,
                after,
                ..Selection::default()
            },
            Direction::Ascending,
            PAGE,
        );
        for (hash, text) in entries
            .iter()
            .filter_map(|entry| Some((entry.order.hash, (corpus.text)(&snapshot.event(entry)?)?)))
        {
            add_text.execute(params![add_event.insert([hash.0])?, terms::indexed(&text)])?;
        }
        after = entries.last().map(|entry| entry.order);
        if entries.len() < PAGE {
            // What a faulty snapshot gave must not be built upon.
            let extent = if snapshot.is_faulty() {
                String::new()
            } else {
                json::to_line(&now)
            };
            return database
                .execute("INSERT OR REPLACE INTO extent VALUES (1, ?)", [extent])
                .map(drop);
        }
    }
}
