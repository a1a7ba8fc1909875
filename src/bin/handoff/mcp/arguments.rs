//! A call's arguments, checked against its tool's fields.

use handoff_ledger::{Error, ErrorKind, Result};
use rmcp::model::JsonObject;
use serde_json::Value;

use super::tools::{Kind, Tool};

pub struct Arguments {
    given: JsonObject,
    /// The server's own feature, for a call that names none.
    feature: Option<String>,
}

pub fn usage(cause: String, hint: impl Into<String>) -> Error {
    Error::new(ErrorKind::Usage, cause, hint)
}

impl Arguments {
    /// An unknown name is refused, as its text would otherwise be lost.
    pub fn checked(tool: &Tool, mut given: JsonObject, feature: Option<String>) -> Result<Self> {
        given.retain(|_, value| !value.is_null());
        for (name, value) in &given {
            let known = || {
                tool.fields()
                    .map(|(name, ..)| name)
                    .collect::<Vec<_>>()
                    .join(", ")
            };
            let kind = tool
                .fields()
                .find(|field| field.0 == name)
                .map(|field| field.1)
                .or((name == "session_id").then_some(Kind::Text));
            let (fits, wanted) = match kind.ok_or_else(|| {
                usage(
                    format!("{} takes no `{name}`", tool.name),
                    format!("use: {}", known()),
                )
            })? {
                Kind::Text => (value.is_string(), "a string"),
                Kind::List => (
                    value.is_string()
                        || value
                            .as_array()
                            .is_some_and(|items| items.iter().all(Value::is_string)),
                    "a list of strings",
                ),
                Kind::Flag => (value.is_boolean(), "true or false"),
                Kind::Number => (value.is_u64(), "a whole number"),
                Kind::Object => (value.is_object() || value.is_string(), "an object"),
                Kind::OneOf(words) => (words.split(' ').any(|word| value == word), words),
            };
            if !fits {
                return Err(usage(
                    format!("`{name}` has a value that it cannot take"),
                    format!("give: {wanted}"),
                ));
            }
        }
        let arguments = Self { given, feature };
        tool.fields()
            .filter(|(.., required)| *required)
            .try_for_each(|(name, ..)| arguments.needed(name).map(drop))?;
        Ok(arguments)
    }

    /// A string, or an object as JSON.
    pub fn text(&self, name: &str) -> Option<String> {
        self.given.get(name).map(|value| {
            value
                .as_str()
                .map_or_else(|| value.to_string(), str::to_owned)
        })
    }

    pub fn needed(&self, name: &str) -> Result<String> {
        self.text(name)
            .ok_or_else(|| usage(format!("`{name}` is missing"), "give it, and call again"))
    }

    pub fn feature(&self) -> Option<String> {
        self.text("feature").or(self.feature.clone())
    }

    pub fn list(&self, name: &str) -> Option<Vec<String>> {
        let value = self.given.get(name)?;
        Some(
            value
                .as_array()
                .map_or(std::slice::from_ref(value), Vec::as_slice)
                .iter()
                .filter_map(Value::as_str)
                .map(str::to_owned)
                .collect(),
        )
    }

    pub fn flag(&self, name: &str) -> bool {
        self.given.get(name) == Some(&Value::Bool(true))
    }

    pub fn number(&self, name: &str) -> Option<usize> {
        self.given.get(name)?.as_u64()?.try_into().ok()
    }
}
