//! The `resume` tool.

use handoff_ledger::{Ledger, Result, Resume};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::mcp::context::Context;
use crate::mcp::tool::{Tool, to_json};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ResumeTool {
    feature: Option<String>,
    session_id: Option<String>,
    at: Option<String>,
    #[serde(default)]
    full: bool,
    #[serde(default)]
    no_check: bool,
    #[serde(default)]
    json: bool,
    max_bytes: Option<usize>,
}

impl Tool for ResumeTool {
    const NAME: &str = "resume";
    const DESCRIPTION: &str = "The brief to carry on from, checked against the code.";
    const PARAMETERS: &[(&str, &str)] = &[
        ("at", "An event's hash or a time"),
        ("full", "Cut nothing"),
        ("no_check", "Skip the check against the code"),
    ];
    const IS_READ_ONLY: bool = true;

    fn call(self, context: &Context) -> Result<String> {
        let mut options = context.options(self.session_id);
        if let Some(at) = self.at {
            options = options.at(at);
        }
        let ledger = context.open(options)?;

        // A brief of the usual size has no room for every item, so the ledger need not load all.
        let max_bytes = self.max_bytes.unwrap_or(Ledger::BRIEF_BYTES);
        let is_bounded = !self.full && !self.json && max_bytes <= Ledger::BRIEF_BYTES;

        let mut request = Resume::new()
            .bounded(is_bounded)
            .check(!self.no_check)
            .trails(true);
        if let Some(feature) = context.feature_or_default(self.feature) {
            request = request.feature(feature);
        }
        let resumed = ledger.resume(&request)?;

        if self.json {
            Ok(to_json(&resumed))
        } else if self.full {
            ledger.brief(&resumed, None)
        } else {
            ledger.brief(&resumed, Some(max_bytes))
        }
    }
}
