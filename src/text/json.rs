//! JSON handled as text, so that key order and the digits of numbers stay as they were written.

use std::borrow::Cow;
use std::fmt::Write;

use serde::Serialize;

/// Compact JSON that is also one safe line in a terminal and in JavaScript.
pub fn to_line(value: &impl Serialize) -> String {
    // Our types have string keys and no failing serializers.
    escape_invisible(serde_json::to_string(value).unwrap_or_default())
}

/// The value as indented JSON that is safe to print on a terminal.
pub fn to_pretty_json(value: &impl Serialize) -> String {
    indent(&to_line(value), 0)
}

/// Whether JSON allows the character raw, although it breaks lines or drives terminals.
fn is_invisible(c: char) -> bool {
    matches!(
        c,
        '\u{7f}'..='\u{9f}'
            | '\u{2028}'..='\u{202e}'
            | '\u{2066}'..='\u{2069}'
            | '\u{feff}'
            | '\u{fffe}'
            | '\u{ffff}'
    )
}

fn escape_invisible(json: String) -> String {
    if !json.contains(is_invisible) {
        return json;
    }

    let mut escaped = String::with_capacity(json.len() + 16);
    for c in json.chars() {
        if is_invisible(c) {
            let _ = write!(escaped, "\\u{:04x}", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// The strings, scalars and punctuation marks of valid JSON, without the space between them.
pub fn tokens(json: &str) -> impl Iterator<Item = &str> {
    let mut rest = json;
    std::iter::from_fn(move || {
        rest = rest.trim_ascii_start();
        let (token, after) = rest.split_at_checked(token_length(rest.as_bytes())?)?;
        rest = after;
        Some(token)
    })
}

/// The length of the token that the bytes open with; `None` if there are no bytes.
fn token_length(bytes: &[u8]) -> Option<usize> {
    let length = match bytes.first()? {
        b'{' | b'}' | b'[' | b']' | b',' | b':' => 1,
        b'"' => string_length(bytes),
        _ => scalar_length(bytes),
    };
    Some(length)
}

fn scalar_length(bytes: &[u8]) -> usize {
    let ends_a_scalar = |byte: &u8| b",:]}\"".contains(byte) || byte.is_ascii_whitespace();
    bytes.iter().position(ends_a_scalar).unwrap_or(bytes.len())
}

/// The length of the string that the bytes open with, including both of its quotes.
fn string_length(bytes: &[u8]) -> usize {
    let mut at = 1;
    while let Some(rest) = bytes.get(at..)
        && let Some(found) = memchr::memchr2(b'"', b'\\', rest)
    {
        if rest[found] == b'"' {
            return at + found + 1;
        }
        // Skip the backslash and the character that it escapes.
        at += found + 2;
    }
    bytes.len()
}

/// The text that a token stands for, if the token is a string.
fn string_value(token: &str) -> Option<Cow<'_, str>> {
    let inner = token.strip_prefix('"')?.strip_suffix('"')?;
    if !inner.contains('\\') {
        return Some(Cow::Borrowed(inner));
    }

    serde_json::from_str::<String>(token).ok().map(Cow::Owned)
}

/// Every string in the JSON, keys included.
pub fn strings(json: &str) -> impl Iterator<Item = Cow<'_, str>> {
    tokens(json).filter_map(string_value)
}

/// The JSON with each string, keys included, replaced where `change` gives another.
/// Gives `None` if no string was replaced.
pub fn map_strings(json: &str, change: impl Fn(&str) -> Option<String>) -> Option<String> {
    let mut mapped = String::with_capacity(json.len());
    let mut is_changed = false;

    for token in tokens(json) {
        if let Some(text) = string_value(token)
            && let Some(replacement) = change(&text)
        {
            mapped.push_str(&to_line(&replacement));
            is_changed = true;
        } else {
            mapped.push_str(token);
        }
    }
    is_changed.then_some(mapped)
}

/// How deeply the JSON's objects and arrays nest.
pub fn depth(json: &str) -> usize {
    let mut level = 0_usize;
    let mut deepest = 0;

    for token in tokens(json) {
        match token {
            "{" | "[" => level += 1,
            "}" | "]" => level = level.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(level);
    }
    deepest
}

/// Lays JSON out as `JSON.stringify(value, null, 2)` does, for a value that sits `level` deep.
pub fn indent(json: &str, mut level: usize) -> String {
    let mut laid_out = String::with_capacity(json.len() * 2);
    let mut previous = "";

    for token in tokens(json) {
        let follows_opening = matches!(previous, "{" | "[");
        let is_closing = matches!(token, "}" | "]");
        if follows_opening {
            level += 1;
        }
        if is_closing {
            level = level.saturating_sub(1);
        }

        // Where both hold, the object or array is empty and stays on one line.
        if previous == "," || follows_opening != is_closing {
            laid_out.push('\n');
            laid_out.extend(std::iter::repeat_n("  ", level));
        } else if previous == ":" {
            laid_out.push(' ');
        }
        laid_out.push_str(token);
        previous = token;
    }
    laid_out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn indenting_matches_serde_and_keeps_digits() {
        let json = r#"{"b":[1,{},[],"x\\","a\"]"],"a":{"c":null}}"#;
        let value: serde_json::Value = serde_json::from_str(json).unwrap();
        assert_eq!(
            indent(json, 0),
            serde_json::to_string_pretty(&value).unwrap()
        );
        assert_eq!(indent("[ 1.10e400 ]", 1), "[\n    1.10e400\n  ]");
        assert_eq!(depth(json), 3);
    }

    #[test]
    fn line_separators_and_c1_controls_are_escaped() {
        assert_eq!(to_line(&"a\u{2028}\u{9b}é"), r#""a\u2028\u009bé""#);
    }
}
