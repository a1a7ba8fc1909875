//! The rules for adding a ticket to the backlog, rewording it and starting it in a worktree.

use super::{
    BacklogStatus, FeatureCreated, FeatureEdited, FeatureStarted, StageState, Ticket, find,
    folder_for, in_progress, require,
};
use crate::error::{Error, Result};
use crate::event::Event;
use crate::model::changes::Baseline;
use crate::model::messages::Messages;
use crate::model::workflow::Workflow;
use crate::model::{Draft, State};
use crate::text::{listed, shell_command};

pub fn decide_create(state: &State, id: &str, title: &str, description: &str) -> Result<Draft> {
    if let Some(known) = find(state, id) {
        return Err(Error::refused(
            format!("feature `{id}` is in the backlog already"),
            format!(
                "give another id, or run `{}`",
                shell_command("feature edit", &[&known.feature], " --title …")
            ),
        ));
    }

    let body = FeatureCreated {
        title: title.to_owned(),
        description: description.to_owned(),
        folder: folder_for(state, id),
        ..FeatureCreated::default()
    };
    Ok(Draft::new(Some(id), &body))
}

pub fn decide_edit(
    state: &State,
    id: &str,
    edit: &FeatureEdited,
    messages: &mut Messages,
) -> Result<Draft> {
    let ticket = require(state, id)?;

    let has_approval = ticket.run.as_ref().is_some_and(|run| {
        let mut attempts = run.stages.values();
        attempts.any(|attempt| attempt.state == StageState::Approved)
    });
    if has_approval && ticket.completed.is_none() {
        messages.warn(
            "its gates approved the earlier wording; start them again if the task has changed"
                .to_owned(),
        );
    }

    Ok(Draft::new(Some(id), edit))
}

/// What starting a ticket in a worktree comes to.
#[derive(Debug, PartialEq)]
pub enum StartKind {
    /// Work begins, from a baseline that the caller must observe: see [`decide_begin`].
    Begin,
    /// Work moves here from another worktree: see [`decide_move`].
    Move,
}

/// Whether the ticket may start in this worktree, and how. It need not be in the state yet.
pub fn check_start(state: &State, ticket: &Ticket, worktree: &str) -> Result<StartKind> {
    if let Some(busy) = in_progress(state, Some(worktree)).pop() {
        let hint = if busy.feature == ticket.feature {
            "see its stages with `handoff stage list`".to_owned()
        } else {
            format!(
                "finish it with `{}`, give it up with `{}`, or use another git worktree",
                busy.command("close"),
                busy.command("abandon")
            )
        };
        return Err(Error::refused(
            format!("feature `{}` is in progress in this worktree", busy.feature),
            hint,
        ));
    }

    match ticket.status {
        BacklogStatus::Pending => Ok(StartKind::Begin),
        BacklogStatus::InProgress => Ok(StartKind::Move),
        BacklogStatus::Done | BacklogStatus::Abandoned => Err(Error::refused(
            format!("feature `{}` is {}", ticket.feature, ticket.status.as_str()),
            format!("run `{}` first", ticket.command("reopen")),
        )),
    }
}

/// The baseline of a start that was given up, if it still serves. What that try changed is still
/// the feature's work, as long as it was in this worktree and nothing was committed since.
pub fn reusable_baseline(
    event: &Event,
    given_up: FeatureStarted,
    worktree: &str,
    commit: Option<&str>,
) -> Option<Baseline> {
    if event.header().worktree.as_deref() != Some(worktree) {
        return None;
    }

    given_up
        .baseline
        .filter(|baseline| baseline.commit.as_deref() == commit)
}

/// Begins work from `baseline`, and binds the ticket to the gates that the workflow has now.
pub fn decide_begin(
    ticket: &Ticket,
    baseline: Baseline,
    workflow: Option<&Workflow>,
    messages: &mut Messages,
) -> Draft {
    if baseline.commit.is_some() && !baseline.files.is_empty() {
        messages.note(format!(
            "closing will not commit what was changed before, unless it changes again: {}",
            listed(baseline.files.keys())
        ));
    }

    let gates = match workflow {
        Some(workflow) => workflow.gates().map(|gate| gate.name.clone()).collect(),
        None => Vec::new(),
    };
    let body = FeatureStarted {
        baseline: Some(baseline),
        gates,
    };
    Draft::new(Some(&ticket.feature), &body)
}

/// Moves the ticket to the worktree that records the event, with its baseline and stages.
pub fn decide_move(ticket: &Ticket, messages: &mut Messages) -> Draft {
    messages.note(format!(
        "feature `{}` was in progress in another worktree, and moves here with its stages",
        ticket.feature
    ));

    Draft::new(Some(&ticket.feature), &FeatureStarted::default())
}

/// The named ticket, else the one in progress in the worktree.
pub fn named_or_current(state: &State, feature: Option<&str>, worktree: &str) -> Result<Ticket> {
    if let Some(feature) = feature {
        return require(state, feature);
    }

    in_progress(state, Some(worktree)).pop().ok_or_else(|| {
        Error::usage(
            "no feature is named, and none is in progress here",
            "give --feature ID",
        )
    })
}

/// Refuses unless the ticket is in progress in this worktree.
pub fn require_in_progress(ticket: &Ticket, worktree: &str) -> Result<()> {
    if ticket.is_in_progress_in(worktree) {
        return Ok(());
    }

    let feature = &ticket.feature;
    let start = ticket.command("start");
    Err(match ticket.status {
        BacklogStatus::InProgress => Error::refused(
            format!("feature `{feature}` is in progress in another worktree"),
            format!("go there, or move it here with `{start}`"),
        ),
        BacklogStatus::Pending => Error::refused(
            format!("feature `{feature}` has not been started"),
            format!("run `{start}`"),
        ),
        BacklogStatus::Done | BacklogStatus::Abandoned => Error::refused(
            format!("feature `{feature}` is closed"),
            format!("run `{}`, then `{start}`", ticket.command("reopen")),
        ),
    })
}
