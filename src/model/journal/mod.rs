//! Journals: the story of a feature's work, for people.

mod bodies;
mod cells;
mod content;
mod decide;

pub use bodies::{CompletedStage, DecisionMade, JournalCreated, JournalUpdated};
pub use cells::{Kept, all, find, folder_for, require, with_decisions};
pub use content::{
    Adr, Architecture, Contract, Decision, Journal, JournalProgress, JournalStatus, JournalSummary,
    JournalUpdate, Priorities,
};
pub use decide::decide_create;
