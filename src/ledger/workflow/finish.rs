//! Finishing a stage, and saying what comes next.

use serde::Serialize;

use super::close::Closed;
use super::request::StageRequest;
use crate::error::Result;
use crate::event::Hash;
use crate::ledger::Ledger;
use crate::ledger::transaction::Transaction;
use crate::model::check::Check;
use crate::model::ticket::finish::FinishError;
use crate::model::ticket::{StageState, TicketStage};
use crate::model::workflow::CLOSE_STAGE;
use crate::query::checks::{Comparer, load_check};
use crate::query::stages::{decide_finish, load_flow, named_views};

/// How a stage ended.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct StageOutcome {
    /// The event that ended it.
    pub hash: Hash,
    /// The feature.
    pub feature: String,
    /// The stage.
    pub stage: String,
    /// Finished or approved, or else rejected or blocked.
    pub state: StageState,
    /// Why it rejected or blocked.
    pub reason: Option<String>,
    /// The stage that comes next, which after a rejection is an earlier one.
    pub next_stage: Option<String>,
    /// The command that goes on from here.
    pub next_command: Option<String>,
    /// The checks that were run as it finished.
    pub checks: Vec<Check>,
    /// What closing did, if this was the `close` stage.
    pub closed: Option<Closed>,
}

impl StageOutcome {
    /// Whether the work may go on to the next stage.
    pub fn is_passed(&self) -> bool {
        self.state.is_passed()
    }

    pub(super) fn of(stage: TicketStage) -> Self {
        let next = stage.flow.next_stage();
        let next_command = match next {
            Some(next) => Some(next.command("start")),
            None if stage.name() == CLOSE_STAGE => None,
            None => Some(stage.ticket().command("close")),
        };

        let summary = stage.summary();
        Self {
            hash: summary.hash.unwrap_or_default(),
            feature: stage.feature().to_owned(),
            stage: summary.stage,
            state: summary.state,
            reason: summary.reason,
            next_stage: next.map(|next| next.name().to_owned()),
            next_command,
            checks: Vec::new(),
            closed: None,
        }
    }
}

impl Ledger {
    /// Finishes a running stage whose outputs exist, and runs its checks. A rejection, by a gate or
    /// by a check, is an outcome and not an error. After the `close` stage the feature is closed.
    pub fn finish_stage(&self, request: &StageRequest) -> Result<StageOutcome> {
        let checks = if request.skips_checks {
            Vec::new()
        } else {
            self.run_checks(request, None)?
        };

        let outcome = self.with_stage(request, |transaction, stage| {
            record_finish(transaction, stage, &checks).map_err(|refusal| refusal.error)
        })?;
        self.close_if_due(outcome, request)
    }

    /// Closes the feature if it is the `close` stage that has just passed.
    pub(super) fn close_if_due(
        &self,
        mut outcome: StageOutcome,
        request: &StageRequest,
    ) -> Result<StageOutcome> {
        if outcome.stage == CLOSE_STAGE && outcome.is_passed() {
            outcome.closed = Some(self.close_feature(&outcome.feature, request.closing)?);
        }
        Ok(outcome)
    }
}

/// Records the end of a running stage. `checks` are the events of those that were just run for it.
pub(super) fn record_finish(
    transaction: &mut Transaction,
    stage: TicketStage,
    checks: &[Hash],
) -> Result<StageOutcome, FinishError> {
    // The decision's own refusal is no `Error`, so it comes out of the query as a value.
    let decided = transaction
        .query(|cx| Ok(cx.with_messages(|messages| decide_finish(cx, stage, checks, messages))))?;
    transaction.record(decided?)?;

    let outcome = transaction.query(|cx| {
        let after = load_flow(cx.snapshot, cx.project, Some(stage.feature()))?;
        let mut outcome = StageOutcome::of(after.stage(stage.name())?);

        let mut comparer = Comparer::new(cx.project, named_views(cx.snapshot));
        for event in checks {
            let (mut check, tree) = load_check(cx.snapshot, *event)?;
            comparer.compare(&mut check, &tree);
            outcome.checks.push(check);
        }
        Ok(outcome)
    })?;
    Ok(outcome)
}
