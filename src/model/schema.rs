//! The JSON Schema of each type of event, made from the types that are stored.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, json_schema};
use serde_json::json;

use super::{EVENT_TYPES, EventType};
use crate::event::{FORMAT, Hash, Header};
use crate::text::json::to_pretty_json;

/// Each type of event that this release writes, with the JSON Schema of its whole line.
pub fn event_schemas() -> Vec<(&'static str, String)> {
    EVENT_TYPES
        .iter()
        .map(|kind| (kind.name, schema_of(kind)))
        .collect()
}

fn schema_of(kind: &EventType) -> String {
    let mut generator = SchemaSettings::draft2020_12().into_generator();
    let header = Header::json_schema(&mut generator);
    let mut body = (kind.schema)(&mut generator);
    // What is said of the body describes the whole event.
    let description = body.remove("description");

    let salt = json!({
        "type": "object",
        "required": ["salt"],
        "properties": {"salt": {"type": "string", "pattern": "^[0-9a-f]{32}$"}},
    });
    let line = json_schema!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": kind.name,
        "description": description,
        "allOf": [{"$ref": "#/$defs/Header"}],
        "required": ["hash", "prev", "body"],
        "properties": {
            "hash": generator.subschema_for::<Hash>(),
            "v": {"const": FORMAT},
            "type": {"const": kind.name},
            "body": {"anyOf": [{"type": "null"}, {"allOf": [salt, body]}]},
        },
    });

    let mut definitions = generator.take_definitions(true);
    definitions.insert("Header".to_owned(), header.to_value());
    let mut line = line.to_value();
    line["$defs"] = definitions.into();
    to_pretty_json(&line) + "\n"
}
