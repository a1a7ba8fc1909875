//! Checks the workflow, and that the backlog claims nothing without evidence.

use serde::Serialize;

use crate::error::Result;
use crate::ledger::Ledger;
use crate::query::finding::Finding;
use crate::query::stages::{audit_workflow, require_workflow};

/// The result of checking the workflow.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct WorkflowCheck {
    /// True if there are no problems.
    pub ok: bool,
    /// How many stages there are.
    pub stages: usize,
    /// How many features there are in the backlog.
    pub features: usize,
    /// What is wrong.
    pub problems: Vec<Finding>,
}

impl Ledger {
    /// Validates the workflow, and rejects a done feature without approved gates or a running stage
    /// on a pending one. It looks at the files as well as the ledger, so that it works in a clone
    /// that has no log. It records nothing.
    pub fn check_workflow(&self) -> Result<WorkflowCheck> {
        let project = &self.project;
        let workflow = require_workflow(project)?;
        let findings = self.query(|snapshot| Ok(audit_workflow(snapshot, project, &workflow)))?;

        Ok(WorkflowCheck {
            ok: findings.problems.is_empty(),
            stages: workflow.stages.len(),
            features: findings.features,
            problems: findings.problems.into_iter().map(Finding::from).collect(),
        })
    }
}
