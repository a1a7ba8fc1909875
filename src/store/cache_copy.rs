//! Carrying the cache across an erasure, so that nobody has to wait for it to be built again.
//!
//! The redaction is folded in by then, so no live row has the text. The database's free space may,
//! which is why only its live rows are copied, into a new file. The lines that have moved get their
//! new places there.

use std::fs;
use std::path::PathBuf;

use rusqlite::{Connection, OpenFlags, params};

use super::cache::{self, Cache};
use super::database;
use super::extent::{Extent, store_extent};
use super::layout::Layout;
use super::listing::Listing;
use super::restore_points;
use super::rewrite::LineEdit;
use crate::disk;

/// `edits` has each edit's start in the old file, its line's new length, and how far all the edits up
/// to it move what follows.
const MOVE_LINES: &str = "
UPDATE events SET
    length = coalesce((SELECT length FROM edits WHERE start = events.offset), length),
    offset = offset + coalesce(
        (SELECT shift FROM edits WHERE start < events.offset ORDER BY start DESC LIMIT 1), 0)
WHERE file = ? AND offset >= (SELECT min(start) FROM edits)";

/// A copy that is removed unless it takes the cache's place.
pub struct CacheCopy {
    /// `None` once it is closed.
    connection: Option<Connection>,
    path: PathBuf,
    extent: Extent,
}

impl CacheCopy {
    /// `None` unless the cache holds all of these files. The caller holds the lock.
    pub fn of(layout: &Layout, log: &Listing) -> Option<Self> {
        let (cache, extent) = Cache::open_to_write(layout).ok()?;
        let is_whole = log.files.iter().all(|file| {
            let mut cursors = extent.cursors.iter();
            cursors.any(|it| it.name == file.name() && it.line.end == file.length)
        });
        if !is_whole || extent.generation != log.generation {
            return None;
        }

        // The cells as they were before the redaction are kept with the restore points.
        restore_points::forget_before(&cache.connection, i64::MAX).ok()?;
        cache.connection.execute_batch("COMMIT").ok()?;

        let mut copy = Self {
            connection: None,
            path: layout.copy_of_the_index(),
            extent,
        };
        disk::remove_if_present(&copy.path).ok()?;
        database::create_if_missing(&copy.path).ok()?;
        let into = [copy.path.to_str()?];
        cache.connection.execute("VACUUM INTO ?", into).ok()?;

        let access = OpenFlags::SQLITE_OPEN_READ_WRITE;
        let connection = database::open(&copy.path, access, cache::BUSY_WAIT).ok()?;
        let settings = "PRAGMA journal_mode = OFF; PRAGMA temp_store = MEMORY";
        connection.execute_batch(settings).ok()?;
        copy.connection = Some(connection);
        Some(copy)
    }

    /// Gives the lines of the named file the places that they will have after these edits. Each edit
    /// must lie within one line.
    pub fn follow(mut self, name: &str, edits: &[LineEdit]) -> Option<Self> {
        let cursors = &mut self.extent.cursors;
        let Some(position) = cursors.iter().position(|cursor| cursor.name == name) else {
            // It is no file of events.
            return Some(self);
        };
        let cursor = &mut cursors[position];
        cursor.line = moved(cursor.line.start, edits)..moved(cursor.line.end, edits);

        move_lines(self.connection.as_ref()?, position, edits).ok()?;
        Some(self)
    }

    /// Makes it the cache of the log as that is now.
    pub fn install(mut self, layout: &Layout, log: &Listing) -> Option<()> {
        self.extent.generation = log.generation;
        for cursor in &mut self.extent.cursors {
            cursor.anchor = log.file_named(&cursor.name)?.anchor(&cursor.line)?;
        }

        let connection = self.connection.take()?;
        store_extent(&connection, &self.extent).ok()?;
        drop(connection);

        database::remove(&layout.index()).ok()?;
        fs::rename(&self.path, layout.index()).ok()
    }
}

impl Drop for CacheCopy {
    fn drop(&mut self) {
        self.connection = None;
        let _ = disk::remove_if_present(&self.path);
    }
}

fn growth(edit: &LineEdit) -> i64 {
    edit.replacement.len() as i64 - (edit.span.end - edit.span.start) as i64
}

/// Where a place between two lines is after the edits.
fn moved(offset: u64, edits: &[LineEdit]) -> u64 {
    let before = edits.iter().filter(|edit| edit.span.end <= offset);
    offset.saturating_add_signed(before.map(growth).sum())
}

fn move_lines(connection: &Connection, file: usize, edits: &[LineEdit]) -> rusqlite::Result<()> {
    connection.execute_batch(
        "BEGIN; CREATE TEMP TABLE edits(start INTEGER PRIMARY KEY, length INT, shift INT)",
    )?;

    let mut shift = 0;
    for edit in edits {
        shift += growth(edit);
        let row = params![edit.span.start as i64, edit.replacement.len() as i64, shift];
        let sql = "INSERT INTO edits VALUES (?, ?, ?)";
        connection.prepare_cached(sql)?.execute(row)?;
    }

    connection.execute(MOVE_LINES, [file as i64])?;
    connection.execute_batch("DROP TABLE edits; COMMIT")
}
