//! Finds private keys in PEM blocks, whole or cut short.

use std::ops::Range;

const KEY_OPENING: &str = "-----BEGIN ";
const KEY_CLOSING: &str = "-----END ";
const KEY_DASHES: &str = "-----";
/// The kind of a key, such as `RSA PRIVATE KEY`, is shorter than this.
const KEY_KIND_BYTES: usize = 40;
/// A line of a key's content is longer than this, and a word of prose seldom is.
const KEY_LINE_BYTES: usize = 20;

/// Where the text has a private key.
pub fn private_keys(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices(KEY_OPENING)
        .filter_map(|(at, _)| private_key_at(text, at))
}

/// The PEM block that opens at `at`, if it is a private key with some content.
fn private_key_at(text: &str, at: usize) -> Option<Range<usize>> {
    let (kind, content) = text[at + KEY_OPENING.len()..].split_once(KEY_DASHES)?;
    if kind.len() >= KEY_KIND_BYTES || !kind.contains("PRIVATE KEY") {
        return None;
    }

    let length = match content.find(KEY_DASHES) {
        Some(closing) if content[closing..].starts_with(KEY_CLOSING) => {
            let closing_length = KEY_CLOSING.len() + kind.len() + KEY_DASHES.len();
            content.floor_char_boundary(closing + closing_length)
        }
        _ => unclosed_key_length(content),
    };
    if length == 0 {
        return None;
    }

    let content_start = text.len() - content.len();
    Some(at..content_start + length)
}

/// A key that is cut short ends with its last long line.
fn unclosed_key_length(content: &str) -> usize {
    let length = content
        .split_inclusive(char::is_whitespace)
        .take_while(|word| word.trim().is_empty() || word.len() > KEY_LINE_BYTES)
        .map(str::len)
        .sum();
    content[..length].trim_end().len()
}
