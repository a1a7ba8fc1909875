//! Loads and observes what the rules of dispatches need, and asks them for a decision.

mod commands;
mod load;
mod permission;
mod returns;
mod scope;
mod terms;

pub use commands::{decide_amend, decide_claim};
pub use load::load_terms;
pub use permission::{FoundGuard, dispatch_permission, find_guard};
pub use returns::decide_return;
pub use terms::new_terms;
