//! The events with which a dispatch's work comes back, and is verified.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::cells::{change, id_of};
use super::record::DispatchState;
use crate::event::{Event, Hash};
use crate::model::handoff::FileHash;
use crate::model::workflow::is_approval;
use crate::model::{
    Action, Concern, Mentions, State, Step, StepKind, StepOutput, index, provenance,
};
use crate::text::{counted, excerpt, listed};

/// A subagent's work came back.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct DispatchReturned {
    /// The event that made the dispatch.
    pub dispatch: Hash,
    /// The kind of agent.
    pub role: String,
    /// The files that it says it changed.
    pub files: Vec<String>,
    /// What it says of its checks.
    pub verification: String,
    /// The files that did change, apart from those that belong to other dispatches.
    pub changed: Vec<String>,
    /// Those of them that it must not have changed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub violations: Vec<String>,
    /// The files that changed while another dispatch was out too, and that neither answers for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unattributed: Vec<String>,
    /// The runs of the checks that its manifest demands, which all passed on these files.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<Hash>,
    /// What its changed files hold, where it claimed them.
    pub outputs: Vec<FileHash>,
    /// The name of the index's view, if this makes the index.
    #[serde(default)]
    pub index_file: String,
}

impl Action for DispatchReturned {
    fn apply(&self, state: &mut State, event: &Event) {
        let fits = DispatchState::is_returnable;
        change(state, event, self.dispatch, fits, |state, record| {
            record.summary.state = if self.violations.is_empty() {
                DispatchState::Returned
            } else {
                DispatchState::Violated
            };
            record.summary.verdict = None;
            record.verified = None;
            record.returned = Some(event.hash());
            record.has_changed_files = !self.changed.is_empty();

            let its_own = self
                .changed
                .iter()
                .filter(|path| !self.unattributed.contains(path));
            provenance::produced(state, event, its_own);
            index::add_files_of(state, event, &self.index_file, &self.role, &self.outputs);
        });
    }

    fn describe(&self) -> String {
        let returned = format!(
            "returned dispatch {} with {}",
            id_of(self.dispatch),
            counted(self.changed.len(), "changed file")
        );
        if self.violations.is_empty() {
            returned
        } else {
            format!(
                "{returned}, of which it must not touch {}",
                listed(&self.violations)
            )
        }
    }

    fn blank(&mut self) {
        self.verification.clear();
    }

    fn mentions(&self) -> Mentions {
        Mentions::none()
            .role(&self.role)
            .paths(&self.files)
            .paths(&self.changed)
            .files(&self.outputs)
    }

    fn bears_on() -> &'static [Concern] {
        &[]
    }

    fn step(&self, _event: &Event) -> Option<Step> {
        Some(Step {
            kind: StepKind::Dispatch {
                created: self.dispatch,
            },
            role: self.role.clone(),
            outputs: StepOutput::all_of(&self.outputs),
        })
    }
}

/// The verification agent gave its word on a dispatch.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct DispatchVerified {
    /// The event that made the dispatch.
    pub dispatch: Hash,
    /// Only approved, pass or passed approves.
    pub verdict: String,
    /// What it found.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub notes: Option<String>,
    /// True if the actor or the session that approves also did the work.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub own_work: bool,
}

impl Action for DispatchVerified {
    fn apply(&self, state: &mut State, event: &Event) {
        let approves = is_approval(&self.verdict);
        let fits = |now| match now {
            DispatchState::Open | DispatchState::Claimed | DispatchState::Cancelled => false,
            DispatchState::Violated => !approves,
            DispatchState::Returned | DispatchState::Verified | DispatchState::Rejected => true,
        };

        change(state, event, self.dispatch, fits, |_, record| {
            record.verified = Some(event.hash());
            let summary = &mut record.summary;
            summary.verdict = Some(excerpt(&self.verdict, 80));

            // A violation stays in sight until it is undone or allowed, whatever the verdict.
            if approves {
                summary.state = DispatchState::Verified;
            } else if summary.state != DispatchState::Violated {
                summary.state = DispatchState::Rejected;
            }
        });
    }

    fn describe(&self) -> String {
        let mut text = format!(
            "verified dispatch {}: {}",
            id_of(self.dispatch),
            excerpt(&self.verdict, 80)
        );
        if self.own_work {
            text += ", by the actor or session that did the work";
        }
        text
    }

    fn blank(&mut self) {
        self.notes = None;
        if !is_approval(&self.verdict) {
            self.verdict = "rejected".to_owned();
        }
    }

    fn mentions(&self) -> Mentions {
        Mentions::none()
    }

    fn bears_on() -> &'static [Concern] {
        &[]
    }
}
