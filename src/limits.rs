//! The stated limits, and the checks that refuse by name.

use std::time::Duration;

use crate::error::{Error, Result};

/// A document that is read whole, such as a handoff or a manifest.
pub const DOCUMENT_BYTES: usize = 1 << 20;
/// One stored event.
pub const LINE_BYTES: usize = 16 << 20;
/// One file of events at a remote.
pub const CHUNK_BYTES: u64 = 32 << 20;
/// The metadata of one agent in a context index.
pub const METADATA_BYTES: usize = 16 << 10;
/// How deeply JSON may nest.
pub const NESTING: usize = 64;
/// The name of a feature, role, actor or session.
pub const NAME_BYTES: usize = 200;
/// How long a command waits for the ledger's lock by default.
pub const LOCK_WAIT: Duration = Duration::from_secs(10);

/// Checks the name of a feature, role, actor or session.
pub fn check_name(what: &str, name: &str) -> Result<()> {
    let refusal = |fault: &str| {
        Error::refused(
            format!("the {what} name {fault}"),
            "give a short name on one line",
        )
    };

    if name.trim().is_empty() {
        return Err(refusal("is empty"));
    }
    if name.len() > NAME_BYTES {
        return Err(refusal(&format!(
            "is {} bytes long, over the limit of {NAME_BYTES} bytes for a name",
            name.len()
        )));
    }
    if name.contains(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}')) {
        return Err(refusal("holds a line break or a control character"));
    }
    Ok(())
}

pub fn check_not_blank(what: &str, text: &str) -> Result<()> {
    if text.trim().is_empty() {
        return Err(Error::refused(
            format!("the {what} is empty"),
            format!("give the {what} in a few words"),
        ));
    }
    if is_placeholder(text) {
        return Err(only_a_placeholder(what));
    }
    Ok(())
}

/// Whether the text is one of the blanks in the commands that we print.
pub fn is_placeholder(text: &str) -> bool {
    ["…", "...", "PATH — why"].contains(&text.trim())
}

pub fn only_a_placeholder(what: &str) -> Error {
    Error::refused(
        format!("the {what} is only the placeholder of a printed command"),
        "put your own words in place of each …",
    )
}

pub fn check_document_size(what: &str, bytes: usize) -> Result<()> {
    if bytes > DOCUMENT_BYTES {
        return Err(document_too_large(what));
    }
    Ok(())
}

pub fn document_too_large(what: &str) -> Error {
    Error::refused(
        format!("{what} is over the limit of 1 MiB for a document"),
        "keep long text in a file and record its path",
    )
}

pub fn check_nesting(what: &str, depth: usize) -> Result<()> {
    if depth > NESTING {
        return Err(Error::refused(
            format!("{what} is nested deeper than the limit of {NESTING} levels"),
            "flatten it",
        ));
    }
    Ok(())
}
