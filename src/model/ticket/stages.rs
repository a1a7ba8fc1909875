//! A stage's events as they are stored, and what they do to its ticket.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Attempt, Passage, StageState, change, note_clash, settle_clash};
use crate::event::{Event, Hash};
use crate::model::changes::Changes;
use crate::model::guard::{Access, Permission, Target, WriteRules};
use crate::model::handoff::FileHash;
use crate::model::{
    Action, Concern, Key, Mentions, State, Step, StepKind, StepOutput, index, provenance,
};
use crate::text::{counted, excerpt, listed, shell_flag, shell_word};

/// All that the guard needs of a running stage.
#[derive(Clone, Serialize, Deserialize)]
pub struct StageGuard {
    pub feature: String,
    pub stage: String,
    pub session: Option<String>,
    pub writes: WriteRules,
}

impl StageGuard {
    /// A stage may read anything. `session_flag` is added to the command that a refusal suggests.
    pub fn permission(&self, access: Access, target: Target, session_flag: &str) -> Permission {
        if access == Access::Read {
            return target.permission(None);
        }
        let Some(why) = self.writes.refusal(&target) else {
            return target.permission(None);
        };

        let cancel = format!(
            "handoff stage cancel {} {}{session_flag}",
            shell_word(&self.stage),
            shell_flag("--feature", &self.feature)
        );
        let refusal = format!(
            "stage {} may not write {}: it {why}. Leave that to the stage that owns it; \
             `{cancel}` ends this one",
            self.stage, target.real
        );
        target.permission(Some(refusal))
    }
}

fn guard_key(feature: &str) -> Key<StageGuard> {
    Key::table("stage-guard").and(feature)
}

fn session_key(session: &str) -> Key<StageGuard> {
    Key::table("stage-session").and(session)
}

/// The guard of the feature's running stage.
pub fn guard(state: &State, feature: &str) -> Option<StageGuard> {
    state.get(&guard_key(feature))
}

/// The guard of a running stage that this session started, and works on itself.
pub fn guard_of_session(state: &State, session: &str) -> Option<StageGuard> {
    state.last(&session_key(session))
}

pub(super) fn set_guard(state: &mut State, guard: StageGuard) {
    if let Some(session) = &guard.session {
        state.put(session_key(session).and(&guard.feature), guard.clone());
    }
    state.put(guard_key(&guard.feature), guard);
}

pub(super) fn lift_guard(state: &mut State, feature: &str) {
    let Some(guard) = guard(state, feature) else {
        return;
    };

    if let Some(session) = &guard.session {
        state.remove(session_key(session).and(feature));
    }
    state.remove(guard_key(feature));
}

impl Passage {
    /// Records that the event put the stage in this state.
    pub(super) fn set_state(
        &mut self,
        stage: &str,
        state: StageState,
        event: &Event,
    ) -> &mut Attempt {
        let attempt = self.stages.entry(stage.to_owned()).or_default();
        attempt.state = state;
        attempt.event = event.hash();
        attempt.time = event.header().time;
        attempt.reason = None;
        attempt
    }

    /// Makes these stages pending again, and with them whichever is running.
    pub(super) fn reset(&mut self, stages: &[String]) {
        for (name, attempt) in &mut self.stages {
            let is_affected = stages.contains(name) || attempt.state == StageState::Running;
            // A rejection stays in sight until its gate is run again.
            if is_affected && attempt.state != StageState::Rejected {
                attempt.state = StageState::Pending;
                attempt.reason = None;
            }
        }
    }
}

/// Whether an event that ends a try took its effect.
#[derive(PartialEq)]
pub(super) enum Ending {
    Counted,
    /// That try was no longer the running one.
    TooLate,
}

/// Ends the try that the event `started` began, unless another has taken its place.
pub(super) fn end_attempt(
    state: &mut State,
    event: &Event,
    stage: &str,
    started: Hash,
    end: impl FnOnce(&mut Passage),
) -> Ending {
    let ending = change(state, event, |ticket| {
        let is_current = ticket
            .running()
            .is_some_and(|(name, attempt)| name == stage && attempt.started == Some(started));

        match &mut ticket.passage {
            Some(passage) if is_current => {
                end(passage);
                Ending::Counted
            }
            _ => Ending::TooLate,
        }
    });

    if ending == Ending::TooLate {
        let message = format!(
            "`{stage}` ended after the work was started again elsewhere, so that does not count"
        );
        note_clash(state, event, message);
    }
    ending
}

/// The text, followed by the start of the reason if there is one.
pub(super) fn with_reason(text: String, reason: Option<&str>, most_chars: usize) -> String {
    match reason {
        Some(reason) => format!("{text}: {}", excerpt(reason, most_chars)),
        None => text,
    }
}

/// An output that was there when a stage started, and does not count unless it is written again.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Leftover {
    /// The file.
    pub path: String,
    /// Its content, size and time of change, hashed.
    pub version: Hash,
}

/// A stage began.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct StageStarted {
    /// The stage.
    pub stage: String,
    /// Its owner.
    pub role: String,
    /// What it was given.
    pub inputs: Vec<FileHash>,
    /// The later stages, which must be done again.
    pub resets: Vec<String>,
    /// Where it may write.
    pub writes: WriteRules,
    /// What had changed since the feature started.
    pub changes: Changes,
    /// Outputs of an earlier try.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub leftovers: Vec<Leftover>,
    /// True if a process of its own runs it. Otherwise the header's session does.
    #[serde(default)]
    pub by_runner: bool,
}

