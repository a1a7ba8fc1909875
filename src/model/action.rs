//! What every event body can do.

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Mentions, Origin, State, Step};
use crate::event::{Event, FORMAT};
use crate::text::json;

/// The meaning of a stored body.
pub trait Action {
    /// Folds the event into the state. It cannot fail, whatever the state holds.
    fn apply(&self, state: &mut State, event: &Event);

    /// What the actor did, as the rest of a sentence.
    fn describe(&self) -> String;

    /// Empties the prose, and keeps ids, verdicts and links.
    fn blank(&mut self);

    /// The roles and files that the event is about, by which `log` finds it. Files that were only
    /// there, or only allowed, are not among them.
    fn mentions(&self) -> Mentions;

    /// What events of this type bear on. It takes no `self`, because it matters most for an event
    /// whose body is gone or cannot be read.
    fn bears_on() -> &'static [Concern]
    where
        Self: Sized;

    /// The piece of work that the event records, for `why` and the report. An event whose `apply`
    /// notes that it produced files must give one, or `why` fails on those files.
    fn step(&self, _event: &Event) -> Option<Step> {
        None
    }

    /// Where the record was first made, if it was imported.
    fn origin(&self) -> Option<&Origin> {
        None
    }
}

/// Something that code outside a protocol must know a type of event to bear on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Concern {
    /// Whether a gate is open. While such an event cannot be read, its feature's gates stay shut.
    Gates,
    /// How the feature's handoff reads.
    Handoff,
}

/// A body with its name in the ledger.
pub trait Body: Action + Serialize + DeserializeOwned + JsonSchema {
    const TYPE: &str;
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
    if header.kind != B::TYPE || header.v != FORMAT {
        return None;
    }
    serde_json::from_str(event.body()?).ok()
}
