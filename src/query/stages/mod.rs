//! Loads and observes what the rules of tickets and gates need, and asks them for a decision.

mod audit;
mod close;
mod coverage;
mod evidence;
mod finish;
mod pushing;
mod shipping;
mod start;
mod status;
mod tickets;

pub use audit::audit_workflow;
pub use close::{decide_close, require_dispatches_settled};
pub use coverage::uncovered_since;
pub use evidence::{changes_of, changes_since, named_views};
pub use finish::{checks_to_run, decide_finish, unwritten_outputs};
pub use pushing::{
    require_checks_still_hold, require_earlier_work_left_out, require_no_given_up_commits,
};
pub use shipping::{Unshipped, uncommitted_closes, unshipped};
pub use start::{clear_to_start, decide_stage_cancel, decide_stage_start, refuse_special_inputs};
pub use status::{checked_stages, list_stages, stages_in_progress, with_as_of};
pub use tickets::{decide_start, find_ticket, load_flow, require_workflow, running_guard};
