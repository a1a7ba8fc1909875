//! Running stages as fresh processes. The ledger is not locked while they work.

use super::finish::StageOutcome;
use super::process::{Runner, StageProcess};
use super::prompt::prompt_for;
use super::request::{Closing, StageRequest};
use crate::error::Result;
use crate::event::Hash;
use crate::ledger::Ledger;
use crate::model::ticket::BacklogStatus;
use crate::model::ticket::finish::FinishError;
use crate::model::ticket::runner::{self, AfterRun};
use crate::model::ticket::start::Worker;
use crate::model::workflow::CLOSE_STAGE;
use crate::query::stages::{checked_stages, load_flow};

/// A stage that was started for a runner.
struct Started {
    event: Hash,
    prompt: String,
}

impl Ledger {
    /// Starts a stage, runs a fresh process with its prompt, and finishes it. After any failure it
    /// can be run again.
    pub fn run_stage(&self, request: &StageRequest, runner: &Runner) -> Result<StageOutcome> {
        // It is a change, though it decides nothing, since a backlog file may have to be taken in.
        let flow = self.change_tickets(|work| {
            work.ask(|snapshot| request.load_flow(snapshot, &self.project))
        })?;
        let stage = request.stage_in(&flow)?;
        let process = StageProcess::new(&self.project, stage, runner)?;

        // Another feature may be in progress here by the time that the process ends.
        let feature = stage.feature();
        let request = request.clone().feature(feature);

        let Some(presence) = self.store.be_present(feature) else {
            return Err(runner::already_being_run(&flow));
        };
        let started = self.start_for_runner(&request)?;
        self.observer().note(&format!(
            "running stage {} of {feature} as {}",
            stage.name(),
            stage.definition.owner
        ));

        let exit = process.run(self, started.event, started.prompt);
        let outcome = self.end_run(&request, started.event, &exit)?;
        drop(presence);

        self.close_if_due(outcome, &request)
    }

    fn start_for_runner(&self, request: &StageRequest) -> Result<Started> {
        self.change_tickets(|work| {
            let flow = work.ask(|snapshot| request.load_flow(snapshot, &self.project))?;
            let stage = request.stage_in(&flow)?;

            let prompt = prompt_for(&work.templates, &self.project, stage, Worker::Runner)?;
            let event = self.record_start(work, stage, Worker::Runner)?.hash;
            Ok(Started { event, prompt })
        })
    }

    /// Finishes the stage, or records that it failed, unless its agent has ended it already.
    fn end_run(
        &self,
        request: &StageRequest,
        started: Hash,
        exit: &Result<()>,
    ) -> Result<StageOutcome> {
        self.change_tickets(|work| {
            let flow = work.ask(|snapshot| request.load_flow(snapshot, &self.project))?;
            let stage = request.stage_in(&flow)?;
            if runner::check_after_run(stage, started)? == AfterRun::EndedByAgent {
                return Ok(StageOutcome::of(stage));
            }

            let finished = match exit {
                Ok(()) => self.record_finish(work, stage),
                Err(error) => Err(FinishError::from(error.clone())),
            };
            let failure = match finished {
                Ok(outcome) => return Ok(outcome),
                Err(why) => runner::decide_failure(stage, started, why),
            };

            work.conclude(failure.draft)?;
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
        let project = &self.project;
        let (ticket, stages) = self.change_tickets(|work| {
            work.ask(|snapshot| {
                let flow = load_flow(snapshot, project, feature)?;
                let stages =
                    self.with_as_of(|as_of| checked_stages(snapshot, project, &flow, as_of))?;
                Ok((flow.ticket, stages))
            })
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
