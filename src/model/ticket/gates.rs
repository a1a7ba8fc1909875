//! What an approval is bound to, when it goes stale, and whether the work may go past a stage.

use std::collections::{BTreeSet, HashMap};

use super::flow::{Flow, TicketStage, steps_to_pass};
use super::{StageFinished, StageState, StageSummary, Ticket};
use crate::error::{Error, Result};
use crate::event::Hash;
use crate::model::changes::{self, Changes};
use crate::model::handoff::FileHash;
use crate::model::names::UNKNOWN;
use crate::model::patterns::Patterns;
use crate::model::{State, correction};
use crate::text::listed;

/// What was observed in order to judge a ticket's approvals.
#[derive(Default)]
pub struct GateEvidence {
    /// What has changed since the ticket started.
    pub changes: Changes,
    /// Each approval that is to be judged, by its event.
    pub approvals: HashMap<Hash, ApprovalEvidence>,
}

pub struct ApprovalEvidence {
    pub recorded: StageFinished,
    /// Those of its [`approved_files`] that are no longer as recorded.
    pub altered: Vec<String>,
}

/// Whether reading the log met damage.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum LogHealth {
    Intact,
    Damaged,
}

/// The event with which the stage approved, if that is its last word.
pub fn approval_of(stage: TicketStage) -> Option<Hash> {
    stage.ticket().approval(stage.name())
}

/// What this stage and those after it are to write.
pub fn outputs_to_come(stage: TicketStage<'_>) -> Patterns<'_> {
    Patterns::new(stage.flow.workflow.outputs_from(stage.position))
}

/// The changes that the stage's approval is bound to. Its own outputs and those of later stages are
/// left out, or going on with the workflow would make it stale.
pub(super) fn covered_changes(stage: TicketStage, changes: &Changes) -> Changes {
    let to_come = outputs_to_come(stage);
    changes
        .iter()
        .filter(|(path, _)| !to_come.cover(path))
        .map(|(path, content)| (path.clone(), *content))
        .collect()
}

/// The inputs that a gate judges, which are those that neither it nor a later stage writes.
pub(super) fn judged_inputs<'a>(stage: TicketStage, inputs: &'a [FileHash]) -> Vec<&'a FileHash> {
    let to_come = outputs_to_come(stage);
    inputs
        .iter()
        .filter(|input| !to_come.cover(&input.path))
        .collect()
}

/// The files that must stay as they are for the approval to hold, even if git ignores them.
pub fn approved_files<'a>(stage: TicketStage, approval: &'a StageFinished) -> Vec<&'a FileHash> {
    let mut files = judged_inputs(stage, &approval.inputs);
    files.extend(&approval.outputs);
    files
}

/// Why the stage's approval no longer holds. `None` if it holds, or if the stage has given none.
fn stale_reason(stage: TicketStage, evidence: &GateEvidence) -> Option<String> {
    let event = approval_of(stage)?;
    let Some(approval) = evidence.approvals.get(&event) else {
        return Some("its approval was not checked".to_owned());
    };

    let covered = covered_changes(stage, &evidence.changes);
    if approval.altered.is_empty() && changes::digest(&covered) == approval.recorded.digest {
        return None;
    }

    let mut changed: BTreeSet<_> = approval.altered.iter().cloned().collect();
    changed.extend(changes::differing(&approval.recorded.changes, &covered));
    Some(format!("{} changed since it approved", listed(&changed)))
}

/// The stage as it is now: what the events say, unless its approval has gone stale.
fn checked_summary(stage: TicketStage, evidence: &GateEvidence) -> StageSummary {
    let mut summary = stage.summary();
    if let Some(reason) = stale_reason(stage, evidence) {
        summary.state = StageState::Stale;
        summary.reason = Some(reason);
    }
    summary
}

/// Every stage, with its approval checked against the evidence.
pub fn checked_summaries(flow: &Flow, evidence: &GateEvidence) -> Vec<StageSummary> {
    flow.stages()
        .map(|stage| checked_summary(stage, evidence))
        .collect()
}

/// Shows every approval as stale, because `error` kept it from being checked: a check that cannot
/// be made has not passed.
pub fn mark_unchecked(stages: &mut [StageSummary], error: &Error) {
    for stage in stages {
        if stage.state == StageState::Approved {
            stage.state = StageState::Stale;
            stage.reason = Some(format!("its approval cannot be checked: {}", error.cause()));
        }
    }
}

/// The gates that the ticket started with, as its events tell them. It is all that is known of
/// its stages when the workflow cannot be read.
pub fn recorded_gates(ticket: &Ticket) -> Vec<StageSummary> {
    let Some(run) = &ticket.run else {
        return Vec::new();
    };

    let summary = |gate: &String| {
        let attempt = ticket
            .attempt(gate)
            .filter(|attempt| attempt.started.is_some());
        StageSummary {
            stage: gate.clone(),
            owner: attempt.map_or(UNKNOWN, |attempt| &attempt.role).to_owned(),
            gate: true,
            state: ticket.state_of(gate),
            reason: attempt.and_then(|attempt| attempt.reason.clone()),
            inputs: Vec::new(),
            outputs: Vec::new(),
            hash: attempt.map(|attempt| attempt.event),
        }
    };
    run.gates.iter().map(summary).collect()
}

/// Refuses unless all these stages are done, and their approvals hold.
pub fn require_passed(stages: &[TicketStage], evidence: &GateEvidence) -> Result<()> {
    for (index, stage) in stages.iter().enumerate() {
        let summary = checked_summary(*stage, evidence);
        if !summary.state.is_passed() {
            return Err(not_passed(&summary, &stages[index..]));
        }
    }
    Ok(())
}

/// `remaining` is the stage that holds the work up, and those that must be done again after it.
fn not_passed(summary: &StageSummary, remaining: &[TicketStage]) -> Error {
    let kind = if summary.gate { "gate" } else { "stage" };
    let mut cause = format!(
        "the {kind} `{}` is {}",
        summary.stage,
        summary.state.as_str()
    );
    if let Some(reason) = &summary.reason {
        cause = format!("{cause}: {reason}");
    }

    let mut hint = steps_to_pass(remaining);
    if summary.state == StageState::Stale {
        hint = format!(
            "if a tool left that behind, remove it and have git ignore it; otherwise {hint}"
        );
    }

    Error::refused(cause, hint)
}

/// Refuses if the ledger may hold a rejection of the ticket that cannot be read.
pub fn require_readable_events(state: &State, ticket: &Ticket, health: LogHealth) -> Result<()> {
    if let Some(hash) = correction::unread(state, &ticket.feature) {
        return Err(Error::refused(
            format!(
                "event {} cannot be read here, and may bear on the gates",
                hash.short()
            ),
            "upgrade handoff, or run `handoff sync` if its text has yet to arrive",
        ));
    }

    if health == LogHealth::Damaged {
        return Err(Error::damaged(
            "the gates stay shut while the ledger is damaged",
        ));
    }

    Ok(())
}
