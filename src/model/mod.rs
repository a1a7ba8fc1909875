//! The rules, free of I/O: a module per protocol, each with its stored bodies, the functions that
//! decide on a command, and the `apply` that folds an event into [`State`].

mod action;
pub mod changes;
pub mod check;
pub mod clash;
pub mod correction;
pub mod demand;
pub mod dispatch;
pub mod drift;
pub mod duties;
mod event_types;
pub mod feature;
mod file_hash;
mod fold;
pub mod guard;
pub mod handoff;
pub mod index;
pub mod items;
pub mod journal;
pub mod lifecycle;
pub mod memory;
pub mod mentions;
pub mod messages;
mod names;
mod origin;
pub mod oversight;
pub mod patterns;
pub mod progress;
pub mod provenance;
pub mod recallable;
pub mod role;
pub mod rules;
pub mod schema;
mod state;
mod step;
mod string_list;
#[cfg(test)]
pub mod testing;
pub mod ticket;
pub mod trail;
pub mod undo;
pub mod views;
mod words;
pub mod workflow;

pub use action::{Action, Author, Body, Concern, Draft, body_of};
pub use event_types::{EVENT_TYPES, EventType, action_of, describe, mentions_of};
pub use file_hash::FileHash;
pub use fold::{STATE_VERSION, apply, is_next};
pub use mentions::Mentions;
pub use names::{REDACTED, UNKNOWN};
use origin::claim_key;
pub use origin::{DatedBy, NoteOrigin, Origin, Source, recorded_source};
pub use state::{Direction, Key, Saved, SavedCell, State};
pub use step::{Step, StepKind, StepOutput};
pub use words::words_of;
