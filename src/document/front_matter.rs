//! YAML front matter, read one entry at a time so that a slip in one costs none of the others.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;

use super::items::indent;
use crate::text::is_blank;

/// A value that starts with one of these is written in YAML's own syntax, not as plain text.
const YAML_OPENERS: [char; 7] = ['"', '\'', '|', '>', '[', '{', '-'];

pub struct Entry {
    /// A comment's key is empty.
    pub key: String,
    pub value: Value,
    /// The entry as written.
    pub source: String,
}

pub enum Value {
    Text(String),
    List(Vec<String>),
    Nested,
}

/// The lines of one entry, before its value is read.
struct WrittenEntry<'a> {
    key: &'a str,
    source: String,
}

/// Splits off the front matter. A document that merely opens with a rule has none.
pub fn split(text: &str) -> (Vec<Entry>, &str) {
    let Some((written, body)) = split_written(text) else {
        return (Vec::new(), text);
    };

    let entries = written.into_iter().map(|entry| Entry {
        key: entry.key.to_owned(),
        value: read_value(&entry.source),
        source: entry.source.trim_end().to_owned(),
    });
    (entries.collect(), body)
}

fn split_written(text: &str) -> Option<(Vec<WrittenEntry<'_>>, &str)> {
    let (opening, mut rest) = text.trim_start().split_once('\n')?;
    if opening.trim_end() != "---" {
        return None;
    }
    // Pasted front matter may be indented as a whole.
    let margin = indent(rest.lines().find(|line| !is_blank(line))?);

    let mut entries: Vec<WrittenEntry> = Vec::new();
    for whole_line in rest.split_inclusive('\n') {
        rest = &rest[whole_line.len()..];
        let line = without_margin(whole_line, margin);
        if matches!(line.trim_end(), "---" | "...") {
            return Some((entries, rest));
        }
        // This is a heading, so the opening line was a rule.
        if line.starts_with("##") {
            return None;
        }

        let key = if line.starts_with('#') {
            Some("")
        } else {
            key_of(line)
        };
        if let Some(key) = key {
            let source = line.to_owned();
            entries.push(WrittenEntry { key, source });
        } else if let Some(entry) = entries.last_mut() {
            entry.source.push_str(line);
        } else if !is_blank(line) {
            return None;
        }
    }
    None
}

fn without_margin(line: &str, margin: usize) -> &str {
    if indent(line) >= margin {
        &line[margin..]
    } else {
        line
    }
}

/// The key, if the line starts an entry.
fn key_of(line: &str) -> Option<&str> {
    let (key, _value) = line.split_once(':')?;
    let name = key.trim_end().trim_matches(['"', '\'']);

    let is_key = name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name
            .chars()
            .all(|c| c.is_alphanumeric() || "_-. ".contains(c));
    is_key.then_some(name)
}

fn read_value(source: &str) -> Value {
    let after_key = source.split_once(':').map_or("", |(_, value)| value);
    let written = after_key.trim();
    let first_line = source.lines().next().unwrap_or_default();
    let is_on_later_lines = first_line.trim_end().ends_with(':') && !written.is_empty();
    if !is_on_later_lines && !written.starts_with(YAML_OPENERS) {
        return Value::Text(plain_text(written));
    }

    // YAML wants a space after the colon, and forbids tabs in an indent.
    let gap = if is_on_later_lines { "" } else { " " };
    let yaml = format!("value:{gap}{}", after_key.replace('\t', "  "));
    if let Some(items) = parse_yaml(&yaml) {
        return Value::List(items);
    }
    if let Some(mut text) = parse_yaml::<String>(&yaml) {
        let is_block = written.starts_with(['|', '>']);
        if is_block {
            text.truncate(text.trim_end().len());
        }
        return Value::Text(text);
    }

    if is_on_later_lines || written.starts_with('{') {
        Value::Nested
    } else {
        Value::Text(unquoted(written).to_owned())
    }
}

/// Reads an unquoted value. YAML would cut "Fix issue #12" at the mark and refuse "Fix: totals",
/// and people mean neither.
fn plain_text(written: &str) -> String {
    let lines: Vec<_> = written
        .lines()
        .map(|line| line.split(" # ").next().unwrap_or(line).trim())
        .filter(|line| !line.starts_with("# "))
        .collect();
    let text = lines.join(" ");

    match text.as_str() {
        "null" | "~" | "Null" | "NULL" => String::new(),
        _ => text,
    }
}

/// The value of a YAML document's one entry, if it is of this type.
fn parse_yaml<T: DeserializeOwned>(yaml: &str) -> Option<T> {
    let entries: BTreeMap<String, T> = serde_saphyr::from_str(yaml).ok()?;
    entries.into_values().next()
}

pub fn unquoted(text: &str) -> &str {
    ['"', '\'']
        .into_iter()
        .find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote))
        .unwrap_or(text)
}
