//! Tickets: features in the backlog, which go through a workflow's stages and close only through
//! its gates.
//!
//! The private modules hold what is stored: the bodies of events, and the cells that they are
//! folded into. The public ones hold the rules. Each rule takes a [`Flow`] or one of its stages,
//! with evidence that the caller has observed, and gives the event to record or a refusal.

mod adopted;
pub mod audit;
pub mod backlog;
mod bodies;
mod cells;
pub mod close;
pub mod finish;
mod finish_bodies;
mod flow;
pub mod gates;
mod guard;
pub mod outputs;
mod record;
pub mod runner;
mod stage_bodies;
pub mod start;
pub mod stop;
#[cfg(test)]
mod tests;

pub use adopted::{TextAdopted, adopted};
pub use bodies::{FeatureCompleted, FeatureCreated, FeatureEdited, FeatureStarted};
pub(super) use cells::follow_feature;
pub use cells::{all, any, find, folder_for, in_progress, require};
pub use finish_bodies::{StageFinished, StageRejected};
pub use flow::{Flow, TicketStage};
pub use guard::{StageGuard, guard, guard_of_session};
pub use record::{Attempt, StageState, StageSummary, Ticket};
pub use stage_bodies::{Leftover, StageBlocked, StageCancelled, StageFailed, StageStarted};

pub use super::feature::BacklogStatus;
pub use super::workflow::Page;
