//! Reads a call's arguments into its tool's struct, and tells a model what it got wrong.

use handoff_ledger::{Error, ErrorKind, Result};
use rmcp::model::JsonObject;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{schema, shapes};

/// A list of strings. Models often give a lone string for a list of one, so that is taken too.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
#[schemars(with = "Vec<String>")]
pub enum List {
    Many(Vec<String>),
    One(String),
}

impl List {
    pub fn into_vec(self) -> Vec<String> {
        match self {
            Self::Many(items) => items,
            Self::One(item) => vec![item],
        }
    }
}

/// The items of a list, or none if it was left out.
pub fn items(list: Option<List>) -> Vec<String> {
    list.map(List::into_vec).unwrap_or_default()
}

/// A JSON object for the library to read. Some hosts pass one as a string, so that is taken too.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
#[schemars(with = "JsonObject")]
pub enum Object {
    Parsed(JsonObject),
    Text(String),
}

impl Object {
    pub fn into_text(self) -> String {
        match self {
            Self::Parsed(object) => Value::Object(object).to_string(),
            Self::Text(text) => text,
        }
    }
}

/// An argument that the schema leaves optional, because only some of the tool's actions need it.
pub fn required<T>(name: &str, argument: Option<T>) -> Result<T> {
    argument.ok_or_else(|| missing(name))
}

pub fn parse<T: DeserializeOwned + JsonSchema>(tool: &str, mut given: JsonObject) -> Result<T> {
    let schema = Value::Object(schema::of::<T>());
    shapes::coerce(&mut given, &schema);

    T::deserialize(&given).map_err(|error| {
        // serde does not say which field had the wrong type, so the schema is asked first.
        find_mistake(tool, &given, &schema)
            .unwrap_or_else(|| usage(error.to_string(), "correct that, and call again"))
    })
}

fn find_mistake(tool: &str, given: &JsonObject, schema: &Value) -> Option<Error> {
    let properties = schema["properties"].as_object()?;
    let unlisted_session = json!({"type": "string"});

    for (name, value) in given {
        let property = match properties.get(name) {
            Some(property) => property,
            None if name == "session_id" => &unlisted_session,
            None => return Some(unknown(tool, name, properties)),
        };
        if let Some(wanted) = wanted_instead(value, property) {
            let cause = format!("`{name}` has a value that it cannot take");
            return Some(usage(cause, format!("give: {wanted}")));
        }
    }

    let required = schema["required"].as_array()?;
    let mut names = required.iter().filter_map(Value::as_str);
    names.find(|name| !given.contains_key(*name)).map(missing)
}

/// What the property takes, in words, unless the value is such a thing.
fn wanted_instead(value: &Value, property: &Value) -> Option<String> {
    if let Some(words) = property["enum"].as_array()
        && !words.contains(value)
    {
        let words: Vec<_> = words.iter().filter_map(Value::as_str).collect();
        return Some(words.join(" "));
    }

    let wanted = match property["type"].as_str()? {
        "string" if !value.is_string() => "a string",
        "boolean" if !value.is_boolean() => "true or false",
        "integer" if !value.is_u64() => "a whole number",
        "array" if List::deserialize(value).is_err() => "a list of strings",
        "object" if Object::deserialize(value).is_err() => "an object",
        _ => return None,
    };
    Some(wanted.to_owned())
}

fn unknown(tool: &str, name: &str, properties: &JsonObject) -> Error {
    let known: Vec<_> = properties.keys().map(String::as_str).collect();
    usage(
        format!("{tool} takes no `{name}`"),
        format!("use: {}", known.join(", ")),
    )
}

fn missing(name: &str) -> Error {
    usage(format!("`{name}` is missing"), "give it, and call again")
}

fn usage(cause: String, hint: impl Into<String>) -> Error {
    Error::new(ErrorKind::Usage, cause, hint)
}
