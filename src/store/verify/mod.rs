//! Checks every hash and link in the log, without the cache and without the lock.
//!
//! `verdicts` judges each line by itself, `scan` gathers the intact ones into runs that link up,
//! and `links` joins the runs into chains. What does not fit is the damage.

mod audit;
mod checkpoint;
mod findings;
mod links;
mod scan;
mod verdicts;

pub use checkpoint::Checkpoint;
pub use findings::{Audit, Problem, ProblemKind, Verification};
