//! What `workflow check` rejects: missing files, and claims that have no evidence behind them.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::flow::Flow;
use super::graph::{cycle_in_words, cycles_by_edits, relink_command};
use super::{BacklogStatus, IMPORTED_FROM, Ticket, all};
use crate::error::{Error, Result};
use crate::model::State;
use crate::model::index::Metadata;
use crate::model::workflow::{BACKLOG, RUNTIME, Verdict, Workflow, is_approval};
use crate::text::names::file_stem;
use crate::text::shell_command;

/// What the backlog file says of one feature.
pub struct ListedFeature {
    pub id: String,
    pub status: BacklogStatus,
    pub extra: Metadata,
}

/// What was observed of the project's files, besides the backlog.
pub struct AuditEvidence {
    /// Those of the workflow's required files that the project lacks.
    pub missing_files: Vec<String>,
    /// Why others of them cannot be read.
    pub unreadable_files: Vec<Error>,
    /// The verdicts that could be read from [`Audit::verdict_files`], by path.
    pub verdicts: HashMap<String, Verdict>,
    /// The feature that the runtime status shows as running, or why that file cannot be read.
    pub running_feature: Result<Option<String>>,
}

/// The tickets of the ledger and of the backlog file together. A clone may have only the file.
pub struct Audit {
    tickets: IndexMap<String, Ticket>,
    /// The tickets that were closed elsewhere, for which the only evidence is their artifacts.
    unproven: Vec<Flow>,
    backlog_problems: Vec<Error>,
}

impl Audit {
    /// `listed` is what the backlog file holds, or why it cannot be read.
    pub fn new(state: &State, workflow: &Workflow, listed: Result<Vec<ListedFeature>>) -> Self {
        let tickets = all(state)
            .into_iter()
            .map(|ticket| (ticket.feature.clone(), ticket))
            .collect();
        let mut audit = Self {
            tickets,
            unproven: Vec::new(),
            backlog_problems: Vec::new(),
        };

        match listed {
            Ok(features) => {
                for feature in features {
                    audit.add_listed(feature);
                }
            }
            Err(error) => audit.backlog_problems.push(error),
        }

        for cycle in cycles_by_edits(state) {
            let hint = format!("break it, as with `{}`", relink_command(&cycle[0]));
            let problem = Error::refused(cycle_in_words(&cycle), hint);
            audit.backlog_problems.push(problem);
        }

        audit.unproven = audit
            .tickets
            .values()
            .filter(|ticket| ticket.status == BacklogStatus::Done && ticket.completed.is_none())
            // What was done in another tracker never went through these gates.
            .filter(|ticket| ticket.extra.get(IMPORTED_FROM).is_none())
            .map(|ticket| Flow::new(ticket.clone(), workflow.clone()))
            .collect();
        audit
    }

    fn add_listed(&mut self, listed: ListedFeature) {
        let Some(known) = self.tickets.get(&listed.id) else {
            let ticket = Ticket {
                feature: listed.id.clone(),
                folder: file_stem(&listed.id),
                status: listed.status,
                extra: listed.extra,
                ..Ticket::default()
            };
            self.tickets.insert(listed.id, ticket);
            return;
        };

        if listed.status == BacklogStatus::Done && known.status != BacklogStatus::Done {
            self.backlog_problems.push(Error::refused(
                format!(
                    "{BACKLOG} says that `{}` is done, but it has not passed its gates",
                    listed.id
                ),
                format!(
                    "run `handoff render` to undo that, or `{}`",
                    known.command("close")
                ),
            ));
        }
    }

    pub fn feature_count(&self) -> usize {
        self.tickets.len()
    }

    /// The files that must approve, for the tickets that were closed elsewhere.
    pub fn verdict_files(&self) -> impl Iterator<Item = &String> {
        self.unproven
            .iter()
            .flat_map(|flow| flow.workflow.gates())
            .filter_map(|gate| gate.artifact())
    }

    pub fn problems(&self, evidence: AuditEvidence) -> Vec<Error> {
        let mut problems = Vec::new();

        for path in &evidence.missing_files {
            problems.push(Error::refused(
                format!("the workflow names {path}, which the project lacks"),
                "create it, or run `handoff workflow init`",
            ));
        }

        problems.extend(evidence.unreadable_files);
        problems.extend(self.backlog_problems.iter().cloned());

        for flow in &self.unproven {
            if let Err(problem) = require_approving_verdicts(flow, &evidence.verdicts) {
                problems.push(problem);
            }
        }

        if let Err(problem) = self.check_runtime_status(evidence.running_feature) {
            problems.push(problem);
        }

        problems
    }

    fn check_runtime_status(&self, running_feature: Result<Option<String>>) -> Result<()> {
        let Some(running) = running_feature? else {
            return Ok(());
        };

        let status = self.tickets.get(&running).map(|ticket| ticket.status);
        if status == Some(BacklogStatus::InProgress) {
            return Ok(());
        }

        Err(Error::refused(
            format!(
                "{RUNTIME} has a running stage, but `{running}` is pending or closed, \
                 not in progress"
            ),
            format!(
                "run `{}`, or `handoff render`",
                shell_command("feature start", &[&running], "")
            ),
        ))
    }
}

fn require_approving_verdicts(flow: &Flow, verdicts: &HashMap<String, Verdict>) -> Result<()> {
    for gate in flow.workflow.gates() {
        let Some(artifact) = gate.artifact() else {
            continue;
        };

        let verdict = verdicts.get(artifact);
        if !verdict.is_some_and(|verdict| is_approval(&verdict.word)) {
            return Err(Error::refused(
                format!(
                    "feature `{}` is done, but its gate `{}` is not approved in {artifact}",
                    flow.ticket.feature, gate.name
                ),
                format!(
                    "restore that file, or run `{}` and take it through its gates",
                    flow.ticket.command("reopen")
                ),
            ));
        }
    }

    Ok(())
}
