//! Checks the workflow, and that the backlog claims nothing without evidence.

use serde::Serialize;

use crate::error::Result;
use crate::ledger::Ledger;
use crate::query::finding::Finding;
use crate::query::stages::{audit_workflow, require_workflow, uncovered_since};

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
    /// The changed files that no closed feature's approvals cover, if that was asked.
    pub uncovered: Vec<String>,
    /// What is wrong.
    pub problems: Vec<Finding>,
}

impl Ledger {
    /// Whether the project has a workflow. Without one, a feature in the backlog is a plain to-do.
    pub fn has_workflow(&self) -> bool {
        self.project.has_workflow()
    }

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
            uncovered: Vec::new(),
            problems: findings.problems.into_iter().map(Finding::from).collect(),
        })
    }

    /// As [`check_workflow`](Self::check_workflow), and also rejects each file that has changed since
    /// this branch parted from `reference`, unless a feature was closed with it as it is now.
    pub fn check_workflow_since(&self, reference: &str) -> Result<WorkflowCheck> {
        let project = &self.project;
        let workflow = require_workflow(project)?;
        let commit = project.fork_point(reference)?;
        self.pull_unasked();

        let mut check = self.check_workflow()?;
        let has_no_log = self.query(|snapshot| Ok(snapshot.event_count() == 0))?;
        check.uncovered =
            self.query(|snapshot| uncovered_since(snapshot, project, &workflow, &commit))?;

        let fix = if has_no_log {
            "the ledger here is empty; run `handoff sync` where the gates ran, and then \
             `handoff sync --pull` here"
        } else {
            "take the change through a feature's gates, or undo it; if that was done elsewhere, \
             run `handoff sync`"
        };
        for path in &check.uncovered {
            let message =
                format!("{path} has changed since {reference}, and no gate approved it so");
            check.problems.push(Finding::new(message, fix));
        }

        check.ok = check.problems.is_empty();
        Ok(check)
    }
}
