//! Adding features to the backlog, and editing them.

use indexmap::IndexSet;

use crate::error::{Error, Result};
use crate::event::{Hash, random_bytes};
use crate::ledger::{Inputs, Ledger, Receipt};
use crate::limits;
use crate::model::ticket::{FeatureCreated, FeatureEdited, LEAST_URGENT, backlog};

/// What a feature in the backlog is about, and where it stands there.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct NewFeature {
    title: Option<String>,
    description: Option<String>,
    after: Option<Vec<String>>,
    parent: Option<String>,
    priority: Option<u8>,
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

    /// Names all the features that must be done before it starts. An edit replaces the earlier ones.
    pub fn after(self, ids: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let distinct: IndexSet<String> = ids.into_iter().map(Into::into).collect();
        Self {
            after: Some(distinct.into_iter().filter(|id| !id.is_empty()).collect()),
            ..self
        }
    }

    /// Makes it a part of another feature, which then waits for it. An empty id says of none.
    pub fn parent(self, id: impl Into<String>) -> Self {
        Self {
            parent: Some(id.into()),
            ..self
        }
    }

    /// Says how urgent it is, from 0, the most, to 4. The usual is 2.
    pub fn priority(self, priority: u8) -> Self {
        Self {
            priority: Some(priority),
            ..self
        }
    }

    fn check(&self) -> Result<()> {
        if let Some(priority) = self.priority
            && priority > LEAST_URGENT
        {
            return Err(Error::usage(
                format!("{priority} is no priority"),
                "give one from 0, the most urgent, to 4",
            ));
        }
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

        let id = match id {
            Some(id) => id.to_owned(),
            None => format!("F-{:.10}", Hash(random_bytes(format_args!("feature"))?)),
        };
        limits::check_name("feature", &id)?;

        self.record(&Inputs::for_tickets(), |cx| {
            let body = FeatureCreated {
                title: title.to_owned(),
                description: new.description.clone().unwrap_or_default(),
                after: new.after.clone().unwrap_or_default(),
                parent: new.parent.clone().filter(|id| !id.is_empty()),
                priority: new.priority,
                ..FeatureCreated::default()
            };
            backlog::decide_create(cx.state, &id, body)
        })
    }

    /// Changes what is set in `edit`, and leaves the rest of the feature as it is.
    pub fn edit_feature(&self, id: &str, edit: &NewFeature) -> Result<Receipt> {
        edit.check()?;
        let edit = FeatureEdited {
            title: edit.title.clone(),
            description: edit.description.clone(),
            after: edit.after.clone(),
            parent: edit.parent.clone(),
            priority: edit.priority,
            closed_elsewhere: None,
        };
        if !edit.rewords() && !edit.relinks() && edit.priority.is_none() {
            return Err(Error::usage(
                "there is nothing to change",
                "give --title, --description, --after, --parent or --priority",
            ));
        }

        self.record(&Inputs::for_tickets(), |cx| {
            cx.with_messages(|messages| backlog::decide_edit(cx.state, id, &edit, messages))
        })
    }
}
