//! Dispatches: a manifest handed to a subagent, and what came back.
//!
//! The private modules hold what is stored: the bodies of events, and the cells that they are
//! folded into. The public ones hold the rules, which take evidence that the caller has observed.

pub mod amend;
mod bodies;
mod cells;
pub mod closing;
pub mod decide;
mod guard;
mod manifest;
mod record;
mod return_bodies;
pub mod returns;
pub mod terms;
#[cfg(test)]
mod tests;

pub use bodies::{DispatchAmended, DispatchCancelled, DispatchClaimed, DispatchCreated, Terms};
pub use cells::{
    all, guard, guard_of_agent, has_dispatched, id_of, of_feature, out, overlapping, rejected,
    require, violated, workers_of,
};
pub use guard::{Allowance, DispatchGuard};
pub use manifest::{Manifest, ManifestFiles, default_budget};
pub use record::{DispatchState, DispatchSummary, Record};
pub use return_bodies::{DispatchReturned, DispatchVerified};
