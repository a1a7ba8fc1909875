//! The events that start a stage or stop it short, and what they do to its ticket.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::cells::{change, note_clash, settle_clash};
use super::guard::{ReadRules, StageGuard, lift_guard, set_guard};
use super::questions::asker;
use super::record::{HeldBack, StageState, WorkflowRun};
use crate::event::{Event, Hash};
use crate::model::changes::Changes;
use crate::model::guard::WriteRules;
use crate::model::handoff::FileHash;
use crate::model::{Action, Concern, Mentions, State, items};
use crate::text::{counted, excerpt};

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
    end: impl FnOnce(&mut WorkflowRun),
) -> Ending {
    let ending = change(state, event, |ticket| {
        let is_current = ticket
            .running()
            .is_some_and(|(name, attempt)| name == stage && attempt.started == Some(started));

        match &mut ticket.run {
            Some(run) if is_current => {
                end(run);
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

/// Replaces the stage's open questions.
fn set_questions(state: &mut State, event: &Event, stage: &str, questions: &[String]) {
    let time = event.header().time;
    items::ask(state, event, Some(&asker(stage)), questions, time);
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
    /// What it is meant to read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reads: Option<ReadRules>,
    /// True if the feature is not to be committed, should it close while this runner works.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub no_commit: bool,
    /// The same for the push.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub no_push: bool,
}

impl Action for StageStarted {
    fn apply(&self, state: &mut State, event: &Event) {
        lift_guard(state, event.feature());

        let took_effect = change(state, event, |ticket| {
            let Some(run) = ticket.open_run() else {
                return false;
            };

            run.reset(&self.resets);
            let attempt = run.set_state(&self.stage, StageState::Running, event);
            attempt.role = self.role.clone();
            attempt.started = Some(event.hash());
            attempt.by_runner = self.by_runner;

            run.note_worker(&self.stage, event);
            run.open_try = Some((self.stage.clone(), event.hash()));
            run.held_back = HeldBack {
                commit: self.no_commit,
                push: self.no_push,
            };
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
            reads: self.reads.clone(),
            noted_reads: Vec::new(),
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

/// A stage cannot go on without an artifact or an answer.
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
    /// What it asks. That is an open question until it is answered.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub question: Option<String>,
}

impl StageBlocked {
    fn request(&self) -> String {
        self.request_within(300)
    }

    /// What it wants, with the question and the reason each cut to this many characters.
    pub fn request_within(&self, most_chars: usize) -> String {
        let mut wants = Vec::new();
        if !self.needs.is_empty() {
            wants.push(format!("needs {}", self.needs.join(", ")));
        }
        if let Some(question) = &self.question {
            wants.push(format!("asks \"{}\"", excerpt(question, most_chars)));
        }
        with_reason(wants.join(" and "), self.reason.as_deref(), most_chars)
    }
}

impl Action for StageBlocked {
    fn apply(&self, state: &mut State, event: &Event) {
        let ending = end_attempt(state, event, &self.stage, self.started, |run| {
            let attempt = run.set_state(&self.stage, StageState::Blocked, event);
            attempt.reason = Some(self.request());

            let inputs = &mut attempt.extra_inputs;
            inputs.retain(|input| !self.needs.contains(input));
            inputs.extend(self.needs.iter().cloned());
        });

        if let Some(question) = &self.question
            && ending == Ending::Counted
        {
            // Asking nothing first forgets what was answered, so a repeated question is open again.
            set_questions(state, event, &self.stage, &[]);
            set_questions(state, event, &self.stage, std::slice::from_ref(question));
        }
    }

    fn describe(&self) -> String {
        format!("blocked stage {}, which {}", self.stage, self.request())
    }

    fn blank(&mut self) {
        self.question = None;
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
    /// The last lines that the runner printed.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub output: String,
    /// True if the runner was ended at its timeout.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub timed_out: bool,
    /// True if the runner's program could not be started.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub never_ran: bool,
}

impl Action for StageFailed {
    fn apply(&self, state: &mut State, event: &Event) {
        end_attempt(state, event, &self.stage, self.started, |run| {
            let attempt = run.set_state(&self.stage, StageState::Failed, event);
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
        self.output.clear();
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
        set_questions(state, event, &self.stage, &[]);

        change(state, event, |ticket| {
            // It may have finished on another machine in the meantime, and then that stands.
            if ticket.state_of(&self.stage).is_passed() {
                return;
            }
            let Some(run) = &mut ticket.run else {
                return;
            };

            let attempt = run.set_state(&self.stage, StageState::Pending, event);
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
