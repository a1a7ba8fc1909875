//! Hosts' transcripts and tool results, read into sightings.
//!
//! Every format here is its host's own business and may change. So a row that is not understood is
//! passed over, and costs only what it would have told.

mod claude;
mod codex;
mod folders;
mod gemini;
mod lines;
mod opencode;
mod pi;
mod reading;
mod rows;
mod tools;

pub use folders::{Found, latest_of_project};
#[cfg(any(test, fuzzing))]
pub use reading::read_as_every_host;
pub use reading::{News, read_on};
pub use tools::of_hooked_result;
