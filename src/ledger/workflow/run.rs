//! Running stages as fresh processes. The ledger is not locked while they work.

use super::finish::{StageOutcome, record_finish};
use super::process::{Runner, StageProcess};
use super::prompt::prompt_for;
use super::request::{Closing, StageRequest};
use crate::error::{Error, Result};
use crate::event::Hash;
use crate::ledger::{Inputs, Ledger};
use crate::model::ticket::BacklogStatus;
use crate::model::ticket::runner::{self, AfterRun, RunnerEnd};
use crate::model::ticket::start::Worker;
use crate::model::workflow::CLOSE_STAGE;
use crate::query::stages::{checked_stages, load_flow, with_as_of};
use crate::store::Turn;

/// A stage that was started for a runner.
struct Started {
    event: Hash,
    prompt: String,
}

impl Ledger {
    /// Starts a stage, runs a fresh process with its prompt, and finishes it. After any failure it
    /// can be run again.
    pub fn run_stage(&self, request: &StageRequest, runner: &Runner) -> Result<StageOutcome> {
        self.refuse_the_past()?;
        // The feature may be one that is only in a backlog file so far.
        let flow = self.inspect_after_edits(&Inputs::for_tickets(), |cx| request.load_flow(cx))?;
        let stage = request.stage_in(&flow)?;
        let process = StageProcess::new(&self.project, stage, runner)?;

        // Another feature may be in progress here by the time that the process ends.
        let feature = stage.feature();
        let request = request.clone().feature(feature);

        // Taking the lock first finds out whether the turn must be taken in an annex.
        self.store.write()?;
        let Ok(turn) = Turn::take(self.store.layout(), feature, Turn::BRIEF_WAIT) else {
            return Err(runner::already_being_run(&flow));
        };

        let started = self.start_for_runner(&request)?;
        self.observer().note(&format!(
            "running stage {} of {feature} as {}",
            stage.name(),
            stage.definition.owner
        ));

        let end = process.run(self, started.event, started.prompt);
        let checks = match end.fault {
            None => self.run_checks(&request, runner.timeout),
            Some(_) => Ok(Vec::new()),
        };
        let outcome = self.end_run(&request, started.event, &end, checks);
        drop(turn);

        // The feature may have been given up while its runner could still write.
        self.try_to_set_leftovers_aside();
        self.close_if_due(outcome?, &request)
    }

    fn start_for_runner(&self, request: &StageRequest) -> Result<Started> {
        self.with_stage(request, |transaction, stage| {
            let prompt = transaction.query(|cx| prompt_for(cx, stage, Worker::Runner))?;
            let held_back = request.closing.held_back();
            let receipt = self.record_start(transaction, stage, Worker::Runner, held_back)?;
            Ok(Started {
                event: receipt.hash,
                prompt,
            })
        })
    }

    /// Finishes the stage, or records that it failed, unless its agent has ended it already.
    fn end_run(
        &self,
        request: &StageRequest,
        started: Hash,
        end: &RunnerEnd,
        checks: Result<Vec<Hash>>,
    ) -> Result<StageOutcome> {
        self.with_stage(request, |transaction, stage| {
            if runner::check_after_run(stage, started)? == AfterRun::EndedByAgent {
                return Ok(StageOutcome::of(stage));
            }

            // What to do next depends on how the stage stands afterwards, so this has no hint.
            let finished = match (&end.fault, checks) {
                (Some(fault), _) => Err(Error::refused(fault, "").into()),
                (None, Err(error)) => Err(error.into()),
                (None, Ok(checks)) => record_finish(transaction, stage, &checks),
            };
            let failure = match finished {
                Ok(outcome) => return Ok(outcome),
                Err(why) => runner::decide_failure(stage, started, why, end),
            };

            transaction.record(failure.draft)?;
            Err(failure.error)
        })
    }

    /// Runs the stages that remain, stale gates included, up to the first that does not pass. Gives
    /// each one's outcome.
    pub fn run_workflow(
        &self,
        feature: Option<&str>,
        runner: &Runner,
        closing: Closing,
    ) -> Result<Vec<StageOutcome>> {
        self.refuse_the_past()?;
        let (ticket, stages) = self.inspect_after_edits(&Inputs::for_tickets(), |cx| {
            let flow = load_flow(cx.snapshot, cx.project, feature)?;
            let stages = with_as_of(cx.caller, cx.store, |as_of| {
                checked_stages(cx.snapshot, cx.project, &flow, as_of)
            })?;
            Ok((flow.ticket, stages))
        })?;

        if ticket.status == BacklogStatus::Done {
            return Ok(Vec::new());
        }
        if ticket.status == BacklogStatus::Pending {
            self.start_feature(&ticket.feature)?;
        }

        // A `close` stage that passed is run again, since the feature is evidently still open.
        let remaining = stages
            .iter()
            .skip_while(|stage| stage.state.is_passed() && stage.stage != CLOSE_STAGE);

        let mut outcomes = Vec::new();
        for stage in remaining {
            let request = StageRequest::new(&stage.stage)
                .feature(&ticket.feature)
                .closing(closing);
            let outcome = self.run_stage(&request, runner)?;

            let is_last = !outcome.is_passed() || outcome.closed.is_some();
            outcomes.push(outcome);
            if is_last {
                break;
            }
        }
        Ok(outcomes)
    }
}
