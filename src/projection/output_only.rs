//! Recognising a view that has no stamp, and whose edits are not read back.

use std::path::Path;

use super::marks::{self, Mark};
use super::view::{FoundFile, ReadBack, WholeFile};
use crate::error::Result;
use crate::event::Hash;
use crate::operation::Context;
use crate::query::documents::{is_recorded, text_key};
use crate::text::decode::decode;

/// The file is ours if it is what we last wrote there, what the ledger gives now, or what was
/// imported from there.
pub fn read_back(cx: &Context, found: &FoundFile, view: &dyn WholeFile) -> Result<ReadBack> {
    // After a power cut a view may be empty, or all zeros.
    if found.is_marked(cx.store) || found.bytes.iter().all(|byte| *byte == 0) {
        return Ok(ReadBack::Known);
    }
    let Ok(text) = decode(&found.name, &found.bytes) else {
        return Ok(ReadBack::Unrecordable);
    };

    if is_current(cx, view, &text)? || is_recorded(cx.snapshot, text_key(&text)) {
        return Ok(ReadBack::Known);
    }
    Ok(ReadBack::Unrecordable)
}

/// Whether a file that is being imported is only what we have rendered for this view.
pub fn is_our_output(cx: &Context, view: &dyn WholeFile, path: &Path, text: &str) -> Result<bool> {
    let mark = dunce::canonicalize(path)
        .ok()
        .and_then(|real| marks::load(cx.store, &real));
    if matches!(mark, Some(Mark::Known(ours)) if ours == Hash::of(text)) {
        return Ok(true);
    }

    is_current(cx, view, text)
}

/// Whether the text is what the ledger gives for the view now.
fn is_current(cx: &Context, view: &dyn WholeFile, text: &str) -> Result<bool> {
    let ours = view.render(cx)?;
    Ok(ours.is_some_and(|ours| ours.trim() == text.trim()))
}
