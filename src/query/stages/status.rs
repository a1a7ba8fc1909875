//! How a ticket's stages stand, with approvals checked against the working tree.

use super::evidence::{load_baseline, observe_gates};
use super::tickets::{load_flow, require_workflow};
use crate::error::Result;
use crate::model::ticket::{self, BacklogStatus, Flow, StageSummary, Ticket, gates, runner};
use crate::operation::Caller;
use crate::project::Project;
use crate::store::{Snapshot, Store, Turn};

/// Which moment a snapshot shows.
#[derive(Clone, Copy)]
pub enum AsOf<'a> {
    /// The present, so the working tree and the running processes bear on it.
    Now {
        /// Whether a process is running a stage of the named feature.
        is_runner_alive: &'a dyn Fn(&str) -> bool,
    },
    /// An earlier point, of which only the events can tell.
    Past,
}

impl AsOf<'_> {
    /// Whether the files and processes that are here now are the ticket's.
    fn can_observe(self, project: &Project, ticket: &Ticket) -> bool {
        matches!(self, Self::Now { .. }) && ticket.is_in_progress_in(&project.worktree_id())
    }

    fn check_runner(self, ticket: &Ticket, stages: &mut [StageSummary]) {
        if let Self::Now { is_runner_alive } = self
            && runner::stage_with_runner(ticket).is_some()
            && !is_runner_alive(&ticket.feature)
        {
            runner::mark_interrupted(stages);
        }
    }
}

/// Tells a query which moment the caller is reading.
pub fn with_as_of<T>(caller: &Caller, store: &Store, query: impl FnOnce(AsOf) -> T) -> T {
    if caller.at.is_some() {
        return query(AsOf::Past);
    }

    let is_runner_alive = &|feature: &str| Turn::is_taken(store.layout(), feature);
    query(AsOf::Now { is_runner_alive })
}

/// Every stage, with stale approvals and dead runners shown as such. Neither can be seen for the
/// past or for another worktree, where the events alone count.
pub fn checked_stages(
    snapshot: &Snapshot,
    project: &Project,
    flow: &Flow,
    as_of: AsOf,
) -> Result<Vec<StageSummary>> {
    if !as_of.can_observe(project, &flow.ticket) {
        return Ok(flow.summaries());
    }

    let mut stages = check_approvals(snapshot, project, flow)?;
    as_of.check_runner(&flow.ticket, &mut stages);
    Ok(stages)
}

fn check_approvals(
    snapshot: &Snapshot,
    project: &Project,
    flow: &Flow,
) -> Result<Vec<StageSummary>> {
    let approved: Vec<_> = flow
        .stages()
        .filter(|stage| gates::approval_of(*stage).is_some())
        .collect();
    if approved.is_empty() {
        // Nothing can be stale, so there is no need to run git.
        return Ok(flow.summaries());
    }

    let baseline = load_baseline(snapshot, project, &flow.ticket)?;
    let evidence = observe_gates(snapshot, project, &flow.ticket, &baseline, &approved)?;
    Ok(gates::checked_summaries(flow, &evidence))
}

/// The stages of the named feature, else of the one in progress here, else of the bare workflow.
pub fn list_stages(
    snapshot: &Snapshot,
    project: &Project,
    feature: Option<&str>,
    as_of: AsOf,
) -> Result<Vec<StageSummary>> {
    if feature.is_none()
        && ticket::in_progress(&snapshot.state, Some(&project.worktree_id())).is_empty()
    {
        return Ok(Flow::without_ticket(require_workflow(project)?).summaries());
    }

    let flow = load_flow(snapshot, project, feature)?;
    checked_stages(snapshot, project, &flow, as_of)
}

/// The stages of a feature that is in progress, for a command that must answer whatever happens.
/// An approval that cannot be checked is stale, with the cause as its reason. Any other feature has
/// no stages.
pub fn stages_in_progress(
    snapshot: &Snapshot,
    project: &Project,
    feature: &str,
    as_of: AsOf,
) -> Vec<StageSummary> {
    let Some(ticket) = ticket::find(&snapshot.state, feature) else {
        return Vec::new();
    };
    if ticket.status != BacklogStatus::InProgress {
        return Vec::new();
    }

    let (mut stages, error) = match require_workflow(project) {
        Ok(workflow) => {
            let flow = Flow::new(ticket.clone(), workflow);
            match checked_stages(snapshot, project, &flow, as_of) {
                Ok(stages) => return stages,
                Err(error) => (flow.summaries(), error),
            }
        }
        Err(error) => (gates::recorded_gates(&ticket), error),
    };

    if as_of.can_observe(project, &ticket) {
        gates::mark_unchecked(&mut stages, &error);
        as_of.check_runner(&ticket, &mut stages);
    }
    stages
}
