//! The `answer` tool.

use handoff_ledger::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::mcp::arguments::required;
use crate::mcp::context::Context;
use crate::mcp::tool::{Tool, to_json};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AnswerTool {
    id: String,
    text: Option<String>,
    #[serde(default)]
    forget: bool,
    #[schemars(skip)]
    session_id: Option<String>,
}

impl Tool for AnswerTool {
    const NAME: &str = "answer";
    const DESCRIPTION: &str = "Answer an open question.";
    const PARAMETERS: &[(&str, &str)] = &[
        ("id", "As the brief shows it"),
        ("forget", "End a decision, constraint or memory instead"),
    ];
    const IS_READ_ONLY: bool = false;

    fn call(self, context: &Context) -> Result<String> {
        let ledger = context.ledger(self.session_id)?;

        let receipt = if self.forget {
            ledger.forget(&self.id)?
        } else {
            ledger.answer(&self.id, &required("text", self.text)?)?
        };
        Ok(to_json(&receipt))
    }
}
