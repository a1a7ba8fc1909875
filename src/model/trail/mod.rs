//! Trails: what was seen of each session on this machine. They are no history, and in no event.
//!
//! Hooks and the host's transcript both yield [`Sighting`]s, often of the same thing and in any
//! order. A [`Trail`] keeps the latest of each, so it comes out the same whichever arrives first.

mod bounds;
mod commands;
mod ending;
mod record;
mod recovered;
mod redact;
mod requests;
mod scripts;
mod sighting;
mod standing;
mod stretch;
mod telling;
#[cfg(test)]
mod tests;
mod todos;
mod wording;

pub use bounds::output_end;
pub use ending::{EndedBy, HostProcess};
pub use record::{Bookmark, Trail};
pub use recovered::{OtherSession, Recovered, SeenCommand};
pub use scripts::{is_a_check, is_a_commit, may_change_files};
pub use sighting::{Seen, Sighting, Todo};
pub use stretch::{Place, Stretch};
pub use wording::users_words;
