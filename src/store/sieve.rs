//! Tells which of a few texts match a query, by the same rules as the search indexes.

use rusqlite::{Connection, params};

use super::search::{TOKENIZER, unusable};
use crate::error::Result;

/// An index in memory, which holds one batch of texts at a time.
pub struct Sieve(Connection);

impl Sieve {
    pub fn new() -> Result<Self> {
        let create = format!(
            "CREATE VIRTUAL TABLE texts USING fts5(terms, tokenize = '{TOKENIZER}', content = '')"
        );
        let database = Connection::open_in_memory().map_err(|error| unusable(&error))?;
        database
            .execute_batch(&create)
            .map_err(|error| unusable(&error))?;
        Ok(Self(database))
    }

    /// The positions of the texts that match the first of these FTS5 queries that any text matches.
    pub fn matching(&self, texts: &[String], queries: &[String]) -> Result<Vec<usize>> {
        self.try_matching(texts, queries)
            .map_err(|error| unusable(&error))
    }

    fn try_matching(&self, texts: &[String], queries: &[String]) -> rusqlite::Result<Vec<usize>> {
        // The transaction is never committed, which leaves the index empty for the next batch.
        let batch = self.0.unchecked_transaction()?;

        let mut insert = batch.prepare_cached("INSERT INTO texts(rowid, terms) VALUES (?, ?)")?;
        for (position, text) in texts.iter().enumerate() {
            insert.execute(params![position as i64, text])?;
        }

        let mut select = batch.prepare_cached("SELECT rowid FROM texts(?) ORDER BY rowid")?;
        for query in queries {
            let rows = select.query_map([query], |row| Ok(row.get::<_, i64>(0)? as usize))?;
            let positions: Vec<_> = rows.collect::<rusqlite::Result<_>>()?;
            if !positions.is_empty() {
                return Ok(positions);
            }
        }
        Ok(Vec::new())
    }
}
