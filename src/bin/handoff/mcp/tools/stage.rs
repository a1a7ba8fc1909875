//! The `stage` tool.

use handoff_ledger::{Closing, Result, StageRequest};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::mcp::arguments::{List, items, required};
use crate::mcp::context::Context;
use crate::mcp::tool::{Tool, rejection, to_json};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StageTool {
    action: Action,
    stage: Option<String>,
    feature: Option<String>,
    role: Option<String>,
    reason: Option<String>,
    session_id: Option<String>,
    needs: Option<List>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Action {
    List,
    Prompt,
    Start,
    Finish,
    Block,
    Cancel,
}

impl Tool for StageTool {
    const NAME: &str = "stage";
    const DESCRIPTION: &str = "The workflow's stages. \
        block asks for the files in needs. Closing here does not commit.";
    const IS_READ_ONLY: bool = false;

    fn call(self, context: &Context) -> Result<String> {
        let ledger = context.ledger(self.session_id.clone())?;
        let reason = self.reason.as_deref();

        match self.action {
            Action::List => {
                let feature = context.feature_or_default(self.feature);
                Ok(to_json(&ledger.stages(feature.as_deref())?))
            }
            Action::Prompt => ledger.stage_prompt(&self.request(context)?),
            Action::Start => Ok(to_json(&ledger.start_stage(&self.request(context)?)?)),
            Action::Finish => {
                let outcome = ledger.finish_stage(&self.request(context)?)?;
                if !outcome.is_passed() {
                    let hint = "the rejection is recorded; start next_stage";
                    return Err(rejection(&outcome, hint));
                }
                Ok(to_json(&outcome))
            }
            Action::Block => {
                let request = self.request(context)?;
                let needs = items(self.needs);
                Ok(to_json(&ledger.block_stage(&request, &needs, reason)?))
            }
            Action::Cancel => {
                let request = self.request(context)?;
                Ok(to_json(&ledger.cancel_stage(&request, reason)?))
            }
        }
    }
}

impl StageTool {
    fn request(&self, context: &Context) -> Result<StageRequest> {
        let stage = required("stage", self.stage.as_deref())?;

        // A commit would run the project's git hooks, and this server runs no program of a project.
        let mut request = StageRequest::new(stage).closing(Closing::new().commit(false));
        if let Some(role) = &self.role {
            request = request.role(role);
        }
        if let Some(feature) = context.feature_or_default(self.feature.clone()) {
            request = request.feature(feature);
        }
        Ok(request)
    }
}
