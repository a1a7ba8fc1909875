//! The text of each view.

pub mod index;
pub mod jsonl;
pub mod plan_progress;
pub mod table;
pub mod workflow;
