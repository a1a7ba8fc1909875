//! The events that add a ticket to the backlog and edit it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::cells::{FOLDER, change, find, note_clash};
use super::links::{AFTER_KEY, Links, PARENT_KEY, PRIORITY_KEY};
use super::record::Ticket;
use crate::event::Event;
use crate::model::feature::BacklogStatus;
use crate::model::index::Metadata;
use crate::model::names::REDACTED;
use crate::model::{Action, Concern, Mentions, Origin, State, views};
use crate::text::names::file_stem;
use crate::text::{excerpt, json};

/// The key among a ticket's `extra` that names the tracker which it came from.
pub const IMPORTED_FROM: &str = "imported_from";

/// What a redaction leaves of an imported entry's other keys: only that it came from a tracker, since
/// no gate of ours is expected to have passed a ticket that was done there.
fn blanked_extra(extra: &Metadata) -> Metadata {
    let mut blanked = Metadata::default();
    if extra.get(IMPORTED_FROM).is_some() {
        blanked.set(IMPORTED_FROM, &REDACTED);
    }
    blanked
}

/// A feature entered the backlog.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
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
    /// The features that must be done before it starts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<String>,
    /// The feature that it is a part of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
    /// From 0, the most urgent, to 4. Left out, it is 2.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub priority: Option<u8>,
    /// Why it is not offered as ready, if the tracker that it came from held it back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub on_hold: Option<String>,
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

impl FeatureCreated {
    /// A backlog file's entry has its links among its other keys.
    pub fn links(&self) -> Links {
        let mut links = Links {
            after: self.after.clone(),
            parent: self.parent.clone(),
            priority: self.priority,
            on_hold: self.on_hold.clone(),
        };
        links.fill_from(&self.extra);
        links
    }
}

impl Action for FeatureCreated {
    fn apply(&self, state: &mut State, event: &Event) {
        // If another of the ticket's events arrived first, the ticket exists but has no title yet.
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
            ticket.links = self.links();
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
        self.gates = Metadata::default();

        // Its place in the backlog is no text, and an imported entry has that among its other keys.
        let links = self.links();
        self.after = links.after;
        self.parent = links.parent;
        self.priority = links.priority;
        if links.on_hold.is_some() {
            self.on_hold = Some(REDACTED.to_owned());
        }
        self.extra = blanked_extra(&self.extra);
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

/// A feature in the backlog was changed.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct FeatureEdited {
    /// Its new title.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// Its new description.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// All the features that it now waits for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<Vec<String>>,
    /// Its new parent; empty for none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
    /// Its new priority.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub priority: Option<u8>,
    /// Present if an imported file says that it is closed. That counts only while it is pending.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub closed_elsewhere: Option<ClosedElsewhere>,
}

/// What an imported file says of a feature that it shows as closed.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ClosedElsewhere {
    /// Done or abandoned.
    pub status: BacklogStatus,
    /// What it says of the gates. That opens none.
    #[serde(default, skip_serializing_if = "Metadata::is_empty")]
    pub gates: Metadata,
    /// The entry's other keys.
    #[serde(default, skip_serializing_if = "Metadata::is_empty")]
    pub extra: Metadata,
}

impl FeatureEdited {
    pub fn rewords(&self) -> bool {
        self.title.is_some() || self.description.is_some()
    }

    pub fn relinks(&self) -> bool {
        self.after.is_some() || self.parent.is_some()
    }

    /// Gives the ticket its new links. What an imported entry said of them no longer holds.
    pub(super) fn relink(&self, ticket: &mut Ticket) {
        let imported = ticket.extra.members_mut();

        if let Some(after) = &self.after {
            ticket.links.after.clone_from(after);
            imported.shift_remove(AFTER_KEY);
        }
        if let Some(parent) = &self.parent {
            ticket.links.parent = (!parent.is_empty()).then(|| parent.clone());
            imported.shift_remove(PARENT_KEY);
        }
        if let Some(priority) = self.priority {
            ticket.links.priority = Some(priority);
            imported.shift_remove(PRIORITY_KEY);
            ticket.links.lift_hold(&mut ticket.extra);
        }
        ticket.was_relinked |= self.relinks();
    }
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
            self.relink(ticket);

            if let Some(closed) = &self.closed_elsewhere
                && ticket.status == BacklogStatus::Pending
                && closed.status != BacklogStatus::InProgress
            {
                ticket.status = closed.status;
                ticket.parked = None;
                ticket.imported_gates = closed.gates.clone();
                let extra = closed.extra.members().clone();
                ticket.extra.members_mut().extend(extra);
            }
        });
    }

    fn describe(&self) -> String {
        if let Some(closed) = &self.closed_elsewhere {
            return format!("found the feature {} elsewhere", closed.status.as_str());
        }

        match &self.title {
            Some(title) => format!("retitled the feature: {}", excerpt(title, 100)),
            None if self.relinks() || self.priority.is_some() => {
                "changed the feature's place in the backlog".to_owned()
            }
            None => "edited the feature's description".to_owned(),
        }
    }

    fn blank(&mut self) {
        self.title = None;
        self.description = None;
        if let Some(closed) = &mut self.closed_elsewhere {
            closed.extra = blanked_extra(&closed.extra);
        }
    }

    fn mentions(&self) -> Mentions {
        Mentions::none()
    }

    fn bears_on() -> &'static [Concern] {
        &[]
    }
}
