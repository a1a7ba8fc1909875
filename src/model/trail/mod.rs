//! Trails: what was seen of each session on this machine. They are no history, and in no event.
//!
//! Hooks and the host's transcript both yield [`Sighting`]s, often of the same thing and in any
//! order. A [`Trail`] keeps the latest of each, so it comes out the same whichever arrives first.

mod bounds;
mod commands;
mod ending;
mod record;
mod recovered;
mod requests;
mod sighting;
mod standing;
mod stretch;
#[cfg(test)]
mod tests;
mod todos;

pub use bounds::output_end;
pub use commands::{is_a_check, is_a_commit, may_change_files};
pub use ending::{EndedBy, HostProcess};
pub use record::{Bookmark, Trail};
pub use recovered::{OtherSession, Recovered, SeenCommand};
pub use requests::users_words;
pub use sighting::{Seen, Sighting, Todo};
pub use stretch::{Place, Stretch};
