//! The schema of a tool's arguments, in as few tokens as will do.

use rmcp::model::JsonObject;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::Value;

/// The keywords that clients are shown, in this order. Titles, descriptions, defaults and formats
/// are left out.
const KEYWORDS: [&str; 5] = ["type", "enum", "items", "properties", "required"];

pub fn of<T: JsonSchema>() -> JsonObject {
    let mut settings = SchemaSettings::default().with_transform(RecursiveTransform(make_terse));
    settings.inline_subschemas = true;

    let schema = settings.into_generator().into_root_schema_for::<T>();
    schema.as_object().cloned().unwrap_or_default()
}

fn make_terse(schema: &mut Schema) {
    let mut terse = JsonObject::new();
    for keyword in KEYWORDS {
        if let Some(value) = schema.remove(keyword) {
            terse.insert(keyword.to_owned(), value);
        }
    }

    // An `Option` is `[T, "null"]`, but all that a client need know is that it is not required.
    if let Some(Value::Array(types)) = terse.get("type")
        && let Some(main_type) = types.iter().find(|name| *name != "null")
    {
        terse["type"] = main_type.clone();
    }
    if let Some(Value::Array(words)) = terse.get_mut("enum") {
        words.retain(|word| !word.is_null());
    }

    *schema = terse.into();
}
