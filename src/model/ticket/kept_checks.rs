//! Compares the workflow as it is now with the checks that a ticket started with.

use super::terms::{BoundCheck, GateTerms};
use super::{Flow, Ticket};
use crate::error::{Error, Result};
use crate::model::workflow;

/// Refuses if a check that the ticket started with was changed or taken out. `flow` is `None` in a
/// project that has no workflow.
pub fn require_checks_kept(ticket: &Ticket, flow: Option<&Flow>) -> Result<()> {
    let Some(run) = &ticket.run else {
        return Ok(());
    };
    let now = match flow {
        Some(flow) => GateTerms::of(&flow.workflow).checks,
        None => Vec::new(),
    };

    for bound in &run.terms.checks {
        let is_the_same = |it: &BoundCheck| it.stage == bound.stage && it.digest == bound.digest;
        if !now.iter().any(is_the_same) {
            return Err(Error::refused(
                format!(
                    "the check `{}` of `{}` was changed or taken out since the feature started",
                    bound.command, bound.stage
                ),
                format!(
                    "put it back in {}; to change it for good, begin anew with `{}`",
                    workflow::FILE,
                    ticket.restart_commands()
                ),
            ));
        }
    }
    Ok(())
}
