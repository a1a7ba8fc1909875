//! What a ticket's gates demanded when it started. They go on demanding it, whatever becomes of the
//! workflow's file, so that a build cannot weaken its own gates.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::event::Hash;
use crate::model::check::command_line;
use crate::model::workflow::Workflow;

/// What the workflow demanded when a feature started.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GateTerms {
    /// Its stages' checks. Nothing is ever run from this list.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<BoundCheck>,
    /// The files, folders and globs that count as no change.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub by_products: Vec<String>,
    /// The gates that refuse the approval of someone who did the work.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub separate_duties: Vec<String>,
}

/// One check of one stage.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BoundCheck {
    /// The stage.
    pub stage: String,
    /// The command as one would type it, for messages. It may be masked.
    pub command: String,
    /// The hash of that text before any masking.
    pub digest: Hash,
}

impl GateTerms {
    pub fn of(workflow: &Workflow) -> Self {
        let mut terms = Self {
            by_products: workflow.by_products.clone(),
            ..Self::default()
        };

        for stage in &workflow.stages {
            for words in &stage.checks {
                let command = command_line(words);
                terms.checks.push(BoundCheck {
                    stage: stage.name.clone(),
                    digest: Hash::of(&command),
                    command,
                });
            }
            if stage.is_gate && stage.separate_duties {
                terms.separate_duties.push(stage.name.clone());
            }
        }
        terms
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}
