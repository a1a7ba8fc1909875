//! Takes arguments in the shapes that hosts and models really send, where only one thing can be meant.

use rmcp::model::JsonObject;
use serde_json::Value;

/// Gemini CLI offers this to its model with every tool, for its own use.
const HOSTS_OWN_ARGUMENT: &str = "wait_for_previous";

/// Brings each argument into the shape that its property in the schema has, if it can be.
pub fn coerce(given: &mut JsonObject, schema: &Value) {
    given.remove(HOSTS_OWN_ARGUMENT);

    for (name, value) in given.iter_mut() {
        if let Some(mended) = in_shape(value, &schema["properties"][name]) {
            *value = mended;
        }
    }

    // Models give null for what they mean to leave out.
    given.retain(|_, value| !value.is_null());
}

fn in_shape(value: &Value, property: &Value) -> Option<Value> {
    let takes_any_text = property["type"] == "string" && property["enum"].is_null();

    match (property["type"].as_str()?, value) {
        (_, Value::String(text)) if text.is_empty() && !takes_any_text => Some(Value::Null),
        ("string" | "array", Value::Number(number)) => Some(number.to_string().into()),
        ("boolean", Value::String(text)) => {
            text.to_lowercase().parse::<bool>().ok().map(Value::from)
        }
        ("integer", Value::String(text)) => text.parse::<u64>().ok().map(Value::from),
        // A float with no fraction prints as a whole number.
        ("integer", Value::Number(number)) => {
            let printed = number.as_f64()?.to_string();
            printed.parse::<u64>().ok().map(Value::from)
        }
        // A step such as `[1]` is text, so only a list of strings is taken for one.
        ("array", Value::String(text)) => serde_json::from_str::<Vec<String>>(text)
            .ok()
            .map(Value::from),
        ("array", Value::Array(items)) => Some(with_numbers_as_text(items)),
        _ => None,
    }
}

fn with_numbers_as_text(items: &[Value]) -> Value {
    let mut texts = Vec::new();
    for item in items {
        match item {
            Value::Null => {}
            Value::Number(number) => texts.push(number.to_string().into()),
            other => texts.push(other.clone()),
        }
    }
    Value::Array(texts)
}
