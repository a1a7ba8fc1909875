//! Reading the cache as it was a while ago, so that a look at the recent past need not fold the whole log.
//!
//! Every hundred events or so a save makes a *restore point*, which is the cache's extent at that
//! time, and is known by its number of events. Until the next one, each cell that a save changes has
//! its value of that time kept. So the cache at a point is the cache of today, with the values that
//! were kept since laid over it.

use std::collections::BTreeMap;
use std::ops::Range;

use rusqlite::{Connection, params};

use super::extent::{Extent, stored_extent};
use crate::model::{Direction, SavedCell, State};

/// A reader folds up to this many events more than it asked for.
const EVENTS_BETWEEN_POINTS: i64 = 128;
/// Points that lie further back than this are let go.
const MOST_EVENTS_BACK: i64 = 20_000;

/// How the cache differed at a restore point.
pub struct Restored {
    /// How many events it held. They are the first rows of their table.
    pub events: i64,
    /// The cells that have changed since. `None` stands for one that was not there.
    pub cells: BTreeMap<Vec<u8>, Option<SavedCell>>,
}

/// The point that a save belongs to, which adds `new_events` and so brings the cache to `events`.
pub fn open_for(
    connection: &Connection,
    events: usize,
    new_events: usize,
) -> rusqlite::Result<Option<i64>> {
    let before = (events - new_events) as i64;
    if before == 0 || new_events as i64 > MOST_EVENTS_BACK {
        forget_before(connection, i64::MAX)?;
        return Ok(None);
    }

    let sql = "SELECT max(events) FROM restore_points";
    let latest: Option<i64> = connection.query_row(sql, [], |row| row.get(0))?;
    if latest.is_some_and(|latest| before - latest < EVENTS_BETWEEN_POINTS) {
        return Ok(latest);
    }

    forget_before(connection, before - MOST_EVENTS_BACK)?;
    let point = params![before, stored_extent(connection)?];
    connection.execute("INSERT INTO restore_points VALUES (?, ?)", point)?;
    Ok(Some(before))
}

pub fn forget_before(connection: &Connection, point: i64) -> rusqlite::Result<()> {
    connection.execute("DELETE FROM restore_points WHERE events < ?", [point])?;
    connection.execute("DELETE FROM earlier_cells WHERE point < ?", [point])?;
    Ok(())
}

/// Keeps each cell that saving `state` is about to change, unless it has changed since the point.
pub fn keep_what_changes(
    connection: &Connection,
    point: i64,
    state: &State,
) -> rusqlite::Result<()> {
    for feature in state.reset_features() {
        let sql = "INSERT OR IGNORE INTO earlier_cells \
                   SELECT ?, key, owner, json FROM cells WHERE owner = ? AND key > x''";
        connection
            .prepare_cached(sql)?
            .execute(params![point, feature])?;
    }

    let mut keep = connection.prepare(
        "INSERT OR IGNORE INTO earlier_cells \
         VALUES (?1, ?2, ?3, (SELECT json FROM cells WHERE key = ?2))",
    )?;
    for (key, owner) in state.changed_keys() {
        keep.execute(params![point, key, owner])?;
    }
    Ok(())
}

/// The latest point whose extent is early enough, if there is one.
pub fn latest(
    connection: &Connection,
    is_early_enough: impl Fn(&Extent) -> bool,
) -> rusqlite::Result<Option<(Extent, Restored)>> {
    let mut points =
        connection.prepare("SELECT extent FROM restore_points ORDER BY events DESC")?;

    for json in points.query_map([], |row| row.get::<_, String>(0))? {
        if let Ok(extent) = serde_json::from_str::<Extent>(&json?)
            && is_early_enough(&extent)
        {
            let restored = Restored::at(connection, extent.events as i64)?;
            return Ok(Some((extent, restored)));
        }
    }
    Ok(None)
}

impl Restored {
    fn at(connection: &Connection, point: i64) -> rusqlite::Result<Self> {
        // The earliest value of a cell comes last, and so is the one that stays.
        let sql = "SELECT key, owner, json FROM earlier_cells WHERE point >= ? ORDER BY point DESC";
        let mut statement = connection.prepare(sql)?;
        let mut rows = statement.query([point])?;

        let mut cells = BTreeMap::new();
        while let Some(row) = rows.next()? {
            let key: Vec<u8> = row.get(0)?;
            let owner = row.get(1)?;
            let json: Option<String> = row.get(2)?;

            let cell = json.map(|json| SavedCell {
                key: key.clone(),
                owner,
                json,
            });
            cells.insert(key, cell);
        }
        Ok(Self {
            events: point,
            cells,
        })
    }

    /// Visits the cells in `span` as they were, until `visit` returns false. `scan_todays` visits
    /// them as they are, in the same direction.
    pub fn visit_cells(
        &self,
        span: &Range<Vec<u8>>,
        direction: Direction,
        visit: &mut dyn FnMut(SavedCell) -> bool,
        scan_todays: impl FnOnce(&mut dyn FnMut(SavedCell) -> bool),
    ) {
        let kept = self.cells.range(span.clone());
        let mut earlier: Vec<_> = kept.filter_map(|(_, cell)| cell.as_ref()).collect();
        if direction == Direction::Ascending {
            // They are taken from the end.
            earlier.reverse();
        }
        let comes_before = |one: &SavedCell, other: &SavedCell| match direction {
            Direction::Ascending => one.key < other.key,
            Direction::Descending => one.key > other.key,
        };

        let mut wants_more = true;
        scan_todays(&mut |todays| {
            while wants_more && let Some(cell) = earlier.pop_if(|it| comes_before(it, &todays)) {
                wants_more = visit(cell.clone());
            }
            if wants_more && !self.cells.contains_key(&todays.key) {
                wants_more = visit(todays);
            }
            wants_more
        });

        while wants_more && let Some(cell) = earlier.pop() {
            wants_more = visit(cell.clone());
        }
    }
}
