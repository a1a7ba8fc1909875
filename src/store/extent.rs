//! How much of the log the cache holds.

use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};

use super::log_file::Cursor;
use crate::event::Hash;
use crate::text::json;

/// No cell of the model has an empty key, so the extent can be kept among them.
const EXTENT_KEY: &[u8] = b"";
pub const SELECT_CELL: &str = "SELECT * FROM cells WHERE key = ?";
pub const PUT_CELL: &str =
    "INSERT INTO cells VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET json = excluded.json";

#[derive(Default, Serialize, Deserialize)]
pub struct Extent {
    pub version: Hash,
    /// The generation of the log that the cursors and the places of events belong to.
    pub generation: u64,
    pub cursors: Vec<Cursor>,
    pub events: usize,
    pub highest_clock: u64,
}

/// The extent's JSON.
pub fn stored_extent(connection: &Connection) -> rusqlite::Result<String> {
    let mut select = connection.prepare_cached(SELECT_CELL)?;
    select.query_row([EXTENT_KEY], |row| row.get(2))
}

pub fn store_extent(connection: &Connection, extent: &Extent) -> rusqlite::Result<()> {
    let mut put = connection.prepare_cached(PUT_CELL)?;
    put.execute(params![EXTENT_KEY, "", json::to_line(extent)])?;
    Ok(())
}
