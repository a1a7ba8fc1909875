//! The rules for starting a stage.
//!
//! A start is decided in two steps, because views are among a stage's inputs. They are rendered
//! once [`clear_to_start`] has allowed the start, and only then hashed for [`decide_start`].

use super::backlog::require_in_progress;
use super::flow::TicketStage;
use super::gates::{GateEvidence, require_passed};
use super::{Leftover, StageStarted, StageState};
use crate::error::{Error, Result};
use crate::model::changes::Changes;
use crate::model::handoff::FileHash;
use crate::model::role::{self, Role};
use crate::model::{Draft, State};
use crate::text::listed;

/// Who does a stage's work.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Worker {
    /// The session that starts the stage, which also finishes it.
    Session,
    /// A fresh process that we run. We finish the stage when it ends.
    Runner,
}

/// Shows that the stages before the one to start have passed.
#[derive(Clone)]
pub struct Clearance {
    changes: Changes,
}

/// What was observed of a stage's files.
#[derive(Default)]
pub struct InputEvidence {
    /// The inputs that are there.
    pub inputs: Vec<FileHash>,
    /// The inputs and required rule files that are not.
    pub missing: Vec<String>,
    /// The outputs that are there already. They matter only if [`must_rewrite_outputs`].
    pub outputs: Vec<Leftover>,
}

/// Allows the start if the ticket is in progress here, and every earlier stage has passed.
pub fn clear_to_start(
    stage: TicketStage,
    worktree: &str,
    evidence: GateEvidence,
) -> Result<Clearance> {
    require_in_progress(stage.ticket(), worktree)?;
    require_passed(&stage.earlier(), &evidence)?;

    Ok(Clearance {
        changes: evidence.changes,
    })
}

/// Whether outputs that are there already count only once they are written again. On its first try
/// a session may have written them before it said that it had started.
pub fn must_rewrite_outputs(stage: TicketStage, worker: Worker) -> bool {
    let was_started = stage
        .attempt()
        .is_some_and(|attempt| attempt.started.is_some());

    worker == Worker::Runner || was_started || stage.ticket().was_tried
}

pub fn decide_start(
    state: &State,
    stage: TicketStage,
    worker: Worker,
    clearance: Clearance,
    evidence: InputEvidence,
) -> Result<Draft> {
    if !evidence.missing.is_empty() {
        return Err(missing_inputs(stage, &evidence.missing));
    }

    let workflow = &stage.flow.workflow;
    let owner = &stage.definition.owner;

    let mut writes = workflow.write_rules(stage.definition);
    let role_context = role::path_for(state, stage.feature(), &Role::new(owner));
    writes.own.push(role_context);

    let leftovers = if must_rewrite_outputs(stage, worker) {
        evidence.outputs
    } else {
        Vec::new()
    };

    let body = StageStarted {
        stage: stage.name().to_owned(),
        role: owner.clone(),
        inputs: evidence.inputs,
        resets: workflow.names_from(stage.position + 1),
        writes,
        changes: clearance.changes,
        leftovers,
        by_runner: worker == Worker::Runner,
    };
    Ok(Draft::new(Some(stage.feature()), &body))
}

fn missing_inputs(stage: TicketStage, missing: &[String]) -> Error {
    let mut hint = format!("create that, then run `{}`", stage.command("start"));
    if stage.state() == StageState::Blocked {
        hint = format!(
            "{hint}; `{}` withdraws its request",
            stage.command("cancel")
        );
    }

    Error::refused(
        format!(
            "the stage `{}` needs {}, which the project lacks",
            stage.name(),
            listed(missing)
        ),
        hint,
    )
}
