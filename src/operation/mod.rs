//! One call of the library: who makes it and where, and what it has to say afterwards.

mod briefing;
mod caller;
mod context;
mod outbox;
mod setting;
mod signing;

pub use caller::Caller;
pub use context::Context;
pub use outbox::Bookmark;
pub use setting::{Operation, Recorded};
pub use signing::{masked_warning, refuse_secret_name};

pub use crate::model::UNKNOWN;
