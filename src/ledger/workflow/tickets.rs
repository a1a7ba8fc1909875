//! Adding features to the backlog, rewording them and starting them.

use crate::error::{Error, Result};
use crate::event::{Hash, random_bytes};
use crate::ledger::{Inputs, Ledger, Receipt};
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

        self.record(&Inputs::for_tickets(), |cx| {
            backlog::decide_create(cx.state, &id, title, description)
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
        self.record(&Inputs::for_tickets(), |cx| {
            cx.with_messages(|messages| backlog::decide_edit(cx.state, id, &edit, messages))
        })
    }

    /// Starts a feature in this worktree, or moves it here from another. From then on it closes
    /// only through its gates.
    pub fn start_feature(&self, id: &str) -> Result<Receipt> {
        self.record(&Inputs::for_tickets(), |cx| {
            let ticket = ticket::require(cx.state, id)?;
            cx.with_messages(|messages| {
                decide_start(cx.snapshot, cx.project, cx.commit(), &ticket, messages)
            })
        })
    }
}
