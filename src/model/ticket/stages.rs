//! A stage's events as they are stored, and what they do to its ticket.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Attempt, Passage, SUBJECT, StageState, change};
use crate::event::{Event, Hash};
use crate::model::changes::Changes;
use crate::model::guard::{Access, Permission, Target, WriteRules};
use crate::model::handoff::FileHash;
use crate::model::{
    Action, Concern, Key, Mentions, State, Step, StepKind, StepOutput, clash, index, provenance,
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

pub fn guard(state: &State, feature: &str) -> Option<StageGuard> {
    state.get(&guard_key(feature))
}

pub fn guard_of_session(state: &State, session: &str) -> Option<StageGuard> {
    state.last(&session_key(session))
}

pub(super) fn lift_guard(state: &mut State, feature: &str) {
    let Some(guard) = guard(state, feature) else {
        return;
    };
    guard
        .session
        .iter()
        .for_each(|session| state.remove(session_key(session).and(feature)));
    state.remove(guard_key(feature));
}

impl Passage {
    fn set(
        &mut self,
        stage: &str,
        state: StageState,
        event: &Event,
        reason: Option<String>,
    ) -> &mut Attempt {
        let attempt = self.stages.entry(stage.to_owned()).or_default();
        (attempt.state, attempt.event, attempt.time, attempt.reason) =
            (state, event.hash(), event.header().time, reason);
        attempt
    }

    fn reset(&mut self, stages: &[String]) {
        let affected = self.stages.iter_mut().filter(|(name, attempt)| {
            stages.contains(name) || attempt.state == StageState::Running
        });
        // A rejection stays in sight until its gate is run again.
        for (_, attempt) in affected.filter(|(_, attempt)| attempt.state != StageState::Rejected) {
            (attempt.state, attempt.reason) = (StageState::Pending, None);
        }
    }
}

/// Ends the try that `started` began. Says whether it was still the running one.
fn end(
    state: &mut State,
    event: &Event,
    stage: &str,
    started: Hash,
    end: impl FnOnce(&mut Passage),
) -> bool {
    let is_current = change(state, event, |ticket| {
        let is_current = ticket
            .running()
            .is_some_and(|(name, attempt)| name == stage && attempt.started == Some(started));
        ticket
            .passage
            .as_mut()
            .filter(|_| is_current)
            .map(end)
            .is_some()
    });
    if !is_current {
        clash::note(
            state,
            event,
            SUBJECT,
            format!(
                "`{stage}` ended after the work was started again elsewhere, so that does not count"
            ),
        );
    }
    is_current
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
        let started = change(state, event, |ticket| {
            let passage = ticket
                .passage
                .as_mut()
                .filter(|_| ticket.completed.is_none())?;
            passage.reset(&self.resets);
            let attempt = passage.set(&self.stage, StageState::Running, event, None);
            (attempt.role, attempt.started, attempt.by_runner) =
                (self.role.clone(), Some(event.hash()), self.by_runner);
            Some(())
        });
        if started.is_none() {
            return clash::note(
                state,
                event,
                SUBJECT,
                format!(
                    "`{}` was started when the feature was not in progress",
                    self.stage
                ),
            );
        }
        clash::settle(state, event, SUBJECT);
        let (feature, session) = (
            event.feature(),
            event.header().session.clone().filter(|_| !self.by_runner),
        );
        let guard = StageGuard {
            feature: feature.to_owned(),
            stage: self.stage.clone(),
            session,
            writes: self.writes.clone(),
        };
        guard
            .session
            .iter()
            .for_each(|session| state.put(session_key(session).and(feature), guard.clone()));
        state.put(guard_key(feature), guard);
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
    /// What had changed since the feature started, apart from views and this and later stages' outputs.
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
        let reached = if self.verdict.is_some() {
            StageState::Approved
        } else {
            StageState::Finished
        };
        if end(state, event, &self.stage, self.started, |passage| {
            passage
                .set(&self.stage, reached, event, None)
                .extra_inputs
                .clear()
        }) {
            index::add_files_of(state, event, &self.index_file, &self.role, &self.outputs);
            provenance::produced(state, event, &self.touched);
            let seen = self
                .changes
                .keys()
                .chain(self.inputs.iter().map(|file| &file.path));
            provenance::covered(
                state,
                event,
                &self.stage,
                seen.filter(|_| self.verdict.is_some()),
            );
        }
    }

    fn describe(&self) -> String {
        match self.verdict {
            Some(_) => format!(
                "approved {} as {}, covering {}",
                self.stage,
                self.role,
                counted(self.changes.len(), "changed file")
            ),
            None => format!(
                "finished stage {} as {}: {}",
                self.stage,
                self.role,
                listed(self.outputs.iter().map(|file| &file.path))
            )
            .trim_end_matches(": ")
            .to_owned(),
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
    /// The output that holds the verdict, and becomes an input of the stage that the work returns to.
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
            let Some(passage) = ticket
                .passage
                .as_mut()
                .filter(|_| ticket.completed.is_none())
            else {
                return;
            };
            passage.reset(&self.resets);
            passage.set(
                &self.stage,
                StageState::Rejected,
                event,
                self.reason.clone(),
            );
            let inputs = &mut passage
                .stages
                .entry(self.return_to.clone())
                .or_default()
                .extra_inputs;
            inputs.extend((!inputs.contains(&self.artifact)).then(|| self.artifact.clone()));
        });
        index::add_files_of(state, event, &self.index_file, &self.role, &self.outputs);
    }

    fn describe(&self) -> String {
        let reason = self
            .reason
            .as_ref()
            .map(|reason| format!(": {}", excerpt(reason, 100)))
            .unwrap_or_default();
        format!(
            "sent the work back from {} to {} as {}{reason}",
            self.stage, self.return_to, self.role
        )
    }

    fn blank(&mut self) {
        (self.verdict, self.reason) = ("rejected".to_owned(), None);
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
        let reason = self
            .reason
            .as_ref()
            .map(|reason| format!(": {}", excerpt(reason, 300)))
            .unwrap_or_default();
        format!("needs {}{reason}", self.needs.join(", "))
    }
}

impl Action for StageBlocked {
    fn apply(&self, state: &mut State, event: &Event) {
        end(state, event, &self.stage, self.started, |passage| {
            let inputs = &mut passage
                .set(
                    &self.stage,
                    StageState::Blocked,
                    event,
                    Some(self.request()),
                )
                .extra_inputs;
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
        end(state, event, &self.stage, self.started, |passage| {
            _ = passage.set(
                &self.stage,
                StageState::Failed,
                event,
                Some(self.reason.clone()),
            )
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
            let is_over = ticket.state_of(&self.stage).is_passed();
            if let Some(passage) = ticket.passage.as_mut().filter(|_| !is_over) {
                passage
                    .set(&self.stage, StageState::Pending, event, None)
                    .extra_inputs
                    .retain(|input| !self.withdrawn.contains(input));
            }
        });
    }

    fn describe(&self) -> String {
        format!(
            "cancelled stage {}{}",
            self.stage,
            self.reason
                .as_ref()
                .map(|reason| format!(": {}", excerpt(reason, 120)))
                .unwrap_or_default()
        )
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
