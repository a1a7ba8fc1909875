//! The table of event types, and what it lets us tell of any event.
//!
//! To add a type, write its body and its [`Action`] beside the others of its protocol, and add a
//! line to the table below.

use schemars::{Schema, SchemaGenerator};

use super::{Action, Body, Concern, Mentions};
use super::{
    check, correction, dispatch, handoff, index, items, journal, lifecycle, memory, oversight,
    progress, role, ticket, undo,
};
use crate::event::{Event, FORMAT};
use crate::text::json;

/// One type of event.
pub struct EventType {
    pub name: &'static str,
    /// Reads a body of this type.
    pub parse: fn(&str) -> Option<Box<dyn Action>>,
    /// Gives a body of this type without its prose.
    pub blanked: fn(&str) -> Option<String>,
    pub schema: fn(&mut SchemaGenerator) -> Schema,
    mentions: fn(&str) -> Option<Mentions>,
    concerns: fn() -> &'static [Concern],
}

impl EventType {
    const fn of<B: Body + 'static>() -> Self {
        Self {
            name: B::TYPE,
            parse: parse::<B>,
            blanked: blanked::<B>,
            schema: B::json_schema,
            mentions: declared_mentions::<B>,
            concerns: B::bears_on,
        }
    }

    /// The event's type, if this release knows both it and the event's format.
    pub fn of_event(event: &Event) -> Option<&'static Self> {
        let header = event.header();
        if header.v != FORMAT {
            return None;
        }
        EVENT_TYPES.iter().find(|known| known.name == header.kind)
    }

    pub fn bears_on(&self, concern: Concern) -> bool {
        (self.concerns)().contains(&concern)
    }
}

fn parse<B: Body + 'static>(body: &str) -> Option<Box<dyn Action>> {
    let body: B = serde_json::from_str(body).ok()?;
    Some(Box::new(body))
}

fn blanked<B: Body>(body: &str) -> Option<String> {
    let mut body: B = serde_json::from_str(body).ok()?;
    body.blank();
    Some(json::to_line(&body))
}

/// What the body says that it mentions. A body with keys from a later release gives `None`, since
/// its type cannot speak for those.
fn declared_mentions<B: Body>(body: &str) -> Option<Mentions> {
    let mut has_unknown_keys = false;
    let mut deserializer = serde_json::Deserializer::from_str(body);
    let body: B = serde_ignored::deserialize(&mut deserializer, |path| {
        // Every stored body has a salt, which is no part of its type.
        let is_salt = matches!(path, serde_ignored::Path::Map { key, .. } if key == "salt");
        has_unknown_keys |= !is_salt;
    })
    .ok()?;

    if has_unknown_keys {
        return None;
    }
    Some(body.mentions())
}

/// Reads `body`, which is the event's own or the one that a redaction left for it.
pub fn action_of(event: &Event, body: &str) -> Option<Box<dyn Action>> {
    let event_type = EventType::of_event(event)?;
    (event_type.parse)(body)
}

/// The roles and files that an event of any type is about.
pub fn mentions_of(event: &Event) -> Mentions {
    let Some(body) = event.body() else {
        return Mentions::none();
    };
    EventType::of_event(event)
        .and_then(|event_type| (event_type.mentions)(body))
        .unwrap_or_else(|| Mentions::none().guessed_from(body))
}

/// The event as a sentence that follows its actor's name.
pub fn describe(event: &Event) -> String {
    let kind = &event.header().kind;
    let Some(body) = event.body() else {
        return format!("recorded {kind}, whose text was removed");
    };
    match action_of(event, body) {
        Some(action) => action.describe(),
        None => format!("recorded {kind}, which this version does not read"),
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
    "action.undone" => undo::ActionUndone,
    "feature.closed" => lifecycle::FeatureClosed,
    "feature.abandoned" => lifecycle::FeatureAbandoned,
    "feature.reopened" => lifecycle::FeatureReopened,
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
    "leftovers.saved" => ticket::LeftoversSaved,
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
    "read.noted" => oversight::ReadNoted,
    "changes.noted" => oversight::ChangesNoted,
    "check.ran" => check::CheckRan,
    "ledger.repaired" => correction::LedgerRepaired,
    "event.redacted" => correction::EventRedacted,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::testing::{Given, frozen_events};
    use crate::model::{Author, Draft};

    /// The first release found mentions by their keys, and `log` must go on finding the same.
    #[test]
    fn released_types_mention_what_their_keys_show() {
        for event in frozen_events() {
            let Some(body) = event.body() else { continue };
            let event_type = EventType::of_event(&event).unwrap();

            let declared = (event_type.mentions)(body);
            let guessed = Mentions::none().guessed_from(body);
            assert_eq!(declared, Some(guessed), "{}", event_type.name);
        }
    }

    #[test]
    fn what_a_later_release_wrote_is_found_by_its_keys() {
        let body = r#"{"text":"t","role":"tester","checked":[{"path":"./a.rs"}]}"#;
        for kind in ["check.run", "memory.saved"] {
            let event = Given::default().record(Draft {
                kind,
                feature: None,
                body: body.to_owned(),
                author: Author::Elsewhere,
            });

            let mentions = mentions_of(&event);
            assert_eq!(mentions.roles, ["tester"], "{kind}");
            assert_eq!(mentions.paths, ["a.rs"], "{kind}");
        }
    }
}
