//! Observes what is needed to close a ticket.

use super::evidence::{load_baseline, log_health, observe_gates};
use crate::error::Result;
use crate::model::changes::Changes;
use crate::model::ticket::close::{self, CommitEvidence};
use crate::model::ticket::{FeatureCompleted, Flow, Ticket};
use crate::project::Project;
use crate::project::changes::content;
use crate::store::Snapshot;

/// The event that closes the ticket, in a worktree where `commit` is checked out.
pub fn decide_close(
    snapshot: &Snapshot,
    project: &Project,
    commit: Option<&str>,
    ticket: &Ticket,
) -> Result<FeatureCompleted> {
    let worktree = project.worktree_id();
    close::require_closable(&snapshot.state, ticket, &worktree, log_health(snapshot))?;

    let workflow = project.workflow()?;
    let flow = workflow.map(|workflow| Flow::new(ticket.clone(), workflow));
    let flow = flow.as_ref();
    close::require_gates_kept(ticket, flow)?;

    let baseline = load_baseline(snapshot, ticket)?;
    let required = close::required_stages(flow);
    let evidence = observe_gates(snapshot, project, ticket, &baseline, &required)?;
    let mut completed = close::decide_close(flow, evidence)?;

    let uncommitted = if commit == baseline.commit.as_deref() {
        Changes::new()
    } else {
        project.baseline(commit.map(str::to_owned))?.files
    };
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
