//! The context index as its JSON file, and one agent's part of it as a prompt.

use serde::Serialize;

use crate::error::Result;
use crate::model::index::ContextIndex;
use crate::template::{Template, Templates};
use crate::text::json;

pub fn file(templates: &Templates, index: &ContextIndex) -> Result<String> {
    #[derive(Serialize)]
    struct Variables<'a> {
        feature: &'a str,
        json: String,
    }
    templates.render(
        Template::CONTEXT_INDEX,
        &Variables {
            feature: &index.feature,
            json: json::to_pretty_json(index),
        },
    )
}
