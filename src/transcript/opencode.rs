//! OpenCode's transcripts, which are all in one SQLite database.

use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, OpenFlags, params};
use serde_json::Value;

use super::rows::{Rows, elements, text_of};
use super::tools;
use crate::event::Timestamp;
use crate::model::trail::{Bookmark, Seen};

const BUSY_WAIT: Duration = Duration::from_millis(200);
/// Of a longer session, only the first few parts and this many of the last are read.
const MOST_PARTS: usize = 2000;

/// Each part that has changed, the latest first, with its message. A part that is too large to be
/// of use is left in the database, and the first are read whatever the limit leaves out.
const CHANGED_PARTS: &str = "
    SELECT part.time_created, part.time_updated, part.data, message.data, part.id
    FROM part JOIN message ON message.id = part.message_id
    WHERE part.session_id = ?1 AND part.time_updated > ?2 AND octet_length(part.data) < 1000000
    ORDER BY part.id IN (SELECT id FROM part WHERE session_id = ?1 ORDER BY id LIMIT 3) DESC,
        part.id DESC
    LIMIT ?3";
const LAST_MESSAGE: &str = "
    SELECT time_updated, data FROM message
    WHERE session_id = ?1 ORDER BY time_created DESC, id DESC LIMIT 1";
const LATEST_SESSIONS: &str = "
    SELECT id, time_updated FROM session
    WHERE parent_id IS NULL AND (directory = ?1 OR instr(directory, ?1 || '/') = 1)
    ORDER BY time_updated DESC LIMIT ?2";

struct Part {
    /// Ids sort by when their parts were made, even within a millisecond.
    id: String,
    created: i64,
    updated: i64,
    data: Value,
    message: Value,
}

fn open(path: &Path) -> rusqlite::Result<Connection> {
    // SQLite would wait for ever on a FIFO.
    if !path.is_file() {
        return Err(rusqlite::Error::InvalidPath(path.to_owned()));
    }

    let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    connection.busy_timeout(BUSY_WAIT)?;
    Ok(connection)
}

fn time_at(millis: i64) -> Timestamp {
    Timestamp::from_micros(millis.saturating_mul(1000))
}

fn parsed(json: String) -> Value {
    serde_json::from_str(&json).unwrap_or_default()
}

/// The ids of the last sessions in a folder or below it, each with the time of its last change.
pub fn latest_sessions(
    path: &Path,
    root: &Path,
    most: usize,
) -> rusqlite::Result<Vec<(String, Timestamp)>> {
    let connection = open(path)?;
    let mut query = connection.prepare(LATEST_SESSIONS)?;

    let arguments = params![root.to_string_lossy(), most as i64];
    let sessions = query.query_map(arguments, |row| Ok((row.get(0)?, time_at(row.get(1)?))))?;
    sessions.collect()
}

pub fn read_session(
    path: &Path,
    session: &str,
    bookmark: &mut Bookmark,
    rows: &mut Rows,
) -> rusqlite::Result<()> {
    let connection = open(path)?;
    let mut query = connection.prepare(CHANGED_PARTS)?;

    let arguments = params![session, bookmark.offset as i64, MOST_PARTS as i64];
    let found = query.query_map(arguments, |row| {
        Ok(Part {
            id: row.get(4)?,
            created: row.get(0)?,
            updated: row.get(1)?,
            data: parsed(row.get(2)?),
            message: parsed(row.get(3)?),
        })
    })?;
    let mut parts = found.collect::<rusqlite::Result<Vec<_>>>()?;
    parts.sort_by_cached_key(|part| (part.created, part.id.clone()));
    bookmark.has_gap |= parts.len() == MOST_PARTS;

    let read_before = bookmark.offset;
    for part in &parts {
        read_part(part, rows);
        bookmark.offset = bookmark.offset.max(part.updated as u64);
    }

    let (updated, last): (i64, _) = connection.query_row(LAST_MESSAGE, [session], |row| {
        Ok((row.get(0)?, parsed(row.get(1)?)))
    })?;
    if updated as u64 > read_before {
        rows.time = time_at(updated);
        read_end_of_turn(&last, rows);
        bookmark.offset = bookmark.offset.max(updated as u64);
    }
    Ok(())
}

fn read_part(part: &Part, rows: &mut Rows) {
    let data = &part.data;
    let text = text_of(&data["text"]);
    rows.time = time_at(part.created);

    match data["type"].as_str() {
        Some("text") if data["synthetic"] == true => {}
        Some("text") if part.message["role"] == "user" => {
            rows.saw(Seen::Request { text, anchor: None });
        }
        Some("text") if part.message["summary"] == true => rows.saw(Seen::Summary(text)),
        Some("text") => rows.saw_answer(text),
        Some("patch") => {
            for path in elements(&data["files"]) {
                rows.saw(Seen::Write(text_of(path)));
            }
        }
        Some("tool") if data["state"]["status"] == "completed" => {
            rows.time = time_at(part.updated);
            rows.saw(finished_call(&text_of(&data["tool"]), &data["state"]));
        }
        _ => {}
    }
}

fn finished_call(tool: &str, state: &Value) -> Seen {
    match tools::of_call(tool, &state["input"]) {
        Seen::CommandBegan { command, .. } => Seen::CommandEnded {
            command,
            exit_code: tools::exit_code_in(&state["metadata"]["exit"]),
            output: text_of(&state["output"]),
        },
        seen => seen,
    }
}

fn read_end_of_turn(message: &Value, rows: &mut Rows) {
    let error = &message["error"];
    if error.is_object() && error["name"] != "MessageAbortedError" {
        let status = error["data"]["statusCode"].to_string();
        rows.saw_failure(&status.into(), text_of(&error["data"]["message"]));
    } else if message["finish"] == "stop" {
        rows.saw(Seen::TurnEnded);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_of_one_millisecond_are_read_in_their_order() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("opencode.db");
        let database = Connection::open(&path).unwrap();
        let tables = r#"
            CREATE TABLE message(id, session_id, time_created, time_updated, data);
            CREATE TABLE part(id, session_id, message_id, time_created, time_updated, data);
            INSERT INTO message VALUES ('m', 's', 5, 5, '{"role": "user"}');"#;
        database.execute_batch(tables).unwrap();

        let texts = ["a", "b", "c", "d", "e"];
        for text in texts {
            let sql = "INSERT INTO part \
                       VALUES (?1, 's', 'm', 5, 5, json_object('type', 'text', 'text', ?1))";
            database.execute(sql, [text]).unwrap();
        }

        let mut rows = Rows::default();
        read_session(&path, "s", &mut Bookmark::default(), &mut rows).unwrap();

        let mut requests = Vec::new();
        for sighting in rows.sightings {
            if let Seen::Request { text, .. } = sighting.seen {
                requests.push(text);
            }
        }
        assert_eq!(requests, texts);
    }
}
