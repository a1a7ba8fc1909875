//! The rules for closing a ticket through its gates.
//!
//! The checks come in the order in which their evidence grows costly: [`require_closable`] needs
//! the events, [`require_gates_kept`] the workflow, and [`decide_close`] the working tree.

use indexmap::IndexMap;

use super::backlog::require_in_progress;
use super::flow::{Flow, TicketStage};
use super::gates::{self, GateEvidence, LogHealth};
use super::graph::require_no_open_children;
use super::kept_checks::require_checks_kept;
use super::{BacklogStatus, FeatureCompleted, FeatureStarted, StageState, Ticket};
use crate::error::{Error, Result};
use crate::model::changes::{Baseline, Changes};
use crate::model::workflow::CLOSE_STAGE;
use crate::model::{Draft, State};

/// Whether the ticket is a plain to-do, in a project that has no workflow. One that started under
/// gates does not become a to-do when the workflow's file is taken away.
pub fn can_be_a_to_do(ticket: &Ticket) -> bool {
    let run = ticket.run.as_ref();
    ticket.is_open() && run.is_none_or(|run| run.gates.is_empty() && run.terms.checks.is_empty())
}

/// The events that close a to-do, from wherever. Only what was started can be completed.
pub fn decide_to_do(state: &State, ticket: &Ticket, reason: Option<String>) -> Result<Vec<Draft>> {
    require_no_open_children(state, &ticket.feature)?;

    let feature = Some(ticket.feature.as_str());
    let mut drafts = Vec::new();
    if ticket.run.is_none() {
        let start = FeatureStarted {
            baseline: Some(Baseline::default()),
            ..FeatureStarted::default()
        };
        drafts.push(Draft::new(feature, &start));
    }

    let completed = FeatureCompleted {
        reason,
        ..FeatureCompleted::default()
    };
    drafts.push(Draft::new(feature, &completed));
    Ok(drafts)
}

/// Refuses unless the ticket is in progress here, and all of its events can be read.
pub fn require_closable(
    state: &State,
    ticket: &Ticket,
    worktree: &str,
    health: LogHealth,
) -> Result<()> {
    if ticket.status == BacklogStatus::Pending {
        return Err(Error::refused(
            format!(
                "feature `{}` closes only through its gates, and has not been started",
                ticket.feature
            ),
            format!(
                "run `{}` and its stages, or give it up with `{}`",
                ticket.command("start"),
                ticket.command("abandon")
            ),
        ));
    }

    require_in_progress(ticket, worktree)?;
    require_no_open_children(state, &ticket.feature)?;
    gates::require_readable_events(state, ticket, health)
}

/// Refuses if a gate that the ticket started with is no longer one: taking a gate out of the
/// workflow does not open it. `flow` is `None` in a project that has no workflow.
pub fn require_gates_kept(ticket: &Ticket, flow: Option<&Flow>) -> Result<()> {
    let Some(run) = &ticket.run else {
        return Ok(());
    };

    for name in &run.gates {
        let is_kept = flow.is_some_and(|flow| flow.workflow.gates().any(|gate| gate.name == *name));
        if !is_kept {
            return Err(Error::refused(
                format!("the gate `{name}` has left the workflow since the feature started"),
                format!(
                    "put it back, or begin anew with `{}`",
                    ticket.restart_commands()
                ),
            ));
        }
    }

    require_checks_kept(ticket, flow)
}

/// The stages that must have passed: all up to the last gate, or with no gate, all before `close`.
pub fn required_stages(flow: Option<&Flow>) -> Vec<TicketStage<'_>> {
    let Some(flow) = flow else {
        return Vec::new();
    };

    let definitions = &flow.workflow.stages;
    match definitions.iter().rposition(|stage| stage.is_gate) {
        Some(last_gate) => flow.stages().take(last_gate + 1).collect(),
        None => flow
            .stages()
            .take_while(|stage| stage.name() != CLOSE_STAGE)
            .collect(),
    }
}

/// Closes the ticket if the [`required_stages`] hold and no stage is running. The files of the
/// result are the approved changes; [`complete_files`] adds the rest of what is to be committed.
pub fn decide_close(flow: Option<&Flow>, evidence: GateEvidence) -> Result<FeatureCompleted> {
    gates::require_passed(&required_stages(flow), &evidence)?;

    let mut approvals = IndexMap::new();
    for stage in flow.into_iter().flat_map(Flow::stages) {
        if stage.state() == StageState::Running {
            return Err(still_running(stage));
        }

        if stage.definition.is_gate
            && let Some(approval) = gates::approval_of(stage)
        {
            approvals.insert(stage.name().to_owned(), approval);
        }
    }

    Ok(FeatureCompleted {
        approvals,
        files: evidence.changes,
        reason: None,
    })
}

fn still_running(stage: TicketStage) -> Error {
    Error::refused(
        format!("the stage `{}` is running", stage.name()),
        format!(
            "run `{}` or `{}`",
            stage.command("finish"),
            stage.command("cancel")
        ),
    )
}

/// What was observed for the commit that closing makes.
pub struct CommitEvidence {
    /// What differs from the commit that is checked out, if that is not the baseline's.
    pub uncommitted: Changes,
    /// The stages' outputs that exist.
    pub artifacts: Changes,
}

/// Adds to the approved changes what else the closing commit must hold.
pub fn complete_files(files: &mut Changes, baseline: &Baseline, evidence: CommitEvidence) {
    // A file that was committed on the way and then put back is no change from the baseline, but
    // it does differ from what is committed. What was changed before the start stays out.
    for (path, content) in evidence.uncommitted {
        if !baseline.files.contains_key(&path) {
            files.insert(path, content);
        }
    }

    files.extend(evidence.artifacts);
}
