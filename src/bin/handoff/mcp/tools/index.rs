//! The `index` tool.

use handoff_ledger::{IndexFiles, Metadata, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::mcp::arguments::{List, Object, items, required};
use crate::mcp::context::Context;
use crate::mcp::tool::{Tool, to_json};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct IndexTool {
    action: Action,
    feature: String,
    agent: Option<String>,
    path: Option<String>,
    metadata: Option<Object>,
    context_files: Option<List>,
    reference_files: Option<List>,
    #[schemars(skip)]
    session_id: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Action {
    Create,
    AddOutput,
    AddFiles,
    Remove,
    GetContext,
    Show,
}

impl Tool for IndexTool {
    const NAME: &str = "index";
    const DESCRIPTION: &str = "A feature's context index. \
        add_output records an agent's file; get_context gives an agent its part.";
    const PARAMETERS: &[(&str, &str)] = &[
        ("context_files", "Standards and guides"),
        ("reference_files", "Existing code"),
    ];
    const IS_READ_ONLY: bool = false;

    fn call(self, context: &Context) -> Result<String> {
        let ledger = context.ledger(self.session_id)?;
        let feature = &self.feature;
        let files = IndexFiles::new()
            .context(items(self.context_files))
            .reference(items(self.reference_files));

        match self.action {
            Action::Create => Ok(to_json(&ledger.create_index(feature, &files)?)),
            Action::AddOutput => {
                let agent = required("agent", self.agent)?;
                let path = required("path", self.path)?;
                let metadata = match self.metadata {
                    Some(object) => object.into_text().parse()?,
                    None => Metadata::default(),
                };
                let receipt = ledger.add_output(feature, &agent, &path, &metadata)?;
                Ok(to_json(&receipt))
            }
            Action::AddFiles => Ok(to_json(&ledger.add_index_files(feature, &files)?)),
            Action::Remove => {
                let path = required("path", self.path)?;
                Ok(to_json(&ledger.remove_from_index(feature, &path)?))
            }
            Action::GetContext => {
                let agent = required("agent", self.agent)?;
                Ok(to_json(&ledger.context_for(feature, &agent)?))
            }
            Action::Show => Ok(to_json(&ledger.index(feature)?)),
        }
    }
}
