//! The `dispatch` tool.

use std::path::Path;

use handoff_ledger::{Amendment, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::mcp::arguments::{List, Object, items, required};
use crate::mcp::context::Context;
use crate::mcp::tool::{Tool, rejection, to_json};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DispatchTool {
    action: Action,
    id: Option<String>,
    feature: Option<String>,
    verification: Option<String>,
    verdict: Option<String>,
    manifest: Option<Object>,
    files: Option<List>,
    #[schemars(skip)]
    session_id: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Action {
    New,
    Claim,
    Return,
    Verify,
    Amend,
    Cancel,
    Show,
    List,
}

impl Tool for DispatchTool {
    const NAME: &str = "dispatch";
    const DESCRIPTION: &str = "Subagents. new gives the whole prompt.";
    const PARAMETERS: &[(&str, &str)] = &[
        (
            "manifest",
            "For new: {agent, task, success_criteria, files: {must_read, reference_only, must_not_touch}}",
        ),
        (
            "files",
            "For return, those changed; for amend, more to read",
        ),
        ("verification", "How the work was checked"),
        ("verdict", "For verify: approved or rejected"),
    ];
    const IS_READ_ONLY: bool = false;

    fn call(self, context: &Context) -> Result<String> {
        let ledger = context.ledger(self.session_id)?;
        let id = || required("id", self.id.as_deref());

        match self.action {
            Action::New => {
                let text = required("manifest", self.manifest)?.into_text();
                let manifest = ledger.read_manifest(Path::new("manifest"), text.as_bytes())?;
                let feature = context.feature_or_default(self.feature);
                Ok(ledger.dispatch(feature.as_deref(), &manifest)?.prompt)
            }
            Action::Claim => Ok(to_json(&ledger.claim_dispatch(id()?, None)?)),
            Action::Return => {
                let verification = self.verification.unwrap_or_default();
                let returned = ledger.return_dispatch(id()?, &items(self.files), &verification)?;
                if !returned.ok {
                    let hint = "undo the changes in violations, then return again";
                    return Err(rejection(&returned, hint));
                }
                Ok(to_json(&returned))
            }
            Action::Verify => {
                let id = id()?;
                let verdict = required("verdict", self.verdict)?;
                let notes = self.verification.as_deref();
                Ok(to_json(&ledger.verify_dispatch(id, &verdict, notes)?))
            }
            Action::Amend => {
                let mut amendment = Amendment::default();
                amendment.must_read = items(self.files);
                let dispatch = ledger.amend_dispatch(id()?, &amendment)?;
                Ok(to_json(&dispatch.summary))
            }
            Action::Cancel => Ok(to_json(&ledger.cancel_dispatch(id()?, None)?)),
            Action::Show => Ok(to_json(&ledger.dispatch_named(id()?)?)),
            Action::List => Ok(to_json(&ledger.dispatches(self.feature.as_deref())?)),
        }
    }
}
