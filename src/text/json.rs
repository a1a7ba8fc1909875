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

/// Escapes the characters that JSON allows raw but that break lines or drive terminals.
fn escape_invisible(json: String) -> String {
    let invisible = |c: char| matches!(c, '\u{7f}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}');
    if !json.contains(invisible) {
        return json;
    }
    let mut escaped = String::with_capacity(json.len() + 16);
    for c in json.chars() {
        if invisible(c) {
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
        let bytes = rest.as_bytes();
        let length = match bytes.first()? {
            b'{' | b'}' | b'[' | b']' | b',' | b':' => 1,
            b'"' => string_length(bytes),
            _ => bytes
                .iter()
                .position(|b| b",:]}\"".contains(b) || b.is_ascii_whitespace())
                .unwrap_or(bytes.len()),
        };
        let (token, after) = rest.split_at_checked(length)?;
        rest = after;
        Some(token)
    })
}

fn string_length(bytes: &[u8]) -> usize {
    let mut at = 1;
    while let Some(found) = bytes
        .get(at..)
        .and_then(|rest| memchr::memchr2(b'"', b'\\', rest))
    {
        if bytes[at + found] == b'"' {
            return at + found + 1;
        }
        at += found + 2;
    }
    bytes.len()
}

fn decoded(token: &str) -> Option<Cow<'_, str>> {
    let inner = token.strip_prefix('"')?.strip_suffix('"')?;
    if inner.contains('\\') {
        serde_json::from_str::<String>(token).ok().map(Cow::Owned)
    } else {
        Some(inner.into())
    }
}

/// Every string in the JSON, keys included.
pub fn strings(json: &str) -> impl Iterator<Item = Cow<'_, str>> {
    tokens(json).filter_map(decoded)
}

/// The JSON with each string, keys included, replaced where `change` gives another. `None` if none was.
pub fn map_strings(json: &str, change: impl Fn(&str) -> Option<String>) -> Option<String> {
    let mapped: Vec<Cow<str>> = tokens(json)
        .map(|token| {
            decoded(token)
                .and_then(|text| change(&text))
                .map_or(token.into(), |new| to_line(&new).into())
        })
        .collect();
    mapped
        .iter()
        .any(|token| matches!(token, Cow::Owned(_)))
        .then(|| mapped.concat())
}

/// How deeply the JSON's objects and arrays nest.
pub fn depth(json: &str) -> usize {
    let mut depth = 0_usize;
    let levels = tokens(json).map(|token| {
        match token {
            "{" | "[" => depth += 1,
            "}" | "]" => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth
    });
    levels.max().unwrap_or(0)
}

/// Lays JSON out as `JSON.stringify(value, null, 2)` does, for a value that sits `level` deep.
pub fn indent(json: &str, mut level: usize) -> String {
    let mut laid_out = String::with_capacity(json.len() * 2);
    let mut previous = "";
    for token in tokens(json) {
        let (opened, closes) = (matches!(previous, "{" | "["), matches!(token, "}" | "]"));
        level = (level + usize::from(opened)).saturating_sub(usize::from(closes));
        if previous == "," || opened != closes {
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
