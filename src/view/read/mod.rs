//! Reads handoffs as people and other tools write them.

mod front_matter;
mod handoff;
mod items;
mod json;
mod markers;
mod meanings;
mod outline;

pub use handoff::{Document, read_handoff};
pub use json::read_json;
pub use meanings::{Meanings, is_boilerplate};
