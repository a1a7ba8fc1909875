//! The `remember` and `recall` tools.

use handoff_ledger::{MemoryKind, NewMemory, Recall, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::mcp::arguments::{List, items};
use crate::mcp::context::Context;
use crate::mcp::tool::{Tool, to_json};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RememberTool {
    text: String,
    #[schemars(with = "Option<String>", extend("enum" = KINDS))]
    kind: Option<MemoryKind>,
    tags: Option<List>,
    pin: Option<bool>,
    paths: Option<List>,
    #[schemars(skip)]
    session_id: Option<String>,
}

const KINDS: [MemoryKind; 6] = [
    MemoryKind::Decision,
    MemoryKind::Fix,
    MemoryKind::Discovery,
    MemoryKind::Convention,
    MemoryKind::Gotcha,
    MemoryKind::Environment,
];

impl Tool for RememberTool {
    const NAME: &str = "remember";
    const DESCRIPTION: &str = "Save a fact that matters beyond this feature.";
    const PARAMETERS: &[(&str, &str)] = &[
        ("pin", "Make it a rule"),
        ("paths", "Globs that the rule is about"),
    ];
    const IS_READ_ONLY: bool = false;

    fn call(self, context: &Context) -> Result<String> {
        let ledger = context.ledger(self.session_id)?;

        let mut memory = NewMemory::new(self.text)
            .tags(items(self.tags))
            .pin(self.pin.unwrap_or(false))
            .paths(items(self.paths));
        if let Some(kind) = self.kind {
            memory = memory.kind(kind);
        }
        if let Some(feature) = context.feature_or_default(None) {
            memory = memory.feature(feature);
        }

        Ok(to_json(&ledger.remember(&memory)?))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RecallTool {
    query: String,
    limit: Option<usize>,
    #[schemars(skip)]
    session_id: Option<String>,
}

impl Tool for RecallTool {
    const NAME: &str = "recall";
    const DESCRIPTION: &str = "Search memories, decisions, dead ends and answers, narrowly.";
    const PARAMETERS: &[(&str, &str)] = &[("query", "A few words")];
    const IS_READ_ONLY: bool = true;

    fn call(self, context: &Context) -> Result<String> {
        let ledger = context.ledger(self.session_id)?;

        let mut request = Recall::new(self.query);
        if let Some(limit) = self.limit {
            request = request.limit(limit);
        }

        Ok(to_json(&ledger.recall(&request)?))
    }
}
