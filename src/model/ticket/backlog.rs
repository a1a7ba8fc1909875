//! The rules for adding a ticket to the backlog, editing it, claiming it and giving it back.

use super::terms::GateTerms;
use super::{
    BacklogStatus, FeatureCreated, FeatureEdited, FeatureStarted, Parking, StageState, Ticket,
    find, folder_for, graph, in_progress, leftovers, require,
};
use crate::error::{Error, Result};
use crate::event::Event;
use crate::model::changes::Baseline;
use crate::model::lifecycle::FeatureReopened;
use crate::model::messages::Messages;
use crate::model::patterns::Patterns;
use crate::model::workflow::Workflow;
use crate::model::{Draft, State};
use crate::text::{listed, shell_command, shell_flag};

/// Gives the new ticket its folder.
pub fn decide_create(state: &State, id: &str, mut new: FeatureCreated) -> Result<Draft> {
    if let Some(known) = find(state, id) {
        return Err(Error::refused(
            format!("feature `{id}` is in the backlog already"),
            format!(
                "give another id, or run `{}`",
                shell_command("feature edit", &[&known.feature], " --title …")
            ),
        ));
    }

    let planned = Ticket {
        feature: id.to_owned(),
        links: new.links(),
        ..Ticket::default()
    };
    graph::require_no_cycle(state, &planned)?;
    for other in new.after.iter().chain(&new.parent) {
        require(state, other)?;
    }

    new.folder = folder_for(state, id);
    Ok(Draft::new(Some(id), &new))
}

pub fn decide_edit(
    state: &State,
    id: &str,
    edit: &FeatureEdited,
    messages: &mut Messages,
) -> Result<Draft> {
    let ticket = require(state, id)?;
    if edit.relinks() {
        check_new_links(state, &ticket, edit, messages)?;
    }

    let has_approval = ticket.run.as_ref().is_some_and(|run| {
        let mut attempts = run.stages.values();
        attempts.any(|attempt| attempt.state == StageState::Approved)
    });
    if edit.rewords() && has_approval && ticket.completed.is_none() {
        messages.warn(
            "its gates approved the earlier wording; start them again if the task has changed"
                .to_owned(),
        );
    }

    Ok(Draft::new(Some(id), edit))
}

fn check_new_links(
    state: &State,
    ticket: &Ticket,
    edit: &FeatureEdited,
    messages: &mut Messages,
) -> Result<()> {
    let mut edited = ticket.clone();
    edit.relink(&mut edited);

    let named = edit.after.iter().flatten().chain(&edit.parent);
    for other in named.filter(|name| !name.is_empty()) {
        require(state, other)?;
    }

    // Taking links away is how a cycle gets broken, even if another remains.
    let before = &ticket.links;
    let now = &edited.links;
    let adds_a_link = now.after.iter().any(|other| !before.after.contains(other))
        || (now.parent.is_some() && now.parent != before.parent);
    if adds_a_link {
        graph::require_no_cycle(state, &edited)?;
    }

    let mut dropped = before.after.clone();
    dropped.retain(|other| !now.after.contains(other));
    if !dropped.is_empty() {
        messages.note(format!("it no longer waits for {}", listed(dropped)));
    }
    Ok(())
}

/// Gives a ticket that is in progress back to the backlog.
pub fn decide_park(ticket: &Ticket, reason: Option<&str>, parking: &Parking) -> Result<Draft> {
    if ticket.status != BacklogStatus::InProgress {
        return Err(Error::refused(
            format!(
                "feature `{}` is {}, not in progress",
                ticket.feature,
                ticket.status.as_str()
            ),
            "see `handoff status` for those that are",
        ));
    }

    let body = FeatureReopened {
        reason: reason.map(str::to_owned),
        parked: Some(parking.clone()),
    };
    Ok(Draft::new(Some(&ticket.feature), &body))
}

/// What starting a ticket in a worktree comes to.
#[derive(Debug, PartialEq)]
pub enum StartKind {
    /// Work begins, from a baseline that the caller must observe: see [`decide_begin`].
    Begin,
    /// Work moves here from another worktree, or from a session that has died: see
    /// [`decide_move`].
    Move,
}

/// How the claim on a ticket in progress stands, for whoever asks.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Claim {
    /// Another session holds it, and is alive.
    Alive,
    /// The session that held it has ended.
    Lapsed,
    /// It is the asker's own, a person's or another machine's.
    Unwatched,
}

/// Where a ticket is to start.
#[derive(Clone, Copy)]
pub struct StartPlace<'a> {
    pub worktree: &'a str,
    /// Gates judge all that changes in a worktree, so with a workflow it takes one ticket at a time.
    pub has_workflow: bool,
}

