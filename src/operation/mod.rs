//! One call of the library: who makes it and where, and what it has to say afterwards.

mod briefing;
mod context;
mod outbox;
mod setting;

pub use context::Context;
pub use outbox::Bookmark;
pub use setting::{Caller, Operation, Recorded, UNKNOWN, masked_warning, refuse_secret_name};
