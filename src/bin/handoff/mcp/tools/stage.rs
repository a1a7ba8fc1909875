//! The `stage` tool. It serves the backlog too, since each further tool costs every request tokens.

use handoff_ledger::{Closing, NewFeature, Result, StageRequest};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::mcp::arguments::{List, items, required};
use crate::mcp::context::Context;
use crate::mcp::tool::{Tool, rejection, to_json};

/// How many ready features are listed. A result goes into the model's context whole.
const MOST_LISTED: usize = 20;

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
    question: Option<String>,
    title: Option<String>,
    description: Option<String>,
    after: Option<List>,
    parent: Option<String>,
    priority: Option<u8>,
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
    Ready,
    Add,
    Claim,
}

impl Tool for StageTool {
    const NAME: &str = "stage";
    const DESCRIPTION: &str = "The workflow's stages, and the backlog. finish runs no checks, and closing here does not commit. \
        ready lists the features that can start, add makes one, and claim starts feature or else the first.";
    const PARAMETERS: &[(&str, &str)] = &[
        ("needs", "For block: the files lacking"),
        ("question", "For block"),
        ("after", "For add: ids that it waits for"),
        ("priority", "0 is the most urgent"),
    ];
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
                let receipt = match &self.question {
                    Some(asked) => ledger.block_stage_on_question(&request, asked, &needs, reason),
                    None => ledger.block_stage(&request, &needs, reason),
                };
                Ok(to_json(&receipt?))
            }
            Action::Cancel => {
                let request = self.request(context)?;
                Ok(to_json(&ledger.cancel_stage(&request, reason)?))
            }
            Action::Ready => Ok(to_json(&ledger.ready(Some(MOST_LISTED))?)),
            Action::Add => {
                let id = self.feature.clone();
                let receipt = ledger.new_feature(id.as_deref(), &self.into_ticket()?)?;
                Ok(to_json(&receipt))
            }
            Action::Claim => match &self.feature {
                Some(id) => Ok(ledger.claim_feature(id)?.brief),
                None => Ok(ledger.claim()?.brief),
            },
        }
    }
}

impl StageTool {
    fn request(&self, context: &Context) -> Result<StageRequest> {
        let stage = required("stage", self.stage.as_deref())?;

        // Hosts approve this server once for all, so it runs no program of a project: no check,
        // and no commit, which would run git's hooks.
        let mut request = StageRequest::new(stage)
            .run_checks(false)
            .closing(Closing::new().commit(false));
        if let Some(role) = &self.role {
            request = request.role(role);
        }
        if let Some(feature) = context.feature_or_default(self.feature.clone()) {
            request = request.feature(feature);
        }
        Ok(request)
    }

    fn into_ticket(self) -> Result<NewFeature> {
        let title = required("title", self.title)?;
        let mut ticket = NewFeature::new().title(title).after(items(self.after));

        if let Some(description) = self.description {
            ticket = ticket.description(description);
        }
        if let Some(parent) = self.parent {
            ticket = ticket.parent(parent);
        }
        if let Some(priority) = self.priority {
            ticket = ticket.priority(priority);
        }
        Ok(ticket)
    }
}
