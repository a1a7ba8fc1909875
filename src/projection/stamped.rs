//! Reading back a view that carries a stamp, and that people may edit or write from scratch.

use super::view::{FoundFile, ReadBack};
use crate::document::stamp;
use crate::error::Result;
use crate::event::Hash;
use crate::model::{REDACTED, Source};
use crate::operation::Context;
use crate::query::documents::{event_shown_by, is_recorded, text_key};
use crate::text::decode::{decode, read_document};
use crate::text::is_blank;

/// Has `read_edits` look at the file, if it holds anything that the ledger lacks. A file that
/// cannot be recorded gets a warning, and stops nothing.
pub fn read_back(
    cx: &Context,
    found: &FoundFile,
    read_edits: impl FnOnce(Source) -> Result<ReadBack>,
) -> ReadBack {
    if is_ours(cx, found) {
        return ReadBack::Known;
    }

    let text = match read_document(&found.name, &found.bytes[..]) {
        Ok(text) => cx.masked(&found.name, text),
        Err(error) => {
            cx.warn(format!("{}, so it is not recorded", error.cause()));
            return ReadBack::Unrecordable;
        }
    };
    let key = text_key(&text);
    if is_blank(&text) || is_recorded(cx.snapshot, key) || found.being_written == Some(key) {
        return ReadBack::Known;
    }

    if let Some(event) = redacted_original(cx, &text) {
        cx.warn(format!(
            "{} is an edited copy of event {}, which was redacted, so it is not recorded",
            found.name,
            event.short()
        ));
        return ReadBack::Unrecordable;
    }

    let path = found.name.clone();
    read_edits(Source { path, text }).unwrap_or_else(|error| {
        let name = &found.name;
        cx.warn(format!("{}, so {name} is not recorded", error.cause()));
        ReadBack::Unrecordable
    })
}

/// The event that the text was rendered from, if that has been redacted since.
pub fn redacted_original(cx: &Context, text: &str) -> Option<Hash> {
    let event = stamp::read(text)?.event;

    // What was rendered after the redaction holds nothing that it withdrew.
    let is_from_before = cx.snapshot.is_redacted(event) && !text.contains(REDACTED);
    is_from_before.then_some(event)
}

fn is_ours(cx: &Context, found: &FoundFile) -> bool {
    // After a power cut a view may be empty, or all zeros.
    let is_nothing = |byte: &u8| *byte == 0 || byte.is_ascii_whitespace();
    if found.bytes.iter().all(is_nothing) {
        return true;
    }

    let text = decode(&found.name, &found.bytes).unwrap_or_default();
    event_shown_by(cx.snapshot, &text).is_some() || found.is_marked(cx.store)
}
