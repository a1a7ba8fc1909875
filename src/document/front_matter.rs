//! YAML front matter, read one entry at a time so that a slip in one costs none of the others.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;

pub struct Entry {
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

/// Splits off the front matter. A document that merely opens with a rule has none.
pub fn split(text: &str) -> (Vec<Entry>, &str) {
    let mut lines = text.trim_start().split_inclusive('\n');
    if lines.next().map(str::trim_end) != Some("---") {
        return (Vec::new(), text);
    }
    let mut entries: Vec<(String, String)> = Vec::new();
    let mut rest = text
        .trim_start()
        .split_once('\n')
        .map_or("", |(_, rest)| rest);
    let indent = rest
        .lines()
        .find(|line| !line.trim().is_empty())
        .map_or(0, |line| {
            line.len() - line.trim_start_matches([' ', '\t']).len()
        });
    for whole in lines {
        rest = &rest[whole.len()..];
        let line = whole
            .get(..indent)
            .filter(|margin| margin.trim_matches([' ', '\t']).is_empty())
            .map_or(whole, |_| &whole[indent..]);
        match (key_of(line), entries.last_mut()) {
            _ if matches!(line.trim_end(), "---" | "...") => {
                return (
                    entries
                        .into_iter()
                        .map(|(key, source)| entry(key, source))
                        .collect(),
                    rest,
                );
            }
            (Some(key), _) => entries.push((key.to_owned(), line.to_owned())),
            _ if line.starts_with("##") => break,
            _ if line.starts_with('#') => entries.push((String::new(), line.to_owned())),
            (None, Some((_, source))) => source.push_str(line),
            (None, None) if line.trim().is_empty() => {}
            (None, None) => break,
        }
    }
    (Vec::new(), text)
}

fn key_of(line: &str) -> Option<&str> {
    let key = line.split_once(':')?.0;
    let name = key.trim_end().trim_matches(['"', '\'']);
    let plain = name
        .chars()
        .all(|c| c.is_alphanumeric() || "_-. ".contains(c));
    (plain && name.starts_with(|c: char| c.is_alphabetic() || c == '_')).then_some(name)
}

fn entry(key: String, source: String) -> Entry {
    let written = source.split_once(':').map_or("", |(_, value)| value).trim();
    let is_plain = !written.starts_with(['"', '\'', '|', '>', '[', '{', '-']);
    let on_later_lines = source
        .lines()
        .next()
        .is_some_and(|line| line.trim_end().ends_with(':'))
        && !written.is_empty();
    let value = if is_plain && !on_later_lines {
        // YAML would cut "Fix issue #12" at the mark and refuse "Fix: totals"; people mean neither.
        let lines = written
            .lines()
            .map(|line| line.split(" # ").next().unwrap_or(line).trim());
        let text = lines
            .filter(|line| !line.starts_with("# "))
            .collect::<Vec<_>>()
            .join(" ");
        Value::Text(if matches!(&*text, "null" | "~" | "Null" | "NULL") {
            String::new()
        } else {
            text
        })
    } else {
        let yaml = format!(
            "value:{}{}",
            if on_later_lines { "" } else { " " },
            source
                .split_once(':')
                .map_or("", |(_, value)| value)
                .replace('\t', "  ")
        );
        let text = || {
            parsed::<String>(&yaml).map(|text| {
                if written.starts_with(['|', '>']) {
                    text.trim_end().to_owned()
                } else {
                    text
                }
            })
        };
        let loose =
            || (!on_later_lines && !written.starts_with('{')).then(|| unquoted(written).to_owned());
        parsed(&yaml)
            .map(Value::List)
            .or_else(|| text().or_else(loose).map(Value::Text))
            .unwrap_or(Value::Nested)
    };
    Entry {
        key,
        value,
        source: source.trim_end().to_owned(),
    }
}

fn parsed<T: DeserializeOwned>(yaml: &str) -> Option<T> {
    serde_saphyr::from_str::<BTreeMap<String, T>>(yaml)
        .ok()?
        .pop_first()
        .map(|(_, value)| value)
}

fn unquoted(text: &str) -> &str {
    ['"', '\'']
        .into_iter()
        .find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote))
        .unwrap_or(text)
}
