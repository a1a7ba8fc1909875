//! The notes that were imported, as a brief shows them and as their files are watched.

use serde::{Deserialize, Serialize};

use super::{Field, HandoffWritten};
use crate::event::{Event, Hash};
use crate::model::{DatedBy, Direction, Key, Source, State};

/// How many of the latest imports have their files watched for edits.
const WATCHED: usize = 16;
/// A larger note would be slow to weigh at each resume, so its brief is made from its fields.
const SHOWN_BYTES: usize = 256 << 10;

/// A note that a brief can show in its own words.
#[derive(Debug, Clone, PartialEq)]
pub struct Note {
    pub source: Source,
    pub dated_by: DatedBy,
    /// The standing items that were read from it, which need not be told again.
    pub items: Vec<String>,
}

impl Note {
    /// The note that the handoff was imported from, if a brief can show that in its place.
    pub fn of(body: &HandoffWritten) -> Option<Self> {
        let origin = body.note()?;
        let source = body.source.as_ref()?;

        // A merged handoff also holds later work, of which the note alone would say nothing.
        if origin.merged || source.text.len() > SHOWN_BYTES {
            return None;
        }

        let items = Field::standing().flat_map(|(field, _)| body.list(field));
        Some(Self {
            source: source.clone(),
            dated_by: origin.dated_by,
            items: items.cloned().collect(),
        })
    }
}

/// A file in the project that a note was imported from.
#[derive(Clone, Serialize, Deserialize)]
pub struct NoteFile {
    pub path: String,
    pub event: Hash,
}

fn note_files() -> Key<NoteFile> {
    Key::table("note-file")
}

pub(super) fn watch(state: &mut State, event: &Event, body: &HandoffWritten) {
    if let (Some(note), Some(source)) = (body.note(), &body.source)
        && note.in_project
    {
        let file = NoteFile {
            path: source.path.clone(),
            event: event.hash(),
        };
        state.put(note_files().order(event.order()), file);
    }
}

/// The files of the last few imports, the latest first.
pub fn latest_note_files(state: &State) -> Vec<NoteFile> {
    state.scan(&note_files(), Direction::Descending, WATCHED)
}
