//! Observes what is needed to close a ticket.

use super::evidence::{load_baseline, log_health, observe_gates};
use crate::error::Result;
use crate::model::Draft;
use crate::model::changes::Changes;
use crate::model::dispatch::closing::{Standing, require_settled};
use crate::model::dispatch::{self, DispatchReturned, DispatchState, Record};
use crate::model::patterns::Patterns;
use crate::model::ticket::close::{self, CommitEvidence};
use crate::model::ticket::{FeatureCompleted, Flow, Ticket};
use crate::operation::Context;
use crate::project::Project;
use crate::project::changes::content;

/// The events that close the ticket. The last of them completes it.
pub fn decide_close(cx: &Context, ticket: &Ticket, reason: Option<&str>) -> Result<Vec<Draft>> {
    let reason = reason.map(str::to_owned);
    if !cx.project.has_workflow() && close::can_be_a_to_do(ticket) {
        require_dispatches_settled(cx, &ticket.feature, None)?;
        return close::decide_to_do(cx.state, ticket, reason);
    }

    let mut completed = decide_through_gates(cx, ticket)?;
    completed.reason = reason;
    Ok(vec![Draft::new(Some(&ticket.feature), &completed)])
}

/// Refuses to close a feature over its dispatches. `to_commit` is what closing is going to commit
/// from this worktree, if it commits.
pub fn require_dispatches_settled(
    cx: &Context,
    feature: &str,
    to_commit: Option<&Changes>,
) -> Result<()> {
    let mut dispatches = Vec::new();

    for record in dispatch::of_feature(cx.state, feature) {
        let not_merged = match to_commit {
            Some(changes) => files_not_merged(cx, &record, changes)?,
            None => Vec::new(),
        };
        dispatches.push(Standing { record, not_merged });
    }
    require_settled(feature, &dispatches)
}

/// What a dispatch changed in another worktree, and that has not come to this one. A merge may mix
/// it with other changes, so a file that has changed here since the return counts as merged.
fn files_not_merged(cx: &Context, record: &Record, changes: &Changes) -> Result<Vec<String>> {
    let is_cancelled = record.summary.state == DispatchState::Cancelled;
    let Some(hash) = record.returned else {
        return Ok(Vec::new());
    };
    if is_cancelled || record.worktree == cx.worktree {
        return Ok(Vec::new());
    }

    let project = cx.project;
    let (event, returned) = cx.snapshot.load::<DispatchReturned>(hash)?;
    let has_come = |path: &String| {
        let there = returned.outputs.iter().find(|file| file.path == *path);
        let is_the_same = there.is_some() && project.hash_path(path).as_ref() == there;
        let is_gone = changes.get(path) == Some(&None);

        is_the_same
            || is_gone
            || (changes.contains_key(path) && project.is_touched_since(path, event.header().time))
    };

    let missing = returned.changed.iter().filter(|path| !has_come(path));
    Ok(missing.cloned().collect())
}

fn decide_through_gates(cx: &Context, ticket: &Ticket) -> Result<FeatureCompleted> {
    let snapshot = cx.snapshot;
    let project = cx.project;
    let commit = cx.commit();
    close::require_closable(cx.state, ticket, &cx.worktree, log_health(snapshot))?;

    let workflow = project.workflow()?;
    let flow = workflow.map(|workflow| Flow::new(ticket.clone(), workflow));
    let flow = flow.as_ref();
    close::require_gates_kept(ticket, flow)?;

    let baseline = load_baseline(snapshot, project, ticket)?;
    let required = close::required_stages(flow);
    let evidence = observe_gates(snapshot, project, ticket, &baseline, &required)?;
    require_dispatches_settled(cx, &ticket.feature, Some(&evidence.changes))?;
    let mut completed = close::decide_close(flow, evidence)?;

    let mut uncommitted = if commit == baseline.commit.as_deref() {
        Changes::new()
    } else {
        project.baseline(commit.map(str::to_owned))?.files
    };
    let by_products = Patterns::new(ticket.by_products());
    uncommitted.retain(|path, _| !by_products.cover(path));

    let evidence = CommitEvidence {
        uncommitted,
        artifacts: observe_artifacts(project, flow),
    };
    close::complete_files(&mut completed.files, &baseline, evidence);

    Ok(completed)
}

fn observe_artifacts(project: &Project, flow: Option<&Flow>) -> Changes {
    let mut artifacts = Changes::new();
    let Some(flow) = flow else {
        return artifacts;
    };

    for path in flow.workflow.outputs_from(0) {
        if let Some(hash) = content(&project.root.join(path)) {
            artifacts.insert(path.clone(), Some(hash));
        }
    }
    artifacts
}
