//! The trails of one worktree: feeding them, and finding in them what the next agent should know.

mod changes;
mod checks;
mod files;
mod import;
mod selection;

pub use files::Trails;
pub use import::ImportedSession;
pub use selection::{Work, works_in};
