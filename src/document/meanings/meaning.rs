//! What a heading can mean.

use serde::Deserialize;

use crate::model::handoff::Field;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Meaning {
    Notes,
    Task,
    Status,
    Date,
    Branch,
    Commit,
    Session,
    /// Holds the four kinds of search hint.
    Hints,
    /// A list whose check boxes say what is done and what is next.
    Checklist,
    /// Prose on how things stand, which may hold labelled parts.
    State,
    Other,
    /// The document's own title.
    #[serde(skip)]
    Title,
    #[serde(untagged)]
    List(Field),
}

impl Meaning {
    /// The meaning of this name in `headings.toml` or a project's configuration.
    pub fn named(name: &str) -> Option<Self> {
        serde_json::from_value(name.into()).ok()
    }

    /// Whether the text under it becomes a field of the handoff, whatever it says.
    pub fn is_content(self) -> bool {
        matches!(self, Self::List(_) | Self::Notes)
    }

    /// Whether a view has a section of this meaning.
    pub fn is_part(self) -> bool {
        self.is_content() || self == Self::Hints
    }

    /// Whether the text under it is a single value that fits on a line.
    pub fn is_one_value(self) -> bool {
        matches!(
            self,
            Self::Status | Self::Date | Self::Branch | Self::Commit | Self::Session
        )
    }
}
