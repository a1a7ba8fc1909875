//! The rules for starting a stage.
//!
//! A start is decided in two steps, because views are among a stage's inputs. They are rendered
//! once [`clear_to_start`] has allowed the start, and only then hashed for [`decide_start`].

use super::backlog::require_in_progress;
use super::flow::TicketStage;
use super::footprint::require_no_edits_of_a_gate;
use super::gates::{GateEvidence, require_passed};
use super::stop::require_answered;
use super::{HeldBack, Leftover, ReadRules, StageStarted, StageState};
use crate::error::{Error, Result};
use crate::model::changes::Changes;
use crate::model::handoff::FileHash;
use crate::model::patterns::Patterns;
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

/// Allows the start if the ticket is in progress here, every earlier stage has passed, and nothing
/// is left open. `open_try` is the start of the [`open_gate_try`](super::footprint::open_gate_try).
pub fn clear_to_start(
    state: &State,
    stage: TicketStage,
    worktree: &str,
    evidence: GateEvidence,
    open_try: Option<&StageStarted>,
) -> Result<Clearance> {
    require_in_progress(stage.ticket(), worktree)?;
    if let Some(start) = open_try {
        require_no_edits_of_a_gate(stage, start, &evidence.changes)?;
    }
    require_passed(&stage.earlier(), &evidence)?;
    require_answered(state, stage)?;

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
    held_back: HeldBack,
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
    writes.own.extend_from_slice(stage.ticket().by_products());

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
        reads: Some(read_rules(stage, &clearance.changes)),
        no_commit: held_back.commit,
        no_push: held_back.push,
        changes: clearance.changes,
        leftovers,
        by_runner: worker == Worker::Runner,
    };
    Ok(Draft::new(Some(stage.feature()), &body))
}

/// A gate cannot judge a change without reading it, so it is given the changed files too.
fn read_rules(stage: TicketStage, changes: &Changes) -> ReadRules {
    let mut given = stage.inputs();
    given.extend_from_slice(&stage.flow.workflow.rules);
    if stage.definition.is_gate {
        given.extend(changes_to_judge(stage, changes));
    }

    ReadRules {
        given,
        strict: stage.definition.strict_reads,
    }
}

/// The changed files, without the stages' own outputs.
pub fn changes_to_judge(stage: TicketStage, changes: &Changes) -> Vec<String> {
    let outputs = Patterns::new(stage.flow.workflow.outputs_from(0));
    let paths = changes.keys().filter(|path| !outputs.cover(path));
    paths.cloned().collect()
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
