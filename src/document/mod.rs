//! Reads documents as people and other tools write them.

pub mod backlog;
mod brief;
mod dialect;
mod front_matter;
mod handoff;
mod index;
mod items;
mod journal;
mod json;
mod markers;
mod meanings;
mod outline;
mod parsed;
mod phrase;
mod pieces;
pub mod placeholders;
mod role;
mod sessions;
pub mod stamp;
mod tidy;
pub mod trackers;

pub use brief::as_plain_handoff;
pub use handoff::read_handoff;
pub use index::{is_index, read_index};
pub use journal::{is_journal, read_journal};
pub use json::read_json;
pub use meanings::{Meanings, is_boilerplate};
pub use parsed::Document;
pub use role::{is_role_heading, read_context};
pub use tidy::tidied;
