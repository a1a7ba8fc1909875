//! The rules for finishing a stage, which for a gate is approving or rejecting the work.
//!
//! Finishing is decided in two steps. [`review_outputs`] needs only the stage's own files, and
//! settles a rejection. Work that is to go on then passes [`decide_finish`], which needs a look at
//! the whole working tree.

use std::collections::BTreeSet;

use super::backlog::require_in_progress;
use super::flow::TicketStage;
use super::gates::{self, GateEvidence, LogHealth};
use super::outputs::{Output, require_verdict, require_written};
use super::{StageFinished, StageRejected, StageStarted};
use crate::error::{Error, Result};
use crate::event::Hash;
use crate::model::changes::{self, Changes};
use crate::model::handoff::FileHash;
use crate::model::messages::Messages;
use crate::model::patterns::Patterns;
use crate::model::workflow::{CLOSE_STAGE, Verdict, is_approval};
use crate::model::{Draft, State, index};
use crate::text::listed;

/// How many stray files are examined for having existed before. Each can cost a run of git.
const MOST_STRAYS_EXAMINED: usize = 200;

/// Why a stage did not finish.
#[derive(Debug)]
pub struct FinishError {
    pub error: Error,
    pub remedy: Remedy,
}

/// What the hint of a [`FinishError`] tells the user to do.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Remedy {
    /// Mend something and finish again, which works only while the stage is running.
    FinishAgain,
    /// Take the stages that it lists through again.
    RedoStages,
}

impl From<Error> for FinishError {
    fn from(error: Error) -> Self {
        Self {
            error,
            remedy: Remedy::FinishAgain,
        }
    }
}

/// What was observed of a running stage's own files.
pub struct OutputEvidence {
    /// The body of the event that [`require_finishable`] names.
    pub start: StageStarted,
    pub outputs: Vec<Output>,
    /// The text of a gate's verdict file, or why it cannot be read. `None` if there is no file.
    pub verdict_text: Option<Result<String>>,
}

pub enum Review {
    /// The gate sends the work back, with this event.
    Rejected(Draft),
    /// The outputs are written, and a gate's verdict approves.
    Accepted(Box<Submission>),
}

/// The work that a stage hands in.
pub struct Submission {
    started: Hash,
    start: StageStarted,
    outputs: Vec<FileHash>,
    /// A gate's word of approval.
    verdict: Option<String>,
}

/// What was observed of the working tree and the log, for a [`Submission`].
pub struct TreeEvidence {
    /// With the approvals of the [`stages_to_confirm`].
    pub gates: GateEvidence,
    /// Those of [`Submission::paths_to_look_up`] that existed when the ticket started.
    pub in_baseline: BTreeSet<String>,
    /// Those of [`Submission::frozen_inputs`] that are no longer as recorded.
    pub altered_inputs: Vec<String>,
    pub health: LogHealth,
}

/// The event that started the stage. Refuses unless it is running, in this worktree.
pub fn require_finishable(stage: TicketStage, worktree: &str) -> Result<Hash> {
    require_in_progress(stage.ticket(), worktree)?;
    stage.require_running()
}

pub fn review_outputs(
    state: &State,
    stage: TicketStage,
    evidence: OutputEvidence,
    messages: &mut Messages,
) -> Result<Review> {
    let mut submission = Submission {
        started: stage.require_running()?,
        outputs: require_written(stage, &evidence.start, &evidence.outputs)?,
        start: evidence.start,
        verdict: None,
    };

    if let Some(artifact) = stage.definition.artifact() {
        let text = evidence.verdict_text.transpose()?.unwrap_or_default();
        let verdict = require_verdict(stage, artifact, &text)?;

        if !is_approval(&verdict.word) {
            let draft = reject(state, stage, submission, artifact, verdict, messages);
            return Ok(Review::Rejected(draft));
        }
        submission.verdict = Some(verdict.word);
    }

    Ok(Review::Accepted(Box::new(submission)))
}

fn reject(
    state: &State,
    gate: TicketStage,
    submission: Submission,
    artifact: &str,
    verdict: Verdict,
    messages: &mut Messages,
) -> Draft {
    let target = return_target(gate, verdict.return_to.as_deref());
    if let Some(named) = &verdict.return_to
        && named != target.name()
    {
        messages.warn(format!(
            "`{named}` is no earlier stage, so the work goes back to `{}`",
            target.name()
        ));
    }

    let body = StageRejected {
        stage: gate.name().to_owned(),
        role: gate.definition.owner.clone(),
        started: submission.started,
        inputs: submission.start.inputs,
        outputs: submission.outputs,
        artifact: artifact.to_owned(),
        verdict: verdict.word,
        reason: verdict.reason,
        return_to: target.name().to_owned(),
        resets: gate.flow.workflow.names_from(target.position),
        index_file: index::file_for(state, gate.feature()),
    };
    Draft::new(Some(gate.feature()), &body)
}

/// Where rejected work goes: to the earlier stage that the verdict names, else to the nearest
/// that is no gate, else to the gate itself.
fn return_target<'a>(gate: TicketStage<'a>, named: Option<&str>) -> TicketStage<'a> {
    let earlier = gate.earlier();
    let by_name = earlier.iter().find(|stage| Some(stage.name()) == named);
    let nearest = earlier.iter().rfind(|stage| !stage.definition.is_gate);

    by_name.or(nearest).copied().unwrap_or(gate)
}

