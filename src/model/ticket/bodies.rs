//! A ticket's life as it is stored: created, edited, started and completed.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{BacklogStatus, FOLDER, Passage, SUBJECT, StageState, change, find};
use crate::event::{Event, Hash};
use crate::model::changes::{Baseline, Changes};
use crate::model::index::Metadata;
use crate::model::{Action, Concern, Mentions, Origin, State, clash, views};
use crate::text::names::file_stem;
use crate::text::{counted, excerpt, json};

/// A feature entered the backlog.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct FeatureCreated {
    /// What it is, in a line.
    pub title: String,
    /// What is wanted.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    /// What stands for `<feature_id>` in the workflow's paths.
    pub folder: String,
    /// Pending, unless an imported backlog says that it was done or given up.
    #[serde(default)]
    pub status: BacklogStatus,
    /// What an imported backlog said of its gates. It opens none.
    #[serde(default, skip_serializing_if = "Metadata::is_empty")]
    pub gates: Metadata,
    /// An imported entry's other keys.
    #[serde(default, skip_serializing_if = "Metadata::is_empty")]
    pub extra: Metadata,
    /// Present if the entry was made elsewhere.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub imported: Option<Origin>,
}

impl Action for FeatureCreated {
    fn apply(&self, state: &mut State, event: &Event) {
        if find(state, event.feature()).is_some_and(|known| !known.title.is_empty()) {
            if self.imported.is_none() {
                clash::note(
                    state,
                    event,
                    SUBJECT,
                    format!("it was also created as \"{}\"", excerpt(&self.title, 80)),
                );
            }
            return;
        }
        let folder = file_stem(&self.folder);
        views::claim_name(state, event, FOLDER, &folder, event.feature());
        change(state, event, |ticket| {
            (ticket.title, ticket.description, ticket.folder) =
                (self.title.clone(), self.description.clone(), folder);
            (ticket.imported_gates, ticket.extra) = (self.gates.clone(), self.extra.clone());
            if let Some(origin) = self.imported.as_ref().filter(|_| ticket.passage.is_none()) {
                (ticket.created, ticket.status) = (origin.time, self.status);
            }
        });
    }

    fn describe(&self) -> String {
        format!(
            "added the feature to the backlog: {}",
            excerpt(&self.title, 100)
        )
    }

    fn blank(&mut self) {
        (self.title, self.description, self.extra) =
            ("(redacted)".to_owned(), String::new(), Metadata::default());
    }

    fn mentions(&self) -> Mentions {
        // An imported entry keeps keys of its own, which may name files or agents.
        Mentions::none()
            .guessed_from(&json::to_line(&self.gates))
            .guessed_from(&json::to_line(&self.extra))
    }

    fn bears_on() -> &'static [Concern] {
        &[]
    }

    fn origin(&self) -> Option<&Origin> {
        self.imported.as_ref()
    }
}

/// A feature in the backlog was reworded.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct FeatureEdited {
    /// Its new title.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// Its new description.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
}

impl Action for FeatureEdited {
    fn apply(&self, state: &mut State, event: &Event) {
        change(state, event, |ticket| {
            self.title
                .iter()
                .for_each(|title| ticket.title.clone_from(title));
            self.description
                .iter()
                .for_each(|description| ticket.description.clone_from(description));
        });
    }

    fn describe(&self) -> String {
        self.title.as_ref().map_or_else(
            || "edited the feature's description".to_owned(),
            |title| format!("retitled the feature: {}", excerpt(title, 100)),
        )
    }

    fn blank(&mut self) {
        (self.title, self.description) = (None, None);
    }

    fn mentions(&self) -> Mentions {
        Mentions::none()
    }

    fn bears_on() -> &'static [Concern] {
        &[]
    }
}

/// Work on a feature began in the header's worktree, or moved there.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct FeatureStarted {
    /// How the worktree stood; absent if the feature only moved, and keeps its baseline and stages.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Baseline>,
    /// The gates that it must pass.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gates: Vec<String>,
}

impl Action for FeatureStarted {
    fn apply(&self, state: &mut State, event: &Event) {
        let worktree = event.header().worktree.clone().unwrap_or_default();
        let clashes = change(state, event, |ticket| {
            match (&mut ticket.passage, &self.baseline) {
                (None, Some(_)) => {
                    ticket.passage = Some(Passage {
                        started: event.hash(),
                        worktree,
                        gates: self.gates.clone(),
                        stages: IndexMap::new(),
                    });
                    (ticket.status, ticket.imported_gates) =
                        (BacklogStatus::InProgress, Metadata::default());
                    false
                }
                (Some(passage), None) => {
                    passage.worktree = worktree;
                    false
                }
                _ => true,
            }
        });
        if clashes {
            clash::note(
                state,
                event,
                SUBJECT,
                "it was started in two places, and the first counts".to_owned(),
            );
        } else {
            clash::settle(state, event, SUBJECT);
        }
    }

    fn describe(&self) -> String {
        if self.baseline.is_some() {
            "started the feature"
        } else {
            "moved the feature to another worktree"
        }
        .to_owned()
    }

    fn blank(&mut self) {}

    fn mentions(&self) -> Mentions {
        Mentions::none()
    }

    fn bears_on() -> &'static [Concern] {
        &[]
    }
}

/// A feature passed its gates and is done.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct FeatureCompleted {
    /// For each gate, the event that approved.
    pub approvals: IndexMap<String, Hash>,
    /// The approved files and the artifacts, which closing commits.
    pub files: Changes,
}

impl Action for FeatureCompleted {
    fn apply(&self, state: &mut State, event: &Event) {
        let holds = change(state, event, |ticket| {
            let approval = |gate: &String| {
                ticket
                    .attempt(gate)
                    .filter(|attempt| attempt.state == StageState::Approved)
                    .map(|attempt| attempt.event)
            };
            let holds = ticket.passage.as_ref().is_some_and(|passage| {
                passage
                    .gates
                    .iter()
                    .all(|gate| self.approvals.contains_key(gate))
            }) && self
                .approvals
                .iter()
                .all(|(gate, hash)| approval(gate) == Some(*hash));
            if holds {
                (ticket.status, ticket.completed) = (
                    BacklogStatus::Done,
                    Some((event.hash(), event.header().time)),
                );
            }
            holds
        });
        if holds {
            clash::settle(state, event, SUBJECT);
        } else {
            clash::note(
                state,
                event,
                SUBJECT,
                "it was closed on approvals that did not hold, and stays open".to_owned(),
            );
        }
    }

    fn describe(&self) -> String {
        format!(
            "closed the feature with {} and {}",
            counted(self.approvals.len(), "approval"),
            counted(self.files.len(), "file")
        )
    }

    fn blank(&mut self) {}

    fn mentions(&self) -> Mentions {
        Mentions::none().paths(self.files.keys())
    }

    fn bears_on() -> &'static [Concern] {
        &[]
    }
}
