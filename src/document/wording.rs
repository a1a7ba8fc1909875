//! A JSON value in words, for a reader who should not have to read JSON.

use serde_json::{Map, Value};

/// The members that say what an object is, the likeliest first.
const NAMING_KEYS: [&str; 9] = [
    "name",
    "title",
    "task",
    "action",
    "decision",
    "question",
    "description",
    "summary",
    "text",
];

pub fn in_words(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Bool(_) | Value::Number(_) => value.to_string(),
        Value::Array(items) => {
            let items: Vec<_> = items.iter().map(in_words).collect();
            items.join(", ")
        }
        Value::Object(members) => object_in_words(members),
    }
}

/// As in "Store UTC (rationale: Travel; phase: 6)".
fn object_in_words(members: &Map<String, Value>) -> String {
    let is_text = |key: &&str| members.get(*key).is_some_and(Value::is_string);
    let naming_key = NAMING_KEYS.into_iter().find(is_text);

    let mut details = Vec::new();
    for (key, value) in members {
        let words = in_words(value);
        if Some(key.as_str()) != naming_key && !words.is_empty() {
            details.push(format!("{key}: {words}"));
        }
    }
    let details = details.join("; ");

    match naming_key.map(|key| in_words(&members[key])) {
        Some(name) if details.is_empty() => name,
        Some(name) => format!("{name} ({details})"),
        None => details,
    }
}
