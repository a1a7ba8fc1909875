//! What a tool is, and the results that tools give.

use handoff_ledger::{Error, ErrorKind, Result};
use rmcp::model::{JsonObject, ToolAnnotations};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::context::Context;
use super::{arguments, schema};

/// A tool, as the struct of its arguments.
///
/// The struct must refuse unknown fields, as a misspelt one would lose its text. It must take a
/// `session_id` even if its schema lists none, since an agent that has been told its session may
/// pass that to any tool.
pub trait Tool: DeserializeOwned + JsonSchema {
    const NAME: &str;
    /// Every session pays for these words in tokens, so they are few.
    const DESCRIPTION: &str;
    /// What each parameter takes, where its name does not say.
    const PARAMETERS: &[(&str, &str)];
    const IS_READ_ONLY: bool;

    fn call(self, context: &Context) -> Result<String>;
}

/// A [`Tool`] without its type, so that all of them fit in one list.
pub struct AnyTool {
    pub name: &'static str,
    pub describe: fn() -> rmcp::model::Tool,
    pub call: fn(JsonObject, &Context) -> Result<String>,
}

impl AnyTool {
    pub const fn of<T: Tool>() -> Self {
        Self {
            name: T::NAME,
            describe: describe::<T>,
            call: call::<T>,
        }
    }
}

fn describe<T: Tool>() -> rmcp::model::Tool {
    let mut hints = ToolAnnotations::new().read_only(T::IS_READ_ONLY);
    if !T::IS_READ_ONLY {
        // A tool only ever adds events.
        hints = hints.destructive(false);
    }

    let mut schema = schema::of::<T>();
    for (name, description) in T::PARAMETERS {
        schema["properties"][name]["description"] = (*description).into();
    }
    rmcp::model::Tool::new(T::NAME, T::DESCRIPTION, schema).annotate(hints)
}

fn call<T: Tool>(given: JsonObject, context: &Context) -> Result<String> {
    arguments::parse::<T>(T::NAME, given)?.call(context)
}

pub fn to_json(result: &impl Serialize) -> String {
    serde_json::to_string(result).unwrap_or_default()
}

/// A result that says that the work may not go on. It is an error, so that no agent overlooks it.
pub fn rejection(result: &impl Serialize, hint: &str) -> Error {
    Error::new(ErrorKind::Refused, to_json(result), hint)
}
