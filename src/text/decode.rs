//! Turns a file's bytes into text, however an editor saved it.

use std::io::Read;

use crate::error::{Error, ErrorKind, Result};
use crate::limits;

/// Reads a document of at most 1 MiB. `name` is what errors call it.
pub fn read_document(name: &str, reader: impl Read) -> Result<String> {
    // UTF-16 takes up to twice the bytes of the text that the limit is about.
    let most = 2 * limits::DOCUMENT_BYTES + 2;
    let mut bytes = Vec::new();
    reader
        .take(most as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| {
            Error::new(
                ErrorKind::Io,
                format!("cannot read {name}: {error}"),
                "give a readable file",
            )
        })?;
    limits::check_document_size(
        name,
        bytes.len().saturating_sub(most - limits::DOCUMENT_BYTES),
    )?;
    let text = decode(name, &bytes)?;
    limits::check_document_size(name, text.len())?;
    Ok(text)
}

/// Decodes UTF-8, or UTF-16 with a byte order mark, and makes every line end a line feed.
pub fn decode(name: &str, bytes: &[u8]) -> Result<String> {
    let refuse = |fault: String| {
        Error::refused(format!("{name} {fault}"), "give a text file saved as UTF-8")
    };
    let binary = || refuse("is a binary file, or UTF-16 without a byte order mark".to_owned());
    let text = match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes).ok_or_else(binary)?,
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes).ok_or_else(binary)?,
        _ if bytes.contains(&0) => return Err(binary()),
        _ => String::from_utf8(bytes.to_vec()).map_err(|error| {
            let valid = &bytes[..error.utf8_error().valid_up_to()];
            refuse(format!(
                "is not UTF-8 at line {}",
                memchr::memchr_iter(b'\n', valid).count() + 1
            ))
        })?,
    };
    if text.contains('\0') {
        return Err(binary());
    }
    let text = text.trim_start_matches('\u{feff}');
    Ok(if text.contains('\r') {
        text.replace("\r\r\n", "\n")
            .replace("\r\n", "\n")
            .replace('\r', "\n")
    } else {
        text.to_owned()
    })
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Option<String> {
    let (pairs, []) = bytes.as_chunks::<2>() else {
        return None;
    };
    char::decode_utf16(pairs.iter().copied().map(unit))
        .collect::<Result<_, _>>()
        .ok()
}
