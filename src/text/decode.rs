//! Turns a file's bytes into text, however an editor saved it.

use std::io::{self, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};

use crate::disk;
use crate::error::{Error, ErrorKind, Result};
use crate::limits;

/// The most bytes that a document within the limit can take: as UTF-16, with a byte order mark.
const ENCODED_BYTES: usize = 2 * limits::DOCUMENT_BYTES + 2;

const NOT_TEXT: &str = "is a binary file, or UTF-16 without a byte order mark";

/// Reads a document of at most 1 MiB. `name` is what errors call it.
pub fn read_document(name: &str, reader: impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    let mut reader = reader.take(ENCODED_BYTES as u64 + 1);
    reader
        .read_to_end(&mut bytes)
        .map_err(|error| unreadable(name, &error))?;
    if bytes.len() > ENCODED_BYTES {
        return Err(limits::document_too_large(name));
    }

    let text = decode(name, &bytes)?;
    limits::check_document_size(name, text.len())?;
    Ok(text)
}

/// Reads a document that a project may or may not have. One that cannot be opened counts as absent,
/// but a folder, a FIFO or the like in its place is refused.
pub fn read_optional_document(name: &str, path: &Path) -> Result<Option<String>> {
    match disk::open_regular(path) {
        Ok(file) => read_document(name, file).map(Some),
        Err(error) => match error.kind() {
            io::ErrorKind::InvalidInput | io::ErrorKind::IsADirectory => {
                Err(unreadable(name, &error))
            }
            _ => Ok(None),
        },
    }
}

fn unreadable(name: &str, error: &io::Error) -> Error {
    Error::new(
        ErrorKind::Io,
        format!("cannot read {name}: {error}"),
        "give a readable file",
    )
}

/// Decodes UTF-8, or UTF-16 with a byte order mark, and makes every line end a line feed.
pub fn decode(name: &str, bytes: &[u8]) -> Result<String> {
    let (text, encoding, is_malformed) = UTF_8.decode(bytes);

    // NUL is well formed in every encoding, but no text holds it.
    if text.contains('\0') || (is_malformed && encoding != UTF_8) {
        return Err(refusal(name, NOT_TEXT));
    }
    if is_malformed {
        let valid = &bytes[..Encoding::utf8_valid_up_to(bytes)];
        let line = memchr::memchr_iter(b'\n', valid).count() + 1;
        return Err(refusal(name, &format!("is not UTF-8 at line {line}")));
    }

    // A tool that saves a byte order mark without knowing that it read one leaves a second.
    Ok(with_line_feeds(text.trim_start_matches('\u{feff}')))
}

fn refusal(name: &str, fault: &str) -> Error {
    Error::refused(format!("{name} {fault}"), "give a text file saved as UTF-8")
}

fn with_line_feeds(text: &str) -> String {
    if !text.contains('\r') {
        return text.to_owned();
    }

    // CR CR LF is what becomes of CRLF when it is converted a second time.
    text.replace("\r\r\n", "\n")
        .replace("\r\n", "\n")
        .replace('\r', "\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "Счёт 請求 🧾 \u{fffd}\nnext\n";

    fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
        text.encode_utf16().flat_map(order).collect()
    }

    fn fault(bytes: &[u8]) -> String {
        decode("a.md", bytes).unwrap_err().cause().to_owned()
    }

    #[test]
    fn marks_and_line_ends_make_no_difference() {
        for line_end in ["\n", "\r\n", "\r", "\r\r\n"] {
            let text = TEXT.replace('\n', line_end);
            assert_eq!(decode("a.md", text.as_bytes()).unwrap(), TEXT);

            for marks in ["\u{feff}", "\u{feff}\u{feff}"] {
                let marked = format!("{marks}{text}");
                for bytes in [
                    utf16(&marked, u16::to_le_bytes),
                    utf16(&marked, u16::to_be_bytes),
                    marked.into_bytes(),
                ] {
                    assert_eq!(decode("a.md", &bytes).unwrap(), TEXT, "{bytes:x?}");
                }
            }
        }
    }

    #[test]
    fn malformed_utf8_is_refused_with_its_line() {
        let latin1 = [TEXT.as_bytes(), b"caf\xe9\n"].concat();
        assert_eq!(fault(&latin1), "a.md is not UTF-8 at line 3");
        assert_eq!(
            fault(b"\xef\xbb\xbfcut \xd0"),
            "a.md is not UTF-8 at line 1"
        );
    }

    #[test]
    fn what_is_no_text_is_refused() {
        let without_a_mark = utf16("plain", u16::to_le_bytes);
        let odd_length = b"\xff\xfea\0b";
        let lone_surrogate = b"\xff\xfe\x3d\xd8a\0";
        let utf32 = b"\xff\xfe\0\0a\0\0\0";

        for bytes in [&without_a_mark[..], odd_length, lone_surrogate, utf32] {
            assert_eq!(fault(bytes), format!("a.md {NOT_TEXT}"), "{bytes:x?}");
        }
    }

    #[test]
    fn the_limit_is_on_the_text_and_not_on_its_encoding() {
        let largest = format!("\u{feff}{}", "a".repeat(limits::DOCUMENT_BYTES));
        assert!(read_document("a.md", &utf16(&largest, u16::to_le_bytes)[..]).is_ok());

        let too_large = largest + "a";
        for bytes in [utf16(&too_large, u16::to_le_bytes), too_large.into_bytes()] {
            let error = read_document("a.md", &bytes[..]).unwrap_err();
            assert_eq!(
                error.cause(),
                "a.md is over the limit of 1 MiB for a document"
            );
        }
    }
}
