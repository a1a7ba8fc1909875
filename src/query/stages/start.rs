//! Observes what is needed to start a stage, or to call one off.

use super::evidence::{load_baseline, observe_gates, output_version};
use crate::error::Result;
use crate::model::Draft;
use crate::model::ticket::backlog::require_in_progress;
use crate::model::ticket::footprint::open_gate_try;
use crate::model::ticket::start::{self, Clearance, InputEvidence, Worker};
use crate::model::ticket::{HeldBack, StageBlocked, StageStarted, TicketStage, stop};
use crate::project::Project;
use crate::project::special_files::refuse_special_file;
use crate::store::Snapshot;

/// The first step of a start. The caller then renders the views, which are among the inputs, and
/// goes on with [`decide_stage_start`].
pub fn clear_to_start(
    snapshot: &Snapshot,
    project: &Project,
    stage: TicketStage,
) -> Result<Clearance> {
    let ticket = stage.ticket();
    let worktree = project.worktree_id();
    // Checked first, because only a ticket in progress has a baseline to compare with.
    require_in_progress(ticket, &worktree)?;
    // Git fails on a tracked file that has become a FIFO, and says less about it.
    refuse_special_inputs(project, stage)?;

    let baseline = load_baseline(snapshot, project, ticket)?;
    let evidence = observe_gates(snapshot, project, ticket, &baseline, &stage.earlier())?;

    let mut open_try = None;
    if let Some(started) = open_gate_try(stage) {
        let (_, start) = snapshot.load::<StageStarted>(started)?;
        open_try = Some(start);
    }

    let state = &snapshot.state;
    start::clear_to_start(state, stage, &worktree, evidence, open_try.as_ref())
}

/// Refuses an input or a rule file on which the stage's agent could block for ever.
pub fn refuse_special_inputs(project: &Project, stage: TicketStage) -> Result<()> {
    for path in stage.inputs() {
        refuse_special_file(&project.root, "input", &path)?;
    }
    for path in &stage.flow.workflow.rules {
        refuse_special_file(&project.root, "rule file", path)?;
    }
    Ok(())
}

pub fn decide_stage_start(
    snapshot: &Snapshot,
    project: &Project,
    stage: TicketStage,
    worker: Worker,
    held_back: HeldBack,
    clearance: &Clearance,
) -> Result<Draft> {
    let evidence = observe_inputs(project, stage, worker);
    start::decide_start(
        &snapshot.state,
        stage,
        worker,
        held_back,
        clearance.clone(),
        evidence,
    )
}

fn observe_inputs(project: &Project, stage: TicketStage, worker: Worker) -> InputEvidence {
    let mut evidence = InputEvidence::default();

    for path in stage.inputs() {
        match project.hash_evidence(&path) {
            Some(input) => evidence.inputs.push(input),
            None => evidence.missing.push(path),
        }
    }

    for path in stage.flow.workflow.required_rules() {
        if project.readable(path).is_none() {
            evidence.missing.push(path.clone());
        }
    }

    if start::must_rewrite_outputs(stage, worker) {
        let outputs = stage.definition.outputs.iter();
        evidence.outputs = outputs
            .filter_map(|path| project.hash_evidence(path))
            .filter_map(|output| output_version(project, &output))
            .collect();
    }

    evidence
}

pub fn decide_stage_cancel(
    snapshot: &Snapshot,
    stage: TicketStage,
    reason: Option<&str>,
) -> Result<Draft> {
    let mut waits_for = Vec::new();
    if let Some(event) = stop::blocking_event(stage) {
        let (_, blocked) = snapshot.load::<StageBlocked>(event)?;
        waits_for = blocked.needs;
    }

    stop::decide_cancel(stage, waits_for, reason)
}
