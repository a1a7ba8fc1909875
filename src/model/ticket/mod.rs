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
pub mod footprint;
pub mod gates;
pub mod given_up;
pub mod graph;
mod guard;
pub mod kept_checks;
pub mod leftovers;
mod link_lists;
mod links;
pub mod outputs;
mod parking;
pub mod questions;
mod queue;
pub mod ready;
mod record;
pub mod reject;
mod run_bodies;
pub mod runner;
mod stage_bodies;
pub mod start;
pub mod stop;
pub mod terms;
#[cfg(test)]
mod tests;

pub use adopted::{TextAdopted, adopted};
pub use bodies::{ClosedElsewhere, FeatureCreated, FeatureEdited, IMPORTED_FROM};
pub(super) use cells::follow_feature;
pub use cells::{
    Folders, all, any, find, folder_for, in_progress, last_closed_in, parked_by_a_run, require,
};
pub use finish_bodies::{StageFinished, StageRejected};
pub use flow::{Flow, TicketStage};
pub(super) use guard::note_read;
pub use guard::{ReadRules, StageGuard, guard, guard_of_session};
pub use leftovers::LeftoversSaved;
pub use links::{LEAST_URGENT, Links, priority_named};
pub use parking::{Parked, Parking, RunOutcome};
pub use record::{Attempt, HeldBack, StageState, StageSummary, Ticket};
pub use run_bodies::{FeatureCompleted, FeatureStarted};
pub use stage_bodies::{Leftover, StageBlocked, StageCancelled, StageFailed, StageStarted};

pub use super::feature::BacklogStatus;
pub use super::workflow::Page;
