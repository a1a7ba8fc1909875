//! What every event body can do, and the table of event types.

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::State;
use super::{
    correction, dispatch, feature, handoff, index, items, journal, memory, oversight, progress,
    role, ticket,
};
use crate::event::{Event, FORMAT, Hash, Timestamp};
use crate::text::json;

/// The meaning of a stored body.
pub trait Action {
    /// Folds the event into the state. It cannot fail, whatever the state holds.
    fn apply(&self, state: &mut State, event: &Event);

    /// What the actor did, as the rest of a sentence.
    fn describe(&self) -> String;

    /// Empties the prose, and keeps ids, verdicts and links.
    fn blank(&mut self);

    fn origin(&self) -> Option<&Origin> {
        None
    }
}

/// A body with its name in the ledger.
pub trait Body: Action + Serialize + DeserializeOwned + JsonSchema {
    const TYPE: &str;
}

/// Where an imported record came from.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Origin {
    /// Made from the source's text. Of a feature's events with one key, only the first counts.
    pub key: Hash,
    /// When the record was first made.
    pub time: Timestamp,
    /// Who made it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub actor: Option<String>,
    /// The session that made it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// The branch that it names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// The commit that it names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// The event, not known here at the time, of which the source is a view. That event supersedes this one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stands_in_for: Option<Hash>,
}

/// The file that a record was read from.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Source {
    /// The file's path in the project, or its bare name if it lies outside.
    pub path: String,
    /// The record's text, decoded and with secrets masked.
    pub text: String,
}

/// An event that has been decided on, and is not yet in a chain.
#[derive(Debug, Clone)]
pub struct Draft {
    pub kind: &'static str,
    pub feature: Option<String>,
    pub body: String,
    pub author: Author,
}

/// Whose session, branch and commit an event's header carries.
#[derive(Debug, Clone, PartialEq)]
pub enum Author {
    /// Whoever runs the command. `session` counts only if they name none.
    Caller { session: Option<String> },
    /// A file was edited here, by a session that it may name.
    Editor { session: Option<String> },
    /// The record was made elsewhere, so the header says nothing of here.
    Elsewhere,
}

impl Draft {
    pub fn new<B: Body>(feature: Option<&str>, body: &B) -> Self {
        let author = if body.origin().is_some() {
            Author::Elsewhere
        } else {
            Author::Caller { session: None }
        };
        Self {
            kind: B::TYPE,
            feature: feature.map(str::to_owned),
            body: json::to_line(body),
            author,
        }
    }
}

/// The event's body as a `B`, if it is one that this release understands.
pub fn body_of<B: Body>(event: &Event) -> Option<B> {
    let header = event.header();
    (header.kind == B::TYPE && header.v == FORMAT)
        .then(|| serde_json::from_str(event.body()?).ok())?
}

/// One type of event.
pub struct EventType {
    pub name: &'static str,
    pub parse: fn(&str) -> Option<Box<dyn Action>>,
    pub blanked: fn(&str) -> Option<String>,
    pub schema: fn(&mut SchemaGenerator) -> Schema,
}

impl EventType {
    const fn of<B: Body + 'static>() -> Self {
        Self {
            name: B::TYPE,
            parse: |body| Some(Box::new(serde_json::from_str::<B>(body).ok()?)),
            blanked: |body| {
                let mut body: B = serde_json::from_str(body).ok()?;
                body.blank();
                Some(json::to_line(&body))
            },
            schema: B::json_schema,
        }
    }

    pub fn of_event(event: &Event) -> Option<&'static Self> {
        let header = event.header();
        EVENT_TYPES
            .iter()
            .find(|known| known.name == header.kind && header.v == FORMAT)
    }
}

macro_rules! event_types {
    ($($name:literal => $body:ty,)*) => {
        $(impl Body for $body {
            const TYPE: &str = $name;
        })*

        pub const EVENT_TYPES: &[EventType] = &[$(EventType::of::<$body>()),*];
    };
}

event_types! {
    "handoff.written" => handoff::HandoffWritten,
    "progress.logged" => progress::ProgressLogged,
    "question.answered" => items::QuestionAnswered,
    "item.forgotten" => items::ItemForgotten,
    "feature.closed" => feature::FeatureClosed,
    "feature.abandoned" => feature::FeatureAbandoned,
    "feature.reopened" => feature::FeatureReopened,
    "index.created" => index::IndexCreated,
    "output.added" => index::OutputAdded,
    "files.added" => index::FilesAdded,
    "path.removed" => index::PathRemoved,
    "context.written" => role::ContextWritten,
    "journal.created" => journal::JournalCreated,
    "journal.updated" => journal::JournalUpdated,
    "decision.made" => journal::DecisionMade,
    "memory.saved" => memory::MemorySaved,
    "feature.created" => ticket::FeatureCreated,
    "feature.edited" => ticket::FeatureEdited,
    "feature.started" => ticket::FeatureStarted,
    "feature.completed" => ticket::FeatureCompleted,
    "text.adopted" => ticket::TextAdopted,
    "stage.started" => ticket::StageStarted,
    "stage.finished" => ticket::StageFinished,
    "stage.rejected" => ticket::StageRejected,
    "stage.blocked" => ticket::StageBlocked,
    "stage.failed" => ticket::StageFailed,
    "stage.cancelled" => ticket::StageCancelled,
    "dispatch.created" => dispatch::DispatchCreated,
    "dispatch.amended" => dispatch::DispatchAmended,
    "dispatch.claimed" => dispatch::DispatchClaimed,
    "dispatch.cancelled" => dispatch::DispatchCancelled,
    "dispatch.returned" => dispatch::DispatchReturned,
    "dispatch.verified" => dispatch::DispatchVerified,
    "access.denied" => oversight::AccessDenied,
    "changes.noted" => oversight::ChangesNoted,
    "ledger.repaired" => correction::LedgerRepaired,
    "event.redacted" => correction::EventRedacted,
}
