//! Loads and observes what the rules of tickets and gates need, and asks them for a decision.

mod audit;
mod close;
mod evidence;
mod finish;
mod start;
mod status;
mod tickets;

pub use audit::audit_workflow;
pub use close::decide_close;
pub use evidence::{changes_since, named_views};
pub use finish::{decide_finish, unwritten_outputs};
pub use start::{clear_to_start, decide_stage_cancel, decide_stage_start, refuse_special_inputs};
pub use status::{checked_stages, list_stages, stages_in_progress, with_as_of};
pub use tickets::{decide_start, find_ticket, load_flow, require_workflow, running_guard};