/// Whether finishing the stage vouches for all the work before it.
fn confirms_earlier_work(stage: TicketStage) -> bool {
    stage.definition.is_gate || stage.name() == CLOSE_STAGE
}

/// The stages that must still hold for this one to finish.
pub fn stages_to_confirm(stage: TicketStage<'_>) -> Vec<TicketStage<'_>> {
    if confirms_earlier_work(stage) {
        stage.earlier()
    } else {
        Vec::new()
    }
}

/// What changed while a stage ran, apart from its outputs.
struct Footprint {
    touched: Vec<String>,
    /// Those of them that lie outside its writable paths.
    strays: Vec<String>,
}

impl Footprint {
    /// The strays that stop the stage, unless they turn out to be new files. Running the tests
    /// leaves new files about, so those alone are no reason to refuse.
    fn suspects(&self, stage: TicketStage) -> impl Iterator<Item = &String> {
        let examined = if stage.definition.writes_product {
            0
        } else {
            MOST_STRAYS_EXAMINED
        };
        self.strays.iter().take(examined)
    }
}

impl Submission {
    fn footprint(&self, stage: TicketStage, now: &Changes) -> Footprint {
        let outputs = Patterns::new(&stage.definition.outputs);
        let mut touched = changes::differing(&self.start.changes, now);
        touched.retain(|path| !outputs.cover(path));

        let writes = self.start.writes.checker();
        let strays = touched
            .iter()
            .filter(|path| !writes.allows(path))
            .cloned()
            .collect();

        Footprint { touched, strays }
    }

    /// The paths of which only the ticket's baseline can tell whether they existed.
    pub fn paths_to_look_up(&self, stage: TicketStage, now: &Changes) -> Vec<String> {
        self.footprint(stage, now)
            .suspects(stage)
            .filter(|path| !self.start.changes.contains_key(*path))
            .cloned()
            .collect()
    }

    /// The inputs that must not change while the stage runs: a gate may not edit what it judges.
    pub fn frozen_inputs(&self, stage: TicketStage) -> Vec<&FileHash> {
        if stage.definition.is_gate {
            gates::judged_inputs(stage, &self.start.inputs)
        } else {
            Vec::new()
        }
    }

    fn forbidden_changes(
        &self,
        stage: TicketStage,
        footprint: &Footprint,
        evidence: &TreeEvidence,
    ) -> Vec<String> {
        let mut forbidden = Vec::new();

        for path in footprint.suspects(stage) {
            let existed = match self.start.changes.get(path) {
                Some(content_at_start) => content_at_start.is_some(),
                None => evidence.in_baseline.contains(path),
            };
            if existed {
                forbidden.push(path.clone());
            }
        }

        for path in &evidence.altered_inputs {
            if !forbidden.contains(path) {
                forbidden.push(path.clone());
            }
        }

        forbidden
    }
}

pub fn decide_finish(
    state: &State,
    stage: TicketStage,
    submission: Submission,
    evidence: &TreeEvidence,
    messages: &mut Messages,
) -> Result<Draft, FinishError> {
    let footprint = submission.footprint(stage, &evidence.gates.changes);

    let forbidden = submission.forbidden_changes(stage, &footprint, evidence);
    if !forbidden.is_empty() {
        return Err(changed_what_it_may_not(stage, &forbidden));
    }
    if !footprint.strays.is_empty() {
        messages.warn(format!(
            "{} changed while `{}` ran, outside its writable paths",
            listed(&footprint.strays),
            stage.name()
        ));
    }

    if confirms_earlier_work(stage) {
        gates::require_readable_events(state, stage.ticket(), evidence.health)?;
        gates::require_passed(&stage.earlier(), &evidence.gates).map_err(earlier_stage_first)?;
    }

    let changes = gates::covered_changes(stage, &evidence.gates.changes);
    let body = StageFinished {
        stage: stage.name().to_owned(),
        role: stage.definition.owner.clone(),
        started: submission.started,
        inputs: submission.start.inputs,
        outputs: submission.outputs,
        verdict: submission.verdict,
        digest: changes::digest(&changes),
        changes,
        touched: footprint.touched,
        index_file: index::file_for(state, stage.feature()),
    };
    Ok(Draft::new(Some(stage.feature()), &body))
}

fn earlier_stage_first(error: Error) -> FinishError {
    let hint = format!("{}\n  and then this stage again", error.hint());
    FinishError {
        error: error.with_hint(hint),
        remedy: Remedy::RedoStages,
    }
}

fn changed_what_it_may_not(stage: TicketStage, forbidden: &[String]) -> FinishError {
    // To keep the change, every gate so far must see it.
    let earlier = stage.earlier().into_iter();
    let from_first_gate = earlier.skip_while(|earlier| !earlier.definition.is_gate);

    let mut hint = "undo that and finish again, or to go on with the change:".to_owned();
    for again in from_first_gate.chain([stage]) {
        hint.push_str(&format!(
            "\n  `{}`, write its outputs, then `{}`",
            again.command("start"),
            again.command("finish")
        ));
    }

    let cause = format!(
        "{} changed while `{}` ran, which it may not change",
        listed(forbidden),
        stage.name()
    );
    FinishError {
        error: Error::refused(cause, hint),
        remedy: Remedy::RedoStages,
    }
}
