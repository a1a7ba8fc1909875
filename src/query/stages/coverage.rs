//! Which of a branch's changes no closed feature's gates have approved.

use std::cmp::Reverse;

use super::evidence::changes_since;
use crate::error::Result;
use crate::model::changes::Baseline;
use crate::model::patterns::Patterns;
use crate::model::ticket::{self, FeatureCompleted};
use crate::model::workflow::Workflow;
use crate::project::Project;
use crate::store::Snapshot;

/// The files that differ from `commit`, and that no feature was closed with as they are now.
pub fn uncovered_since(
    snapshot: &Snapshot,
    project: &Project,
    workflow: &Workflow,
    commit: &str,
) -> Result<Vec<String>> {
    let baseline = Baseline {
        commit: Some(commit.to_owned()),
        ..Baseline::default()
    };
    let mut changes = changes_since(snapshot, project, &baseline)?;

    // A by-product that someone has committed ships like any other file.
    let tracked = project.tracked()?.unwrap_or_default();
    let by_products = Patterns::new(&workflow.by_products);
    changes.retain(|path, now| now.is_none() || tracked.contains(path) || !by_products.cover(path));

    let tickets = ticket::all(&snapshot.state).into_iter();
    let mut closes: Vec<_> = tickets.filter_map(|ticket| ticket.completed).collect();
    closes.sort_by_key(|(_, time)| Reverse(*time));

    let has_gates = workflow.gates().next().is_some();
    for (event, _) in closes {
        if changes.is_empty() {
            break;
        }
        let (_, completed) = snapshot.load::<FeatureCompleted>(event)?;
        if !has_gates || !completed.approvals.is_empty() {
            changes.retain(|path, now| completed.files.get(path) != Some(now));
        }
    }

    Ok(changes.into_keys().collect())
}
