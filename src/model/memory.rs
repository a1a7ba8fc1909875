//! Durable memory: what is worth knowing beyond one feature, kept until it is forgotten.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::items::{self, Held, ItemKind};
use super::rules::{self, Pin};
use super::{Action, Concern, Mentions, State};
use crate::error::{Error, Result};
use crate::event::{Event, Hash, Timestamp};
use crate::text::excerpt;

/// What sort of thing is remembered.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum MemoryKind {
    /// A choice, and why.
    Decision,
    /// How a fault was put right.
    Fix,
    /// Something found out.
    #[default]
    Discovery,
    /// How things are done here.
    Convention,
    /// A trap.
    Gotcha,
    /// A fact about the machines or tools.
    Environment,
}

impl MemoryKind {
    /// The kind's name, as in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Decision => "decision",
            Self::Fix => "fix",
            Self::Discovery => "discovery",
            Self::Convention => "convention",
            Self::Gotcha => "gotcha",
            Self::Environment => "environment",
        }
    }
}

impl FromStr for MemoryKind {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let word = text.trim().to_lowercase();
        serde_json::from_value(word.into()).map_err(|_| {
            Error::usage(
                format!("`{text}` is not a kind of memory"),
                "use decision, fix, discovery, convention, gotcha or environment",
            )
        })
    }
}

/// Something that `recall` found: a memory, or a feature's decision, constraint, dead end or answer.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Memory {
    /// The id that `forget` takes.
    pub id: String,
    /// What sort of thing it is. A constraint counts as a convention, a dead end as a gotcha, and
    /// an answer as a discovery.
    pub kind: MemoryKind,
    /// What it says. An answer follows its question, and a reason its decision.
    pub text: String,
    /// True if `text` is only the part that matched; the event has all of it.
    pub truncated: bool,
    /// Its tags.
    pub tags: Vec<String>,
    /// The feature during which it was saved.
    pub feature: Option<String>,
    /// When it was saved.
    pub time: Timestamp,
    /// The event that holds it.
    pub hash: Hash,
    /// Whether it is a memory, or which of a feature's items.
    pub item_kind: ItemKind,
    /// False once it has been forgotten, replaced or taken back.
    pub stands: bool,
    /// Whether it is a rule of the project.
    pub pinned: bool,
}

/// Something was remembered. It replaces the feature's earlier memory of the same text.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct MemorySaved {
    /// What it says.
    pub text: String,
    /// What sort of thing it is.
    #[serde(default)]
    pub kind: MemoryKind,
    /// Words to find it by.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    #[doc = "True if it is a rule of the project. A memory that replaces a rule is one too, with \
        the same paths, unless it has this key itself."]
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub pinned: bool,
    /// The files, folders and globs that the rule is about, from the project's top.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
}

impl Action for MemorySaved {
    fn apply(&self, state: &mut State, event: &Event) {
        let pin = self.pinned.then(|| Pin::new(event, &self.paths));
        rules::pin_anew(state, event, &self.text, pin);

        let held = Held::new(event, ItemKind::Memory, 0, &self.text);
        items::hold_anew(state, held, event);
    }

    fn describe(&self) -> String {
        let text = excerpt(&self.text, 100);
        if self.pinned {
            return format!("pinned a rule: {text}");
        }
        format!("remembered ({}): {text}", self.kind.as_str())
    }

    fn blank(&mut self) {
        self.text.clear();
        self.tags.clear();
        self.paths.clear();
    }

    fn mentions(&self) -> Mentions {
        Mentions::none().paths(&self.paths)
    }

    fn bears_on() -> &'static [Concern] {
        &[]
    }
}
