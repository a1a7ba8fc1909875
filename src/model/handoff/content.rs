//! A handoff as its writer gives it.

use std::collections::BTreeMap;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Field;
use crate::error::{Error, Result};
use crate::model::Source;
use crate::text::names::words_joined;

/// How the work stands.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// There is more to do.
    #[default]
    InProgress,
    /// The work cannot go on as things are.
    Blocked,
    /// Nothing is left, and the feature closes.
    Done,
}

impl Status {
    /// The status's name, as in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::InProgress => "in_progress",
            Self::Blocked => "blocked",
            Self::Done => "done",
        }
    }

    /// What a stored status means: one that is not ours counts as in progress.
    pub(crate) fn of_stored(status: &str) -> Self {
        [Self::Blocked, Self::Done]
            .into_iter()
            .find(|known| known.as_str() == status)
            .unwrap_or_default()
    }
}

impl FromStr for Status {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match words_joined(text).as_str() {
            "in-progress" | "inprogress" | "wip" => Ok(Self::InProgress),
            "blocked" => Ok(Self::Blocked),
            "done" | "complete" | "completed" => Ok(Self::Done),
            _ => Err(Error::usage(
                format!("`{text}` is not a handoff's status"),
                "use in_progress, blocked or done",
            )),
        }
    }
}

/// A part of a handoff that fits none of its fields.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Section {
    /// Its heading; empty for text that had none.
    #[serde(default)]
    pub heading: String,
    /// Its text, as written.
    #[serde(default)]
    pub text: String,
}

impl Section {
    /// The heading of the section that keeps a document's own wording of the headings that were
    /// recognised.
    pub(crate) const HEADINGS: &str = "Headings as written";

    /// A section with this heading and text.
    pub fn new(heading: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            heading: heading.into(),
            text: text.into(),
        }
    }
}

/// A handoff to be written. Whatever is not set is empty, or on an update is kept.
#[derive(Debug, Clone, Default, PartialEq)]
#[must_use]
pub struct NewHandoff {
    pub(crate) task: Option<String>,
    /// One of ours, or what an imported file said.
    pub(crate) status: Option<String>,
    pub(crate) lists: BTreeMap<Field, Vec<String>>,
    pub(crate) notes: Option<String>,
    pub(crate) sections: Option<Vec<Section>>,
    pub(crate) feature: Option<String>,
    pub(crate) new_feature: bool,
    pub(crate) update: bool,
    pub(crate) add: bool,
    pub(crate) done: Vec<String>,
    pub(crate) dropped: Vec<String>,
    pub(crate) replaced: Vec<String>,
    pub(crate) progress_row: bool,
    pub(crate) md_path: Option<String>,
    pub(crate) jsonl_path: Option<String>,
    /// The document that it was read from.
    pub(crate) source: Option<Source>,
    /// The feature that the document names.
    pub(crate) source_feature: Option<String>,
    /// For a document that states no task, the best of its own words to know it by.
    pub(crate) suggested_task: Option<String>,
    /// The session that the document names.
    pub(crate) source_session: Option<String>,
}

impl NewHandoff {
    /// An empty handoff.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the one-line description of the whole task.
    pub fn task(self, task: impl Into<String>) -> Self {
        Self {
            task: Some(task.into()),
            ..self
        }
    }

    /// Sets how the work stands.
    pub fn status(self, status: Status) -> Self {
        Self {
            status: Some(status.as_str().to_owned()),
            ..self
        }
    }

    /// Sets one of the lists.
    pub fn list(
        mut self,
        field: Field,
        items: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.lists
            .insert(field, items.into_iter().map(Into::into).collect());
        self
    }

    /// Sets the free-form notes.
    pub fn notes(self, notes: impl Into<String>) -> Self {
        Self {
            notes: Some(notes.into()),
            ..self
        }
    }

    /// Sets the parts that fit no field.
    pub fn sections(self, sections: impl IntoIterator<Item = Section>) -> Self {
        Self {
            sections: Some(sections.into_iter().collect()),
            ..self
        }
    }

    /// Names the feature, in place of the session's last one or a slug of the task.
    pub fn feature(self, feature: impl Into<String>) -> Self {
        Self {
            feature: Some(feature.into()),
            ..self
        }
    }

    /// Starts another feature, whatever this session wrote last.
    pub fn new_feature(self, new_feature: bool) -> Self {
        Self {
            new_feature,
            ..self
        }
    }

    /// Keeps from the feature's handoff whatever this one does not set.
    pub fn update(self, update: bool) -> Self {
        Self { update, ..self }
    }

    /// Keeps all of the feature's handoff, and appends whatever this one sets. Handoffs of the
    /// feature that were written apart are joined.
    pub fn append(self, append: bool) -> Self {
        Self {
            add: append,
            ..self
        }
    }

    /// Moves next steps or items in progress to those accomplished. Each is named by its words, its
    /// number in the brief or its id. Unless this is an update, it implies [`append`](Self::append).
    pub fn done(self, items: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            done: items.into_iter().map(Into::into).collect(),
            ..self
        }
    }

    /// Removes items of any list, which are named as for [`done`](Self::done).
    pub fn drop_items(self, items: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            dropped: items.into_iter().map(Into::into).collect(),
            ..self
        }
    }

    /// Ends the decisions or constraints with these ids, which those in this handoff supersede.
    /// Unless this is an update or sets the task, it implies [`append`](Self::append).
    pub fn replaces(self, ids: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            replaced: ids.into_iter().map(Into::into).collect(),
            ..self
        }
    }

    /// Also adds a row to the progress table.
    pub fn progress_row(self, progress_row: bool) -> Self {
        Self {
            progress_row,
            ..self
        }
    }

    /// Renders the handoff to this path in the project.
    pub fn md_path(self, path: impl Into<String>) -> Self {
        Self {
            md_path: Some(path.into()),
            ..self
        }
    }

    /// Appends the handoff to the JSONL file at this path in the project.
    pub fn jsonl_path(self, path: impl Into<String>) -> Self {
        Self {
            jsonl_path: Some(path.into()),
            ..self
        }
    }
}

impl NewHandoff {
    /// Whether what it sets is appended to the feature's handoff.
    pub(crate) fn appends(&self) -> bool {
        let only_replaces = !self.replaced.is_empty() && self.task.is_none();
        self.add || (!self.update && (self.ends_items() || only_replaces))
    }

    /// Whether it builds on the feature's handoff, rather than starting afresh.
    pub(crate) fn keeps_earlier(&self) -> bool {
        self.update || self.appends()
    }

    pub(crate) fn ends_items(&self) -> bool {
        !self.done.is_empty() || !self.dropped.is_empty()
    }

    /// The items that it sets in a list.
    pub(crate) fn given(&self, field: Field) -> &[String] {
        self.lists.get(&field).map_or(&[], Vec::as_slice)
    }
}
