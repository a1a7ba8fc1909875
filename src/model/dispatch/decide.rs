//! Who may claim, amend, cancel, return and verify a dispatch, and in which of its states.

use super::record::names_differ;
use super::{
    DispatchAmended, DispatchCancelled, DispatchClaimed, DispatchState, DispatchVerified, Record,
    Terms,
};
use crate::error::{Error, Result};
use crate::event::Timestamp;
use crate::model::Draft;
use crate::model::changes::Baseline;
use crate::model::duties::Identity;
use crate::model::messages::Messages;
use crate::model::workflow::is_approval;

const HAS_ENDED: &str = "it has ended; make another with `handoff dispatch new`";

fn wrong_state(record: &Record, hint: impl Into<String>) -> Error {
    let summary = &record.summary;
    Error::refused(
        format!("dispatch {} is {}", summary.id, summary.state.as_str()),
        hint,
    )
}

/// Who wants to take a dispatch on. Whatever they do not say of themselves is `None`.
#[derive(Clone, Copy, Default)]
pub struct Claimant<'a> {
    pub worktree: &'a str,
    pub actor: Option<&'a str>,
    pub session: Option<&'a str>,
    /// The host's id for the subagent.
    pub agent_id: Option<&'a str>,
}

/// Refuses unless the dispatch is out, and no other agent holds it.
pub fn require_claimable(record: &Record, claimant: Claimant) -> Result<()> {
    let summary = &record.summary;
    if !summary.state.is_out() {
        return Err(wrong_state(
            record,
            "make another with `handoff dispatch new`",
        ));
    }

    let is_another = names_differ(record.session.as_deref(), claimant.session)
        || names_differ(record.agent_id.as_deref(), claimant.agent_id)
        || names_differ(summary.claimed_by.as_deref(), claimant.actor);

    // A claim from another worktree is taken for another agent's, unless a hook made the first
    // one: a hook binds a subagent by its id before the subagent moves to a worktree of its own.
    let is_held_elsewhere = summary.state == DispatchState::Claimed
        && record.worktree != claimant.worktree
        && record.agent_id.is_none();

    if is_another || is_held_elsewhere {
        let id = &summary.id;
        return Err(Error::refused(
            format!("dispatch {id} was claimed by another agent"),
            format!("if that agent is gone, run `handoff dispatch cancel {id}` and dispatch again"),
        ));
    }

    Ok(())
}

/// Whether the claim moves the dispatch to another worktree, which needs a baseline of its own.
pub fn needs_baseline(record: &Record, claimant: Claimant) -> bool {
    record.worktree != claimant.worktree
}

/// `baseline` is given if the claim [`needs_baseline`], and was taken at the time `since`.
pub fn decide_claim(
    record: &Record,
    claimant: Claimant,
    baseline: Option<Baseline>,
    since: Timestamp,
) -> Result<Draft> {
    require_claimable(record, claimant)?;

    let body = DispatchClaimed {
        dispatch: record.first.hash,
        agent_id: claimant.agent_id.map(str::to_owned),
        baseline,
        since,
    };
    Ok(Draft::new(Some(&record.summary.feature), &body))
}

/// Refuses a dispatch that can no longer be amended.
pub fn require_unsettled(record: &Record) -> Result<()> {
    if record.summary.state.is_unsettled() {
        Ok(())
    } else {
        Err(wrong_state(record, HAS_ENDED))
    }
}

pub fn decide_amend(record: &Record, terms: Terms) -> Result<Draft> {
    require_unsettled(record)?;

    let body = DispatchAmended {
        dispatch: record.first.hash,
        terms,
    };
    Ok(Draft::new(Some(&record.summary.feature), &body))
}

/// `worktree` is the caller's.
pub fn decide_cancel(record: &Record, worktree: &str, reason: Option<&str>) -> Result<Draft> {
    if !record.is_cancellable_from(worktree) {
        return Err(wrong_state(record, HAS_ENDED));
    }

    let body = DispatchCancelled {
        dispatch: record.first.hash,
        reason: reason.map(str::to_owned),
    };
    Ok(Draft::new(Some(&record.summary.feature), &body))
}

/// Refuses a dispatch whose work can no longer come back.
pub fn require_returnable(record: &Record) -> Result<()> {
    if record.summary.state.is_returnable() {
        Ok(())
    } else {
        Err(wrong_state(record, HAS_ENDED))
    }
}

/// Who gives a verdict on a dispatch.
#[derive(Default)]
pub struct Verifier {
    pub identity: Identity,
    /// Whether the workflow forbids approving one's own work.
    pub must_be_another: bool,
}

pub fn decide_verify(
    record: &Record,
    verdict: &str,
    notes: Option<&str>,
    verifier: &Verifier,
    messages: &mut Messages,
) -> Result<Draft> {
    let state = record.summary.state;
    let return_command = format!("`handoff dispatch return {} --files …`", record.summary.id);

    if state == DispatchState::Cancelled {
        return Err(wrong_state(record, "there is nothing to verify"));
    }
    if state.is_out() {
        return Err(wrong_state(
            record,
            format!("its work must come back first, with {return_command}"),
        ));
    }
    if state == DispatchState::Violated && is_approval(verdict) {
        return Err(wrong_state(
            record,
            format!("undo what it must not have changed, or amend it, then run {return_command}"),
        ));
    }

    let mut own_work = false;
    if is_approval(verdict) {
        let Verifier {
            identity,
            must_be_another,
        } = verifier;
        own_work = identity.check_apart_from(&[record.worker()], *must_be_another, messages)?;
    }

    let body = DispatchVerified {
        own_work,
        dispatch: record.first.hash,
        verdict: verdict.to_owned(),
        notes: notes.map(str::to_owned),
    };
    Ok(Draft::new(Some(&record.summary.feature), &body))
}
