//! The rules for finishing a stage, which for a gate is approving or rejecting the work.
//!
//! Finishing is decided in two steps. [`review_outputs`] needs only the stage's own files, and its
//! result may be [rejected](super::reject). Work that is to go on then passes [`decide_finish`],
//! which needs a look at the whole working tree.

use std::collections::BTreeSet;

use super::backlog::require_in_progress;
use super::flow::TicketStage;
use super::footprint::{Footprint, how_to_keep_an_edit};
use super::gates::{self, GateEvidence, LogHealth};
use super::kept_checks::require_checks_kept;
use super::outputs::{Output, require_verdict, require_written};
use super::{StageFinished, StageStarted};
use crate::error::{Error, Result};
use crate::event::Hash;
use crate::model::changes::{self, Changes};
use crate::model::demand::{Demand, require_met};
use crate::model::duties::Identity;
use crate::model::handoff::FileHash;
use crate::model::messages::Messages;
use crate::model::patterns::Patterns;
use crate::model::workflow::{Verdict, is_approval};
use crate::model::{Draft, State, dispatch, index};
use crate::text::{listed, shell_flag};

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

/// The work that a stage hands in.
pub struct Submission {
    pub(super) started: Hash,
    pub(super) start: StageStarted,
    pub(super) outputs: Vec<FileHash>,
    verdict: Option<Verdict>,
    /// All of a gate's verdict file.
    pub(super) verdict_text: Option<String>,
}

/// What was observed of the working tree and the log, for a [`Submission`].
pub struct TreeEvidence {
    /// With the approvals of the [`stages_to_confirm`].
    pub gates: GateEvidence,
    /// Those of [`Submission::paths_to_look_up`] that existed when the ticket started.
    pub in_baseline: BTreeSet<String>,
    /// Those of [`Submission::frozen_inputs`] that are no longer as recorded.
    pub altered_inputs: Vec<String>,
    /// Those of [`Submission::touched`] that came with a pull or a merge, or are a dispatch's.
    pub from_others: Vec<String>,
    pub health: LogHealth,
    /// The stage's checks, and their last runs.
    pub checks: Vec<Demand>,
    /// Who asks to finish.
    pub finisher: Identity,
}

/// The event that started the stage. Refuses unless it is running, in this worktree.
pub fn require_finishable(stage: TicketStage, worktree: &str) -> Result<Hash> {
    require_in_progress(stage.ticket(), worktree)?;
    stage.require_running()
}

pub fn review_outputs(stage: TicketStage, evidence: OutputEvidence) -> Result<Submission> {
    let mut submission = Submission {
        started: stage.require_running()?,
        outputs: require_written(stage, &evidence.start, &evidence.outputs)?,
        start: evidence.start,
        verdict: None,
        verdict_text: None,
    };

    if let Some(artifact) = stage.definition.artifact() {
        let text = evidence.verdict_text.transpose()?.unwrap_or_default();
        submission.verdict = Some(require_verdict(stage, artifact, &text)?);
        submission.verdict_text = Some(text);
    }
    Ok(submission)
}

/// The stages that must still hold for this one to finish.
pub fn stages_to_confirm(stage: TicketStage<'_>) -> Vec<TicketStage<'_>> {
    if stage.confirms_earlier_work() {
        stage.earlier()
    } else {
        Vec::new()
    }
}

/// The strays that stop the stage, unless they turn out to be new files that are allowed. No stray
/// stops a stage that writes the product.
fn suspect_strays<'a>(stage: TicketStage, footprint: &'a Footprint) -> &'a [String] {
    if stage.definition.writes_product {
        return &[];
    }

    let examined = footprint.strays.len().min(MOST_STRAYS_EXAMINED);
    &footprint.strays[..examined]
}

impl Submission {
    /// A gate's verdict, if it does not approve.
    pub fn objection(&self) -> Option<&Verdict> {
        self.verdict.as_ref().filter(|it| !is_approval(&it.word))
    }

    fn footprint(&self, stage: TicketStage, now: &Changes) -> Footprint {
        Footprint::of(stage, &self.start, now)
    }

