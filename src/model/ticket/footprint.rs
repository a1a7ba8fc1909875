//! What changed while a stage ran, and what a stage that judges the work may not change.

use super::flow::{TicketStage, steps_to_pass};
use super::{StageStarted, StageState};
use crate::error::{Error, Result};
use crate::event::Hash;
use crate::model::changes::{self, Changes};
use crate::model::patterns::Patterns;
use crate::model::workflow;
use crate::text::listed;

/// What changed while a stage ran, apart from its outputs.
pub(super) struct Footprint {
    pub touched: Vec<String>,
    /// Those of them that lie outside its writable paths.
    pub strays: Vec<String>,
}

impl Footprint {
    pub fn of(stage: TicketStage, start: &StageStarted, now: &Changes) -> Self {
        let outputs = Patterns::new(&stage.definition.outputs);
        let mut touched = changes::differing(&start.changes, now);
        touched.retain(|path| !outputs.cover(path));

        let writes = start.writes.checker();
        let strays = touched
            .iter()
            .filter(|path| !writes.allows(path))
            .cloned()
            .collect();

        Self { touched, strays }
    }
}

/// The event that started a gate's open try, whose edits must be undone before `stage` starts.
///
/// There is none if a stage from this one up to the gate writes the product, since that stage takes
/// the edits over as its own work.
pub fn open_gate_try(stage: TicketStage) -> Option<Hash> {
    let (name, started) = stage.ticket().run.as_ref()?.open_try.as_ref()?;
    let gate = stage.flow.stage(name).ok()?;

    let mut between = gate.earlier().into_iter().skip(stage.position);
    let is_taken_over = between.any(|it| it.definition.writes_product);
    (gate.confirms_earlier_work() && !is_taken_over).then_some(*started)
}

/// Refuses to start `stage` on files that a gate may have changed. The gate may have been killed,
/// so its edits cannot be told from those that anyone made afterwards.
pub(super) fn require_no_edits_of_a_gate(
    stage: TicketStage,
    start: &StageStarted,
    now: &Changes,
) -> Result<()> {
    let gate = stage.flow.stage(&start.stage)?;
    let footprint = Footprint::of(gate, start, now);
    let asked_for = match gate.attempt() {
        Some(attempt) => Patterns::new(&attempt.extra_inputs),
        None => Patterns::new([]),
    };

    // Whoever unblocks a gate may well have to change its inputs.
    let was_blocked = gate.state() == StageState::Blocked;
    let is_judged = |path: &String| !was_blocked && start.inputs.iter().any(|it| it.path == *path);

    let mut edits = footprint.touched;
    edits.retain(|path| footprint.strays.contains(path) || is_judged(path));
    edits.retain(|path| !asked_for.cover(path));
    if edits.is_empty() {
        return Ok(());
    }

    Err(Error::refused(
        format!(
            "{} changed after `{}` last started, and a gate's own edit is never approved",
            listed(&edits),
            gate.name()
        ),
        format!("undo that and start again. {}", how_to_keep_an_edit(gate)),
    ))
}

/// The hint for a change that came about while `stage` ran, and that it may not make.
pub(super) fn how_to_keep_an_edit(stage: TicketStage) -> String {
    let by_products = format!(
        "If a tool wrote it, remove it, and list it under `by_products` in {} before the next \
         feature starts.",
        workflow::FILE
    );

    let mut to_redo = stage.earlier();
    let builder = to_redo.iter().rposition(|it| it.definition.writes_product);
    let Some(builder) = builder else {
        let restart = stage.ticket().restart_commands();
        return format!("{by_products} To keep it, begin anew with `{restart}`");
    };

    to_redo.push(stage);
    let steps = steps_to_pass(&to_redo[builder..]);
    format!("{by_products} To keep it, {steps}")
}
