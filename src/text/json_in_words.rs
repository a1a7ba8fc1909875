//! JSON that an agent or another tool wrote, as lines that a person can read.

use serde_json::Value;

/// A line for a plain value, and one for each element of a list. An object is one line too.
/// Values that `is_noise` accepts are left out, as are empty ones.
pub fn lines_of(value: &Value, is_noise: fn(&str) -> bool) -> Vec<String> {
    match value {
        Value::Null => Vec::new(),
        Value::String(text) if text.is_empty() || is_noise(text) => Vec::new(),
        Value::String(text) => vec![text.clone()],
        Value::Bool(_) | Value::Number(_) => vec![value.to_string()],
        Value::Array(items) => items.iter().flat_map(|it| lines_of(it, is_noise)).collect(),
        Value::Object(members) => {
            let mut pieces = Vec::new();
            for (key, member) in members {
                let lines = lines_of(member, is_noise);
                if !lines.is_empty() {
                    pieces.push(format!("{}: {}", key.replace('_', " "), lines.join(", ")));
                }
            }
            if pieces.is_empty() {
                return Vec::new();
            }
            vec![pieces.join(", ")]
        }
    }
}
