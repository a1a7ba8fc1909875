//! Items as readers get them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::event::{Event, Hash, Timestamp};
use crate::text::excerpt;

/// What sort of thing an [`Item`] is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ItemKind {
    /// A question that waits for an answer.
    Question,
    /// The answer to a question.
    Answer,
    /// A choice that was made.
    Decision,
    /// A rule that the work must keep.
    Constraint,
    /// Something that was tried and did not work.
    FailedApproach,
    /// Something remembered across features.
    Memory,
}

impl ItemKind {
    pub(super) const ALL: [Self; 6] = [
        Self::Question,
        Self::Answer,
        Self::Decision,
        Self::Constraint,
        Self::FailedApproach,
        Self::Memory,
    ];

    /// What stands for the kind in an item's id.
    pub(super) fn letter(self) -> &'static str {
        match self {
            Self::Question => "q",
            Self::Answer => "a",
            Self::Decision => "d",
            Self::Constraint => "c",
            Self::FailedApproach => "f",
            Self::Memory => "m",
        }
    }
}

/// Something recorded that still holds, with the id by which commands name it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Item {
    /// The start of its event's hash and its position there, such as `5f0c2a91-q1`.
    pub id: String,
    /// What sort of item it is.
    pub kind: ItemKind,
    /// What it says.
    pub text: String,
    /// When it was recorded.
    pub time: Timestamp,
    /// The feature that it belongs to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub feature: Option<String>,
    /// For an answer, its question.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub question: Option<String>,
    /// For a question or an answer, the role that asked, with any scope after a colon; none if a
    /// handoff did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    /// For a decision, the reason given with it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rationale: Option<String>,
}

impl Item {
    /// The text, followed by the rationale if there is one.
    pub(crate) fn with_reason(&self) -> String {
        match &self.rationale {
            Some(reason) => format!("{} — {reason}", self.text),
            None => self.text.clone(),
        }
    }
}

/// A question that has been answered.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Answer {
    /// The id that `forget` takes.
    pub id: String,
    /// What was asked; empty if the answer named no question.
    pub question: String,
    /// What was answered.
    pub answer: String,
}

impl From<Item> for Answer {
    fn from(item: Item) -> Self {
        Self {
            id: item.id,
            question: item.question.unwrap_or_default(),
            answer: item.text,
        }
    }
}

impl Answer {
    pub(crate) fn in_a_line(&self) -> String {
        let question = excerpt(&self.question, usize::MAX);
        let answer = excerpt(&self.answer, usize::MAX);
        if question.is_empty() {
            return answer;
        }
        format!("{question} → {answer}")
    }
}

/// Names an item by the event that made it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ItemRef {
    /// The event's hash.
    pub event: Hash,
    /// Which of the event's lists holds the item.
    pub kind: ItemKind,
    /// The item's position in that list, from 1.
    pub position: u32,
}

impl ItemRef {
    /// The item at `index`, from 0, in the event's list of this kind.
    pub fn new(event: &Event, kind: ItemKind, index: usize) -> Self {
        Self {
            event: event.hash(),
            kind,
            position: u32::try_from(index + 1).unwrap_or(u32::MAX),
        }
    }

    /// The id that people see and type, such as `5f0c2a91-q1`.
    pub fn short_id(self) -> String {
        format!("{:.8}-{}{}", self.event, self.kind.letter(), self.position)
    }
}
