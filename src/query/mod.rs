//! Questions put to a snapshot of the ledger.
//!
//! A query is a function of a `Snapshot`, and of the `Project` where it must look at files. It
//! records nothing and takes no lock, so it can be run again if the cache lets it down.

pub mod attention;
pub mod background;
pub mod blanked_handoffs;
pub mod carried;
pub mod checks;
pub mod diff;
pub mod dispatch;
pub mod documents;
mod earlier;
pub mod filter;
pub mod finding;
pub mod grep;
pub mod handoff;
pub mod hints;
pub mod history;
pub mod loose;
pub mod notes;
pub mod obstacles;
pub mod overview;
pub mod period;
pub mod pointers;
pub mod ready;
pub mod recall;
pub mod redaction;
pub mod replay;
pub mod resume;
pub mod roles;
pub mod routing;
pub mod rules;
mod setbacks;
pub mod stages;
pub mod steps;
pub mod trails;
pub mod undo;
pub mod why;
pub mod write;
pub mod write_notes;
