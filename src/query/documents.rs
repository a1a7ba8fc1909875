//! Handoffs that come as documents: given to a write, or found where a tool or a person left them.

use std::path::Path;
use std::time::UNIX_EPOCH;

use crate::document::{self, Document, Meanings, stamp};
use crate::error::Result;
use crate::event::{Hash, Timestamp};
use crate::model::handoff::{self, Decided, Naming, NewHandoff};
use crate::model::{self, Origin, Source};
use crate::operation::Context;
use crate::store::Snapshot;
use crate::text::excerpt;

const TASK_CHARS: usize = 100;

/// Identifies a text however its ends were trimmed.
pub fn text_key(text: &str) -> Hash {
    Hash::of(text.trim())
}

/// Whether some event was read from the source with this key.
pub fn is_recorded(snapshot: &Snapshot, key: Hash) -> bool {
    model::recorded_source(&snapshot.state, key).is_some()
}

/// The event of which the text is an unedited view, if the ledger has that event.
pub fn event_shown_by(snapshot: &Snapshot, text: &str) -> Option<Hash> {
    let stamp = stamp::read(text)?;
    let is_known = stamp.unedited && snapshot.entry(stamp.event).is_some();
    is_known.then_some(stamp.event)
}

/// When the file was last written, which stands in for a time that it does not state.
pub fn modified(path: &Path) -> Timestamp {
    let now = Timestamp::now();
    let Ok(time) = path.metadata().and_then(|file| file.modified()) else {
        return now;
    };
    let Ok(since_1970) = time.duration_since(UNIX_EPOCH) else {
        return now;
    };

    let micros = i64::try_from(since_1970.as_micros()).unwrap_or(i64::MAX);
    Timestamp::from_micros(micros.min(now.micros()))
}

/// Reads a handoff, and keeps its whole text with it.
pub fn read_handoff(meanings: &Meanings, source: Source) -> Result<Document> {
    let mut document = document::read_handoff(&source.path, &source.text, meanings)?;
    for warning in &mut document.warnings {
        *warning = format!("{}: {warning}", source.path);
    }

    document.handoff.source = Some(source);
    Ok(document)
}

/// A task for a document that states none.
pub fn task_in_place_of_none(new: &NewHandoff) -> String {
    match (&new.suggested_task, &new.source) {
        (Some(task), _) => excerpt(task, TASK_CHARS),
        (None, Some(source)) => format!("Handoff from {}", source.path),
        (None, None) => "Handoff".to_owned(),
    }
}

/// The handoff to store for a document that was written elsewhere; `None` if it is in the ledger.
/// `undated` stands in for a time that the document does not give.
pub fn decide_import(
    cx: &Context,
    document: Document,
    undated: Timestamp,
) -> Result<Option<Decided>> {
    let mut new = document.handoff;
    let no_source = Source::default();
    let source = new.source.as_ref().unwrap_or(&no_source);
    let key = document.key.unwrap_or_else(|| text_key(&source.text));

    let is_view_of_known_event = document
        .view_of
        .is_some_and(|it| cx.snapshot.entry(it).is_some());
    if is_view_of_known_event || is_recorded(cx.snapshot, key) {
        return Ok(None);
    }

    let task = match &new.task {
        Some(task) if !task.trim().is_empty() => task.clone(),
        _ => task_in_place_of_none(&new),
    };
    // The task may become the feature's name.
    new.task = Some(cx.secrets.mask(&task).into_owned());

    let origin = Origin {
        key,
        time: document.time.unwrap_or(undated),
        actor: document.actor,
        session: document.session,
        branch: document.branch,
        commit: document.commit,
        stands_in_for: document.view_of,
        note: document.note_origin,
    };
    let naming = Naming {
        session: None,
        ..cx.naming()
    };
    let feature = handoff::name_imported_feature(cx.state, &new, naming);
    handoff::decide_import(cx.state, feature, &new, origin).map(Some)
}