/// Whether the ticket may start there, and how. It need not be in the state yet.
pub fn check_start(
    state: &State,
    ticket: &Ticket,
    place: StartPlace,
    claim: Claim,
) -> Result<StartKind> {
    if place.has_workflow {
        require_no_other(state, ticket, place.worktree)?;
    }

    match ticket.status {
        BacklogStatus::Pending => {
            graph::require_prerequisites(state, &ticket.feature)?;
            Ok(StartKind::Begin)
        }
        BacklogStatus::InProgress => {
            require_free_to_take(ticket, place.worktree, claim)?;
            Ok(StartKind::Move)
        }
        BacklogStatus::Done | BacklogStatus::Abandoned => Err(Error::refused(
            format!("feature `{}` is {}", ticket.feature, ticket.status.as_str()),
            format!("run `{}` first", ticket.command("reopen")),
        )),
    }
}

fn require_no_other(state: &State, ticket: &Ticket, worktree: &str) -> Result<()> {
    let here = in_progress(state, Some(worktree));
    let Some(busy) = here.iter().rfind(|it| it.feature != ticket.feature) else {
        return Ok(());
    };

    Err(Error::refused(
        format!("feature `{}` is in progress in this worktree", busy.feature),
        format!(
            "finish it with `{}`, give it back with `{}`, give it up with `{}`, or use another \
             git worktree",
            busy.command("close"),
            busy.command("park"),
            busy.command("abandon")
        ),
    ))
}

/// Refuses a ticket that a living session holds.
pub fn require_not_held(ticket: &Ticket, claim: Claim) -> Result<()> {
    match ticket.holding_session() {
        Some(session) if claim == Claim::Alive => Err(Error::refused(
            format!(
                "feature `{}` is held by session {session}, which is still running",
                ticket.feature
            ),
            format!(
                "see `handoff ready` for other work, or take it away with `{}`",
                ticket.command("park")
            ),
        )),
        _ => Ok(()),
    }
}

fn require_free_to_take(ticket: &Ticket, worktree: &str, claim: Claim) -> Result<()> {
    require_not_held(ticket, claim)?;

    if ticket.belongs_to(worktree) && claim != Claim::Lapsed {
        return Err(Error::refused(
            format!(
                "feature `{}` is in progress in this worktree",
                ticket.feature
            ),
            format!(
                "see it with `handoff resume {}`",
                shell_flag("--feature", &ticket.feature)
            ),
        ));
    }
    Ok(())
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
    state: &State,
    ticket: &Ticket,
    worktree: &str,
    baseline: Baseline,
    workflow: Option<&Workflow>,
    messages: &mut Messages,
) -> Result<Draft> {
    let mut body = FeatureStarted::default();

    if let Some(workflow) = workflow {
        leftovers::require_clear(state, worktree, &ticket.feature, &baseline)?;

        let workflow = workflow.clone().for_ticket(&ticket.folder);
        body.gates = workflow.gates().map(|gate| gate.name.clone()).collect();
        body.terms = GateTerms::of(&workflow);
        body.sets_aside = baseline.commit.is_some();
        body.asked_for.clone_from(&ticket.asked_for);

        let by_products = Patterns::new(&workflow.by_products);
        let mut dirty: Vec<_> = baseline.files.keys().collect();
        dirty.retain(|path| !by_products.cover(path));
        if baseline.commit.is_some() && !dirty.is_empty() {
            messages.note(format!(
                "closing will not commit what was changed before, unless it changes again: {}",
                listed(dirty)
            ));
        }
    }

    body.baseline = Some(baseline.for_an_event());
    Ok(Draft::new(Some(&ticket.feature), &body))
}

/// Gives the ticket to the session and the worktree that record the event, with its baseline and
/// stages.
pub fn decide_move(ticket: &Ticket, worktree: &str, messages: &mut Messages) -> Draft {
    if !ticket.belongs_to(worktree) {
        messages.note(format!(
            "feature `{}` was in progress in another worktree, and moves here with its stages",
            ticket.feature
        ));
    }

    Draft::new(Some(&ticket.feature), &FeatureStarted::default())
}

/// The named ticket, else the one in progress in the worktree.
pub fn named_or_current(state: &State, feature: Option<&str>, worktree: &str) -> Result<Ticket> {
    if let Some(feature) = feature {
        return require(state, feature);
    }

    let here = in_progress(state, Some(worktree));
    let how_many = match <[Ticket; 1]>::try_from(here) {
        Ok([only]) => return Ok(only),
        Err(none) if none.is_empty() => "none is",
        Err(_) => "several are",
    };
    Err(Error::usage(
        format!("no feature is named, and {how_many} in progress here"),
        "give --feature ID",
    ))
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
