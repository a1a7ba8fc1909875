//! Adding features to the backlog, rewording them and starting them.

use crate::error::{Error, Result};
use crate::event::{Hash, random_bytes};
use crate::ledger::{Ledger, Receipt};
use crate::limits;
use crate::model::ticket::{self, FeatureEdited, backlog};
use crate::query::stages::decide_start;

/// What a feature in the backlog is about.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct NewFeature {
    title: Option<String>,
    description: Option<String>,
}

impl NewFeature {
    /// Nothing set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Says what it is, in a line.
    pub fn title(self, title: impl Into<String>) -> Self {
        Self {
            title: Some(title.into()),
            ..self
        }
    }

    /// Says what is wanted.
    pub fn description(self, description: impl Into<String>) -> Self {
        Self {
            description: Some(description.into()),
            ..self
        }
    }

    fn check(&self) -> Result<()> {
        if let Some(title) = &self.title {
            limits::check_not_blank("title", title)?;
        }

        let texts = self.title.iter().chain(&self.description);
        limits::check_document_size("the feature's text", texts.map(String::len).sum())
    }
}

impl Ledger {
    /// Adds a feature to the backlog. Without an id it gets a random one, which no other clone will
    /// make.
    pub fn new_feature(&self, id: Option<&str>, new: &NewFeature) -> Result<Receipt> {
        new.check()?;
        let Some(title) = new.title.as_deref().or(id) else {
            return Err(Error::usage(
                "the feature has neither an id nor a title",
                "give an ID or --title",
            ));
        };
        let description = new.description.as_deref().unwrap_or_default();

        let id = match id {
            Some(id) => id.to_owned(),
            None => format!("F-{:.10}", Hash(random_bytes(format_args!("feature"))?)),
        };
        limits::check_name("feature", &id)?;

        self.change_tickets(|work| {
            let draft = work
                .ask(|snapshot| backlog::decide_create(&snapshot.state, &id, title, description))?;
            work.conclude(draft)
        })
    }

    /// Changes a feature's title or description.
    pub fn edit_feature(&self, id: &str, edit: &NewFeature) -> Result<Receipt> {
        edit.check()?;
        if edit.title.is_none() && edit.description.is_none() {
            return Err(Error::usage(
                "there is nothing to change",
                "give --title or --description",
            ));
        }

        let edit = FeatureEdited {
            title: edit.title.clone(),
            description: edit.description.clone(),
        };
        self.change_tickets(|work| {
            let draft = work.ask_aloud(|snapshot, messages| {
                backlog::decide_edit(&snapshot.state, id, &edit, messages)
            })?;
            work.conclude(draft)
        })
    }

    /// Starts a feature in this worktree, or moves it here from another. From then on it closes
    /// only through its gates.
    pub fn start_feature(&self, id: &str) -> Result<Receipt> {
        self.change_tickets(|work| {
            let commit = work.checkout.commit.clone();
            let draft = work.ask_aloud(|snapshot, messages| {
                let ticket = ticket::require(&snapshot.state, id)?;
                decide_start(
                    snapshot,
                    &self.project,
                    commit.as_deref(),
                    &ticket,
                    messages,
                )
            })?;
            work.conclude(draft)
        })
    }
}
