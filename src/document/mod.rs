//! Reads documents as people and other tools write them.

pub mod backlog;
mod brief;
mod dates;
mod dialect;
mod front_matter;
mod handoff;
mod index;
mod items;
mod journal;
mod json;
mod markers;
mod meanings;
mod note;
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
mod wording;

pub use brief::as_plain_handoff;
pub use dates::date_in;
pub use handoff::{as_markdown, read_handoff};
pub use index::{is_index, read_index};
pub use journal::{is_journal, read_journal};
pub use json::read_json;
pub use meanings::Meanings;
pub use note::{Chapter, cautions, chapters, is_surely_a_path};
pub use parsed::Document;
pub use role::{is_role_heading, read_context};
pub use tidy::tidied;
