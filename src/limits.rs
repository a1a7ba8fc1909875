//! The stated limits, and the checks that refuse by name.

use std::time::Duration;

use crate::error::{Error, Result};

pub const DOCUMENT_BYTES: usize = 1 << 20;
pub const LINE_BYTES: usize = 16 << 20;
pub const CHUNK_BYTES: u64 = 32 << 20;
pub const METADATA_BYTES: usize = 16 << 10;
pub const NESTING: usize = 64;
pub const NAME_BYTES: usize = 200;
pub const LOCK_WAIT: Duration = Duration::from_secs(10);

/// Checks the name of a feature, role, actor or session.
pub fn check_name(what: &str, name: &str) -> Result<()> {
    let fault = if name.trim().is_empty() {
        "is empty".to_owned()
    } else if name.len() > NAME_BYTES {
        format!(
            "is {} bytes long, over the limit of {NAME_BYTES} bytes for a name",
            name.len()
        )
    } else if name
        .chars()
        .any(|c| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}'))
    {
        "holds a line break or a control character".to_owned()
    } else {
        return Ok(());
    };
    Err(Error::refused(
        format!("the {what} name {fault}"),
        "give a short name on one line",
    ))
}

pub fn check_not_blank(what: &str, text: &str) -> Result<()> {
    if text.trim().is_empty() {
        return Err(Error::refused(
            format!("the {what} is empty"),
            format!("give the {what} in a few words"),
        ));
    }
    Ok(())
}

pub fn check_document_size(what: &str, bytes: usize) -> Result<()> {
    if bytes > DOCUMENT_BYTES {
        return Err(Error::refused(
            format!("{what} is over the limit of 1 MiB for a document"),
            "keep long text in a file and record its path",
        ));
    }
    Ok(())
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