impl Action for StageStarted {
    fn apply(&self, state: &mut State, event: &Event) {
        lift_guard(state, event.feature());

        let took_effect = change(state, event, |ticket| {
            let Some(passage) = ticket.open_passage() else {
                return false;
            };

            passage.reset(&self.resets);
            let attempt = passage.set_state(&self.stage, StageState::Running, event);
            attempt.role = self.role.clone();
            attempt.started = Some(event.hash());
            attempt.by_runner = self.by_runner;
            true
        });
        if !took_effect {
            let stage = &self.stage;
            let message = format!("`{stage}` was started when the feature was not in progress");
            note_clash(state, event, message);
            return;
        }
        settle_clash(state, event);

        // The session that launches a runner does not do the stage, and so is not held to it.
        let session = if self.by_runner {
            None
        } else {
            event.header().session.clone()
        };
        let guard = StageGuard {
            feature: event.feature().to_owned(),
            stage: self.stage.clone(),
            session,
            writes: self.writes.clone(),
        };
        set_guard(state, guard);
    }

    fn describe(&self) -> String {
        format!(
            "started stage {} as {} with {}",
            self.stage,
            self.role,
            counted(self.inputs.len(), "input")
        )
    }

    fn blank(&mut self) {}

    fn mentions(&self) -> Mentions {
        Mentions::none()
            .role(&self.role)
            .files(&self.inputs)
            .paths(self.changes.keys())
            .paths(self.leftovers.iter().map(|leftover| &leftover.path))
    }

    fn bears_on() -> &'static [Concern] {
        &[Concern::Gates]
    }
}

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
        let ending = end_attempt(state, event, &self.stage, self.started, |passage| {
            let attempt = passage.set_state(&self.stage, reached, event);
            attempt.extra_inputs.clear();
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
            return format!("approved {stage} as {role}, covering {changes}");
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

/// A gate sent the work back.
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
             returns to."]
    pub artifact: String,
    /// Its word.
    pub verdict: String,
    /// The start of its reason.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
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
            let Some(passage) = ticket.open_passage() else {
                return;
            };

            passage.reset(&self.resets);
            let gate = passage.set_state(&self.stage, StageState::Rejected, event);
            gate.reason.clone_from(&self.reason);

            let target = passage.stages.entry(self.return_to.clone()).or_default();
            if !target.extra_inputs.contains(&self.artifact) {
                target.extra_inputs.push(self.artifact.clone());
            }
        });

        index::add_files_of(state, event, &self.index_file, &self.role, &self.outputs);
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
    }

    fn mentions(&self) -> Mentions {
        Mentions::none()
            .role(&self.role)
            .files(&self.inputs)
            .files(&self.outputs)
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

/// A stage cannot go on without an artifact.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct StageBlocked {
    /// The stage.
    pub stage: String,
    /// The event that started it.
    pub started: Hash,
    /// The files that it asks for, which become its inputs.
    pub needs: Vec<String>,
    /// Why.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl StageBlocked {
    fn request(&self) -> String {
        let needs = format!("needs {}", self.needs.join(", "));
        with_reason(needs, self.reason.as_deref(), 300)
    }
}

impl Action for StageBlocked {
    fn apply(&self, state: &mut State, event: &Event) {
        end_attempt(state, event, &self.stage, self.started, |passage| {
            let attempt = passage.set_state(&self.stage, StageState::Blocked, event);
            attempt.reason = Some(self.request());

            let inputs = &mut attempt.extra_inputs;
            inputs.retain(|input| !self.needs.contains(input));
            inputs.extend(self.needs.iter().cloned());
        });
    }

    fn describe(&self) -> String {
        format!("blocked stage {}, which {}", self.stage, self.request())
    }

    fn blank(&mut self) {
        self.reason = None;
    }

    fn mentions(&self) -> Mentions {
        Mentions::none().paths(&self.needs)
    }

    fn bears_on() -> &'static [Concern] {
        &[Concern::Gates]
    }
}

/// A stage's runner did not finish it.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct StageFailed {
    /// The stage.
    pub stage: String,
    /// The event that started it.
    pub started: Hash,
    /// What went wrong.
    pub reason: String,
}

impl Action for StageFailed {
    fn apply(&self, state: &mut State, event: &Event) {
        end_attempt(state, event, &self.stage, self.started, |passage| {
            let attempt = passage.set_state(&self.stage, StageState::Failed, event);
            attempt.reason = Some(self.reason.clone());
        });
    }

    fn describe(&self) -> String {
        format!(
            "ran stage {}, which failed: {}",
            self.stage,
            excerpt(&self.reason, 120)
        )
    }

    fn blank(&mut self) {
        self.reason.clear();
    }

    fn mentions(&self) -> Mentions {
        Mentions::none()
    }

    fn bears_on() -> &'static [Concern] {
        &[Concern::Gates]
    }
}

/// A running or blocked stage was called off.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct StageCancelled {
    /// The stage.
    pub stage: String,
    /// The files that it had asked for, and no longer waits on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub withdrawn: Vec<String>,
    /// Why.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl Action for StageCancelled {
    fn apply(&self, state: &mut State, event: &Event) {
        change(state, event, |ticket| {
            // It may have finished on another machine in the meantime, and then that stands.
            if ticket.state_of(&self.stage).is_passed() {
                return;
            }
            let Some(passage) = &mut ticket.passage else {
                return;
            };

            let attempt = passage.set_state(&self.stage, StageState::Pending, event);
            let inputs = &mut attempt.extra_inputs;
            inputs.retain(|input| !self.withdrawn.contains(input));
        });
    }

    fn describe(&self) -> String {
        let text = format!("cancelled stage {}", self.stage);
        with_reason(text, self.reason.as_deref(), 120)
    }

    fn blank(&mut self) {
        self.reason = None;
    }

    fn mentions(&self) -> Mentions {
        Mentions::none()
    }

    fn bears_on() -> &'static [Concern] {
        &[Concern::Gates]
    }
}
