//! The events with which a stage hands in its work: a finish, an approval or a rejection.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::cells::change;
use super::record::StageState;
use super::stage_bodies::{Ending, end_attempt, with_reason};
use crate::event::{Event, Hash};
use crate::model::changes::Changes;
use crate::model::handoff::FileHash;
use crate::model::{
    Action, Concern, Mentions, State, Step, StepKind, StepOutput, index, provenance,
};
use crate::text::{counted, listed};

const OWN_WORK: &str = "by the actor or session that did the work";

/// A stage produced its outputs. For a gate, this is its approval.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct StageFinished {
    /// The stage.
    pub stage: String,
    /// Its owner.
    pub role: String,
    /// The event that started it.
    pub started: Hash,
    /// What it was given.
    pub inputs: Vec<FileHash>,
    /// What it produced.
    pub outputs: Vec<FileHash>,
    /// For a gate, its word of approval.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verdict: Option<String>,
    #[doc = "What had changed since the feature started, apart from views and this and later \
             stages' outputs."]
    pub changes: Changes,
    /// The hash of `changes` as compact JSON, to which an approval is bound.
    pub digest: Hash,
    /// Those of them that changed while it ran.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub touched: Vec<String>,
    /// The runs of the stage's checks, which all passed on these files.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<Hash>,
    /// True if the actor or the session that approves also did the work.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub own_work: bool,
    /// The name of the index's view, if this makes the index.
    #[serde(default)]
    pub index_file: String,
}

impl Action for StageFinished {
    fn apply(&self, state: &mut State, event: &Event) {
        let reached = match self.verdict {
            Some(_) => StageState::Approved,
            None => StageState::Finished,
        };
        let ending = end_attempt(state, event, &self.stage, self.started, |run| {
            let attempt = run.set_state(&self.stage, reached, event);
            attempt.extra_inputs.clear();
            if self.own_work {
                attempt.reason = Some(OWN_WORK.to_owned());
            }

            run.note_worker(&self.stage, event);
            run.open_try = None;
        });
        if ending == Ending::TooLate {
            return;
        }

        index::add_files_of(state, event, &self.index_file, &self.role, &self.outputs);
        provenance::produced(state, event, &self.touched);

        if reached == StageState::Approved {
            let inputs = self.inputs.iter().map(|file| &file.path);
            provenance::covered(state, event, &self.stage, self.changes.keys().chain(inputs));
        }
    }

    fn describe(&self) -> String {
        let Self { stage, role, .. } = self;
        if self.verdict.is_some() {
            let changes = counted(self.changes.len(), "changed file");
            let mut text = format!("approved {stage} as {role}, covering {changes}");
            if !self.checks.is_empty() {
                text += &format!(", with {}", counted(self.checks.len(), "passing check"));
            }
            if self.own_work {
                text += &format!(", {OWN_WORK}");
            }
            return text;
        }

        let outputs = listed(self.outputs.iter().map(|file| &file.path));
        if outputs.is_empty() {
            format!("finished stage {stage} as {role}")
        } else {
            format!("finished stage {stage} as {role}: {outputs}")
        }
    }

    fn blank(&mut self) {}

    fn mentions(&self) -> Mentions {
        Mentions::none()
            .role(&self.role)
            .files(&self.inputs)
            .files(&self.outputs)
            .paths(self.changes.keys())
            .paths(&self.touched)
    }

    fn bears_on() -> &'static [Concern] {
        &[Concern::Gates]
    }

    fn step(&self, _event: &Event) -> Option<Step> {
        let mut outputs = StepOutput::all_of(&self.outputs);
        for path in &self.touched {
            // A file that the stage deleted is no output.
            if let Some(&Some(hash)) = self.changes.get(path) {
                outputs.push(StepOutput {
                    path: path.clone(),
                    hash: Some(hash),
                });
            }
        }

        Some(Step {
            kind: StepKind::Stage {
                name: self.stage.clone(),
                inputs: self.inputs.clone(),
            },
            role: self.role.clone(),
            outputs,
        })
    }
}

/// A gate sent the work back, or one of a stage's checks failed.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct StageRejected {
    /// The gate.
    pub stage: String,
    /// Its owner.
    pub role: String,
    /// The event that started it.
    pub started: Hash,
    /// What it was given.
    pub inputs: Vec<FileHash>,
    /// What it produced.
    pub outputs: Vec<FileHash>,
    #[doc = "The output that holds the verdict, and becomes an input of the stage that the work \
             returns to. It is empty if only a check objects."]
    pub artifact: String,
    /// Its word.
    pub verdict: String,
    /// The start of its reason.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// All of the verdict's file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// The runs of the stage's checks that failed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failed_checks: Vec<Hash>,
    /// The files that changed while the gate ran, and that it may not change.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub touched: Vec<String>,
    /// The stage that the work returns to.
    pub return_to: String,
    /// That stage and those after it, which must be done again.
    pub resets: Vec<String>,
    /// The name of the index's view, if this makes the index.
    #[serde(default)]
    pub index_file: String,
}

impl Action for StageRejected {
    fn apply(&self, state: &mut State, event: &Event) {
        // A rejection counts even if another try has begun since: gates fail closed.
        change(state, event, |ticket| {
            let Some(run) = ticket.open_run() else {
                return;
            };

            run.reset(&self.resets);
            let gate = run.set_state(&self.stage, StageState::Rejected, event);
            gate.reason.clone_from(&self.reason);

            // If the gate changed files, its try stays open until a rework answers for them.
            if let Some((_, started)) = &run.open_try
                && *started == self.started
                && self.touched.is_empty()
            {
                run.open_try = None;
            }

            let target = run.stages.entry(self.return_to.clone()).or_default();
            if !self.artifact.is_empty() && !target.extra_inputs.contains(&self.artifact) {
                target.extra_inputs.push(self.artifact.clone());
            }
        });

        index::add_files_of(state, event, &self.index_file, &self.role, &self.outputs);
        provenance::produced(state, event, &self.touched);
    }

    fn describe(&self) -> String {
        let text = format!(
            "sent the work back from {} to {} as {}",
            self.stage, self.return_to, self.role
        );
        with_reason(text, self.reason.as_deref(), 100)
    }

    fn blank(&mut self) {
        self.verdict = "rejected".to_owned();
        self.reason = None;
        self.text = None;
    }

    fn mentions(&self) -> Mentions {
        Mentions::none()
            .role(&self.role)
            .files(&self.inputs)
            .files(&self.outputs)
            .paths(&self.touched)
    }

    fn bears_on() -> &'static [Concern] {
        &[Concern::Gates]
    }

    fn step(&self, _event: &Event) -> Option<Step> {
        Some(Step {
            kind: StepKind::Rejection {
                gate: self.stage.clone(),
                inputs: self.inputs.clone(),
            },
            role: self.role.clone(),
            outputs: StepOutput::all_of(&self.outputs),
        })
    }
}
