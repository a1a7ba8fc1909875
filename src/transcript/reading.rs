//! Reading on in a session's transcript.

use std::path::Path;

use memchr::memmem::Finder;
use serde_json::Value;

use super::rows::Rows;
use super::{claude, codex, gemini, lines, opencode, pi};
use crate::disk;
use crate::model::trail::{Bookmark, Seen, Sighting, Trail};

/// A longer row holds an image or a whole file.
const LONGEST_ROW: usize = 2 << 20;

/// What a transcript tells that was not read before.
pub struct News {
    pub sightings: Vec<Sighting>,
    pub bookmark: Bookmark,
}

/// `None` if the trail has no transcript that can be opened, or there is nothing new in it.
pub fn read_on(trail: &Trail) -> Option<News> {
    let path = trail.transcript.as_deref()?;
    let mut bookmark = trail.bookmark.clone();
    let mut rows = Rows {
        sightings: Vec::new(),
        open_calls: bookmark.open_calls.clone(),
        time: trail.began.unwrap_or_default(),
        dir: None,
    };

    let mut read =
        |marks: &[&str], read_row| read_lines(path, marks, read_row, &mut bookmark, &mut rows);
    match trail.host.as_str() {
        "claude" => read(&claude::MARKS, claude::read_row)?,
        "codex" => read(&codex::MARKS, codex::read_row)?,
        "gemini" => read(&gemini::MARKS, gemini::read_row)?,
        "pi" => read(&pi::MARKS, pi::read_row)?,
        "opencode" => {
            let read = opencode::read_session(path, &trail.session, &mut bookmark, &mut rows);
            // Tables that are not as we know them count as read, and as having no request.
            if read.is_err() && path.is_file() {
                bookmark.offset = bookmark.offset.max(1);
            }
        }
        _ => return None,
    }
    if bookmark == trail.bookmark {
        return None;
    }

    let is_a_request = |sighting: &Sighting| matches!(sighting.seen, Seen::Request { .. });
    bookmark.has_a_request |= rows.sightings.iter().any(is_a_request);
    bookmark.open_calls = rows.open_calls;
    Some(News {
        sightings: rows.sightings,
        bookmark,
    })
}

/// Reads the rows of a JSONL file that hold one of the `marks`.
fn read_lines(
    path: &Path,
    marks: &[&str],
    read_row: fn(&Value, &mut Rows),
    bookmark: &mut Bookmark,
    rows: &mut Rows,
) -> Option<()> {
    let file = disk::open_regular(path).ok()?;
    let finders: Vec<_> = marks.iter().map(Finder::new).collect();

    let visit = |line: &[u8]| {
        let is_wanted =
            line.len() <= LONGEST_ROW && finders.iter().any(|it| it.find(line).is_some());
        if is_wanted && let Some(row) = parse_row(line) {
            read_row(&row, rows);
        }
    };
    lines::visit_new(&file, bookmark, visit).ok()
}

/// What the readers of all the JSONL formats make of a text.
#[cfg(any(test, fuzzing))]
pub fn read_as_every_host(text: &str) -> Vec<Sighting> {
    let mut rows = Rows::default();
    for read_row in [
        claude::read_row,
        codex::read_row,
        gemini::read_row,
        pi::read_row,
    ] {
        for row in text.lines().filter_map(|line| parse_row(line.as_bytes())) {
            read_row(&row, &mut rows);
        }
    }
    rows.sightings
}

pub(super) fn parse_row(line: &[u8]) -> Option<Value> {
    let text = String::from_utf8_lossy(line);
    serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()
}
