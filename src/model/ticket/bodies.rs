//! A ticket's life as it is stored: created, edited, started and completed.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::cells::{FOLDER, change, find, note_clash, settle_clash};
use super::record::{Ticket, WorkflowRun};
use crate::event::{Event, Hash};
use crate::model::changes::{Baseline, Changes};
use crate::model::feature::BacklogStatus;
use crate::model::index::Metadata;
use crate::model::names::REDACTED;
use crate::model::{Action, Concern, Mentions, Origin, State, views};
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
        // A ticket that another of its events had to make has no title yet.
        let is_duplicate =
            find(state, event.feature()).is_some_and(|known| !known.title.is_empty());
        if is_duplicate {
            // Two clones that import the same backlog do not disagree.
            if self.imported.is_none() {
                let title = excerpt(&self.title, 80);
                note_clash(state, event, format!("it was also created as \"{title}\""));
            }
            return;
        }

        let folder = file_stem(&self.folder);
        views::claim_name(state, event, FOLDER, &folder, event.feature());

        change(state, event, |ticket| {
            ticket.title = self.title.clone();
            ticket.description = self.description.clone();
            ticket.folder = folder;
            ticket.imported_gates = self.gates.clone();
            ticket.extra = self.extra.clone();

            if let Some(origin) = &self.imported
                && ticket.run.is_none()
            {
                ticket.created = origin.time;
                ticket.status = self.status;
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
        self.title = REDACTED.to_owned();
        self.description.clear();
        self.extra = Metadata::default();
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
            if let Some(title) = &self.title {
                ticket.title.clone_from(title);
            }
            if let Some(description) = &self.description {
                ticket.description.clone_from(description);
            }
        });
    }

    fn describe(&self) -> String {
        match &self.title {
            Some(title) => format!("retitled the feature: {}", excerpt(title, 100)),
            None => "edited the feature's description".to_owned(),
        }
    }

    fn blank(&mut self) {
        self.title = None;
        self.description = None;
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

impl FeatureStarted {
    /// Whether the event fits the ticket: work can begin only once, and move only after that.
    fn fits(&self, ticket: &Ticket) -> bool {
        self.baseline.is_some() == ticket.run.is_none()
    }

    fn begin_or_move(&self, ticket: &mut Ticket, event: &Event) {
        let worktree = event.header().worktree.clone().unwrap_or_default();
        if let Some(run) = &mut ticket.run {
            run.worktree = worktree;
            return;
        }

        ticket.run = Some(WorkflowRun {
            started: event.hash(),
            worktree,
            gates: self.gates.clone(),
            stages: IndexMap::new(),
        });
        ticket.status = BacklogStatus::InProgress;
        ticket.imported_gates = Metadata::default();
    }
}

impl Action for FeatureStarted {
    fn apply(&self, state: &mut State, event: &Event) {
        let took_effect = change(state, event, |ticket| {
            let fits = self.fits(ticket);
            if fits {
                self.begin_or_move(ticket, event);
            }
            fits
        });

        if took_effect {
            settle_clash(state, event);
        } else {
            let message = "it was started in two places, and the first counts";
            note_clash(state, event, message);
        }
    }

    fn describe(&self) -> String {
        match self.baseline {
            Some(_) => "started the feature".to_owned(),
            None => "moved the feature to another worktree".to_owned(),
        }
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

impl FeatureCompleted {
    /// Whether it names an approval for every gate, and each is still that gate's last word. A
    /// rejection from another machine may have come between.
    fn approvals_hold(&self, ticket: &Ticket) -> bool {
        let Some(run) = &ticket.run else {
            return false;
        };

        let mut gates = run.gates.iter();
        let names_every_gate = gates.all(|gate| self.approvals.contains_key(gate));

        let mut approvals = self.approvals.iter();
        names_every_gate && approvals.all(|(gate, hash)| ticket.approval(gate) == Some(*hash))
    }
}

impl Action for FeatureCompleted {
    fn apply(&self, state: &mut State, event: &Event) {
        let took_effect = change(state, event, |ticket| {
            let holds = self.approvals_hold(ticket);
            if holds {
                ticket.status = BacklogStatus::Done;
                ticket.completed = Some((event.hash(), event.header().time));
            }
            holds
        });

        if took_effect {
            settle_clash(state, event);
        } else {
            let message = "it was closed on approvals that did not hold, and stays open";
            note_clash(state, event, message);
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
