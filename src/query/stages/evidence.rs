//! Observes the working tree for the rules of gates.

use std::collections::HashMap;

use crate::error::Result;
use crate::event::Hash;
use crate::model::changes::{Baseline, Changes};
use crate::model::handoff::FileHash;
use crate::model::patterns::Patterns;
use crate::model::ticket::gates::{self, ApprovalEvidence, GateEvidence, LogHealth};
use crate::model::ticket::{FeatureStarted, Leftover, StageFinished, Ticket, TicketStage};
use crate::model::views::{self, Wanted};
use crate::project::Project;
use crate::store::Snapshot;

/// What has changed since the baseline, apart from views. It runs git.
pub fn changes_since(
    snapshot: &Snapshot,
    project: &Project,
    baseline: &Baseline,
) -> Result<Changes> {
    let mut changes = project.changes_since(baseline)?;

    for path in named_views(snapshot) {
        changes.remove(&path);
    }
    Ok(changes)
}

/// What has changed since the ticket's baseline, apart from views and by-products.
fn work_since(
    snapshot: &Snapshot,
    project: &Project,
    ticket: &Ticket,
    baseline: &Baseline,
) -> Result<Changes> {
    let by_products = Patterns::new(ticket.by_products());

    let mut changes = changes_since(snapshot, project, baseline)?;
    changes.retain(|path, _| !by_products.cover(path));
    Ok(changes)
}

/// The work of a ticket that is in progress in this worktree. It runs git.
pub fn changes_of(snapshot: &Snapshot, project: &Project, ticket: &Ticket) -> Result<Changes> {
    let baseline = load_baseline(snapshot, project, ticket)?;
    work_since(snapshot, project, ticket, &baseline)
}

/// The paths of the views that a write has named. The project leaves out the configured views by
/// itself, but only the ledger knows of these.
pub fn named_views(snapshot: &Snapshot) -> Vec<String> {
    let kinds = [Wanted::Markdown, Wanted::Jsonl].into_iter();
    kinds
        .flat_map(|kind| views::named_paths(&snapshot.state, kind))
        .collect()
}

/// How the worktree stood when the ticket started.
pub(super) fn load_baseline(
    snapshot: &Snapshot,
    project: &Project,
    ticket: &Ticket,
) -> Result<Baseline> {
    let started = ticket.run.as_ref().map(|run| run.started);
    let (_, start) = snapshot.load::<FeatureStarted>(started.unwrap_or_default())?;
    project.with_list_loaded(start.baseline.unwrap_or_default())
}

/// What has changed since the ticket's baseline, and how the approvals among `stages` stand.
/// It runs git.
pub(super) fn observe_gates(
    snapshot: &Snapshot,
    project: &Project,
    ticket: &Ticket,
    baseline: &Baseline,
    stages: &[TicketStage],
) -> Result<GateEvidence> {
    let changes = work_since(snapshot, project, ticket, baseline).map_err(|error| {
        let hint = format!(
            "{}; if the commit that it started from is gone, fetch it, or begin anew with `{}`",
            error.hint(),
            ticket.restart_commands()
        );
        error.with_hint(hint)
    })?;

    let mut approvals = HashMap::new();
    for &stage in stages {
        let Some(event) = gates::approval_of(stage) else {
            continue;
        };

        let (_, recorded) = snapshot.load::<StageFinished>(event)?;
        let altered = altered_files(project, &gates::approved_files(stage, &recorded));
        approvals.insert(event, ApprovalEvidence { recorded, altered });
    }

    Ok(GateEvidence { changes, approvals })
}

/// The paths of those files whose content is no longer as recorded.
pub(super) fn altered_files(project: &Project, recorded: &[&FileHash]) -> Vec<String> {
    let views = project.view_places();

    let mut altered = Vec::new();
    for &file in recorded {
        // The changes account for what is in a folder or a glob, and views change with any event.
        let is_single_file = file.bytes.is_some();
        if !is_single_file || project.is_ours(&file.path, &views) {
            continue;
        }

        if project.hash_evidence(&file.path).as_ref() != Some(file) {
            altered.push(file.path.clone());
        }
    }
    altered
}

/// A mark that changes whenever the output is written, even with the same content. A folder or a
/// glob has none.
pub(super) fn output_version(project: &Project, output: &FileHash) -> Option<Leftover> {
    let is_single_file = output.bytes.is_some();
    if !is_single_file {
        return None;
    }

    let metadata = project.root.join(&output.path).metadata();
    let modified = metadata.and_then(|metadata| metadata.modified()).ok();
    Some(Leftover {
        path: output.path.clone(),
        version: Hash::of(format!("{} {modified:?}", output.hash)),
    })
}

pub(super) fn log_health(snapshot: &Snapshot) -> LogHealth {
    if snapshot.saw_damage() {
        LogHealth::Damaged
    } else {
        LogHealth::Intact
    }
}
