//! Finds the ticket that a command is about, and decides on starting it.

use crate::error::{Error, Result};
use crate::model::Draft;
use crate::model::changes::Baseline;
use crate::model::messages::Messages;
use crate::model::ticket::backlog::{self, StartKind};
use crate::model::ticket::{self, FeatureStarted, Flow, StageGuard, Ticket};
use crate::model::workflow::{self, Workflow};
use crate::project::Project;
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

/// Starts the ticket in this worktree, where `commit` is checked out. The ticket need not be in the
/// snapshot yet.
pub fn decide_start(
    snapshot: &Snapshot,
    project: &Project,
    commit: Option<&str>,
    ticket: &Ticket,
    messages: &mut Messages,
) -> Result<Draft> {
    match backlog::check_start(&snapshot.state, ticket, &project.worktree_id())? {
        StartKind::Move => Ok(backlog::decide_move(ticket, messages)),
        StartKind::Begin => {
            let baseline = starting_baseline(snapshot, project, commit, ticket)?;
            let workflow = project.workflow()?;
            let draft = backlog::decide_begin(ticket, baseline, workflow.as_ref(), messages);
            Ok(draft)
        }
    }
}

fn starting_baseline(
    snapshot: &Snapshot,
    project: &Project,
    commit: Option<&str>,
    ticket: &Ticket,
) -> Result<Baseline> {
    if let Some(hash) = ticket.given_up {
        let (event, given_up) = snapshot.load::<FeatureStarted>(hash)?;
        let worktree = project.worktree_id();
        if let Some(baseline) = backlog::reusable_baseline(&event, given_up, &worktree, commit) {
            return Ok(baseline);
        }
    }

    project.baseline(commit.map(str::to_owned))
}