    /// What changed while the stage ran, apart from its outputs.
    pub fn touched(&self, stage: TicketStage, now: &Changes) -> Vec<String> {
        self.footprint(stage, now).touched
    }

    /// The paths of which only the ticket's baseline can tell whether they existed.
    pub fn paths_to_look_up(&self, stage: TicketStage, now: &Changes) -> Vec<String> {
        suspect_strays(stage, &self.footprint(stage, now))
            .iter()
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
        let product = Patterns::new(&stage.flow.workflow.product);

        for path in suspect_strays(stage, footprint) {
            let existed = match self.start.changes.get(path) {
                Some(content_at_start) => content_at_start.is_some(),
                None => evidence.in_baseline.contains(path),
            };
            // A new file can change what the product does, and a gate would be approving it.
            if existed || (stage.definition.is_gate && product.cover(path)) {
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
    // Checked first, since the workflow's file is among what has then changed.
    require_checks_kept(stage.ticket(), Some(stage.flow)).map_err(|error| FinishError {
        error,
        remedy: Remedy::RedoStages,
    })?;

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

    if stage.confirms_earlier_work() {
        gates::require_readable_events(state, stage.ticket(), evidence.health)?;
        gates::require_passed(&stage.earlier(), &evidence.gates).map_err(earlier_stage_first)?;
    }

    let own_work = check_duties(state, stage, &evidence.finisher, messages)?;
    let flags = shell_flag("--feature", stage.feature());
    let checks = require_met(&evidence.checks, &flags, "finish again")?;

    let mut touched = footprint.touched;
    touched.retain(|path| !evidence.from_others.contains(path));
    let changes = gates::covered_changes(stage, &evidence.gates.changes);
    let body = StageFinished {
        stage: stage.name().to_owned(),
        role: stage.definition.owner.clone(),
        started: submission.started,
        inputs: submission.start.inputs,
        outputs: submission.outputs,
        verdict: submission.verdict.map(|verdict| verdict.word),
        digest: changes::digest(&changes),
        changes,
        touched,
        checks,
        own_work,
        index_file: index::file_for(state, stage.feature()),
    };
    Ok(Draft::new(Some(stage.feature()), &body))
}

/// Whether a gate is approved by someone who did the work. The workflow may forbid that.
fn check_duties(
    state: &State,
    stage: TicketStage,
    approver: &Identity,
    messages: &mut Messages,
) -> Result<bool> {
    let by_runner = stage.attempt().is_some_and(|attempt| attempt.by_runner);
    let Some(run) = &stage.ticket().run else {
        return Ok(false);
    };
    if !stage.definition.is_gate || by_runner {
        return Ok(false);
    }

    let mut workers = dispatch::workers_of(state, stage.feature());
    for (name, worker) in &run.workers {
        let is_the_work = |it: TicketStage| it.definition.writes_product;
        if stage.flow.stage(name).is_ok_and(is_the_work) {
            workers.push(worker.clone());
        }
    }

    let is_forbidden = stage.definition.separate_duties
        || run.terms.separate_duties.contains(&stage.definition.name);
    approver.check_apart_from(&workers, is_forbidden, messages)
}

fn earlier_stage_first(error: Error) -> FinishError {
    let hint = format!("{}\n  and then this stage again", error.hint());
    FinishError {
        error: error.with_hint(hint),
        remedy: Remedy::RedoStages,
    }
}

fn changed_what_it_may_not(stage: TicketStage, forbidden: &[String]) -> FinishError {
    let cause = format!(
        "{} changed while `{}` ran, which it may not change",
        listed(forbidden),
        stage.name()
    );

    let hint = if stage.confirms_earlier_work() {
        format!("undo that and finish again. {}", how_to_keep_an_edit(stage))
    } else {
        format!(
            "undo that and finish again, or to go on with the change:\n  \
             `{}`, write its outputs, then `{}`",
            stage.command("start"),
            stage.command("finish")
        )
    };
    FinishError {
        error: Error::refused(cause, hint),
        remedy: Remedy::RedoStages,
    }
}
