//! Finishing a stage, and saying what comes next.

use serde::Serialize;

use super::close::Closed;
use super::request::StageRequest;
use crate::error::Result;
use crate::event::Hash;
use crate::ledger::Ledger;
use crate::ledger::work::Work;
use crate::model::ticket::finish::FinishError;
use crate::model::ticket::{StageState, TicketStage};
use crate::model::workflow::CLOSE_STAGE;
use crate::query::stages::{decide_finish, load_flow};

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
            closed: None,
        }
    }
}

impl Ledger {
    /// Finishes a running stage whose outputs exist. A gate's rejection is an outcome, not an
    /// error. After the `close` stage the feature is closed.
    pub fn finish_stage(&self, request: &StageRequest) -> Result<StageOutcome> {
        let outcome = self.change_tickets(|work| {
            let flow = work.ask(|snapshot| request.load_flow(snapshot, &self.project))?;
            self.record_finish(work, request.stage_in(&flow)?)
                .map_err(|refusal| refusal.error)
        })?;

        self.close_if_due(outcome, request)
    }

    pub(super) fn record_finish(
        &self,
        work: &mut Work,
        stage: TicketStage,
    ) -> Result<StageOutcome, FinishError> {
        let project = &self.project;
        let draft =
            work.ask_aloud(|snapshot, messages| decide_finish(snapshot, project, stage, messages))?;
        work.index_will_change(stage.feature())?;
        work.conclude(draft)?;

        let after = work.ask(|snapshot| load_flow(snapshot, project, Some(stage.feature())))?;
        Ok(StageOutcome::of(after.stage(stage.name())?))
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
