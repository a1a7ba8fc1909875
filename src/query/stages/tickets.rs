//! Finds the ticket that a command is about, and decides on starting it.

use crate::error::{Error, Result};
use crate::model::Draft;
use crate::model::changes::Baseline;
use crate::model::messages::Messages;
use crate::model::ticket::backlog::{self, StartKind, StartPlace};
use crate::model::ticket::{self, FeatureStarted, Flow, LeftoversSaved, StageGuard, Ticket};
use crate::model::workflow::{self, Workflow};
use crate::operation::Context;
use crate::project::Project;
use crate::query::ready::claim_on;
use crate::store::Snapshot;
use crate::text::shell_flag;

pub fn require_workflow(project: &Project) -> Result<Workflow> {
    project.workflow()?.ok_or_else(|| {
        Error::not_found(
            format!("there is no {}", workflow::FILE),
            "run `handoff workflow init`",
        )
    })
}

/// The named ticket, else the one in progress in this worktree.
pub fn find_ticket(
    snapshot: &Snapshot,
    project: &Project,
    feature: Option<&str>,
) -> Result<Ticket> {
    backlog::named_or_current(&snapshot.state, feature, &project.worktree_id())
}

/// The ticket that [`find_ticket`] gives, with the project's workflow.
pub fn load_flow(snapshot: &Snapshot, project: &Project, feature: Option<&str>) -> Result<Flow> {
    let workflow = require_workflow(project)?;
    let ticket = find_ticket(snapshot, project, feature)?;
    Ok(Flow::new(ticket, workflow))
}

/// The guard of the running stage of the ticket that [`find_ticket`] gives.
pub fn running_guard(
    snapshot: &Snapshot,
    project: &Project,
    feature: Option<&str>,
) -> Result<StageGuard> {
    let feature = find_ticket(snapshot, project, feature)?.feature;

    ticket::guard(&snapshot.state, &feature).ok_or_else(|| {
        Error::not_found(
            format!("no stage of `{feature}` is running"),
            format!(
                "see `handoff stage list {}`",
                shell_flag("--feature", &feature)
            ),
        )
    })
}

/// Starts the ticket in this worktree. It need not be in the snapshot yet.
pub fn decide_start(cx: &Context, ticket: &Ticket, messages: &mut Messages) -> Result<Draft> {
    let worktree = &cx.worktree;
    let place = StartPlace {
        worktree,
        has_workflow: cx.project.has_workflow(),
    };

    match backlog::check_start(cx.state, ticket, place, claim_on(cx, ticket))? {
        StartKind::Move => Ok(backlog::decide_move(ticket, worktree, messages)),
        StartKind::Begin => {
            let baseline = cx.project.with_list_stored(starting_baseline(cx, ticket)?);
            let workflow = cx.project.workflow()?;
            let workflow = workflow.as_ref();

            // A file that has yet to appear can be asked for again.
            let mut ticket = ticket.clone();
            let exists = |path: &str| cx.project.readable(path).is_some();
            ticket.asked_for.retain(|asked| exists(&asked.path));
            backlog::decide_begin(cx.state, &ticket, worktree, baseline, workflow, messages)
        }
    }
}

/// What an earlier try has left in the worktree is still the feature's work.
fn starting_baseline(cx: &Context, ticket: &Ticket) -> Result<Baseline> {
    let commit = cx.commit();

    if let Some(hash) = ticket.leftovers {
        let (_, leftovers) = cx.snapshot.load::<LeftoversSaved>(hash)?;
        return baseline_after_leftovers(cx, &leftovers);
    }

    if let Some(hash) = ticket.given_up {
        let (event, given_up) = cx.snapshot.load::<FeatureStarted>(hash)?;
        // If its list is lost, the feature must still be able to start afresh.
        if let Some(baseline) = backlog::reusable_baseline(&event, given_up, &cx.worktree, commit)
            && let Ok(baseline) = cx.project.with_list_loaded(baseline)
        {
            return Ok(baseline);
        }
    }

    cx.project.baseline(commit.map(str::to_owned))
}

/// The baseline of a ticket whose earlier try has left work behind.
fn baseline_after_leftovers(cx: &Context, leftovers: &LeftoversSaved) -> Result<Baseline> {
    let mut first_commit = None;

    // Its commits are still its work, so the gates must see them.
    if !cx.project.unpushed_copies_of(&leftovers.commits).is_empty() {
        let (_, first_try) = cx.snapshot.load::<FeatureStarted>(leftovers.started)?;
        let first_baseline = first_try.baseline.unwrap_or_default();
        first_commit.clone_from(&first_baseline.commit);

        // If its list is lost, what is uncommitted now stands in for it.
        if let Ok(baseline) = cx.project.with_list_loaded(first_baseline) {
            return Ok(baseline);
        }
    }

    let mut baseline = cx.project.baseline(cx.commit().map(str::to_owned))?;
    leftovers.take_out_of(&mut baseline);
    baseline.commit = first_commit.or(baseline.commit);
    Ok(baseline)
}
