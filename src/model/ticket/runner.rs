//! The rules for a stage that a process of its own runs, while the ledger is not locked.

use super::finish::{FinishError, Remedy};
use super::flow::{Flow, TicketStage};
use super::{StageFailed, StageState, StageSummary, Ticket};
use crate::error::{Error, Result};
use crate::event::Hash;
use crate::model::Draft;

/// The stage that was given to a runner and has not ended. The runner may have died since.
pub fn stage_with_runner(ticket: &Ticket) -> Option<&str> {
    let (name, attempt) = ticket.running()?;
    attempt.by_runner.then_some(name.as_str())
}

/// Shows the running stage as failed, for when its runner is known to be gone.
pub fn mark_interrupted(stages: &mut [StageSummary]) {
    for stage in stages {
        if stage.state == StageState::Running {
            stage.state = StageState::Failed;
            stage.reason = Some("its runner was interrupted".to_owned());
        }
    }
}

/// The refusal to start a stage while a runner of the same ticket is alive.
pub fn already_being_run(flow: &Flow) -> Error {
    let mut hint = "wait for it".to_owned();
    if let Some((name, _)) = flow.ticket.running()
        && let Ok(stage) = flow.stage(name)
    {
        hint = format!("{hint}, or end it with `{}`", stage.command("cancel"));
    }

    Error::refused(
        format!(
            "another process is running a stage of feature `{}`",
            flow.ticket.feature
        ),
        hint,
    )
}

/// Whether the attempt that the event `started` began was called off, or replaced by another.
pub fn is_called_off(ticket: &Ticket, stage: &str, started: Hash) -> bool {
    match ticket.attempt(stage) {
        Some(attempt) => attempt.started != Some(started) || attempt.state == StageState::Pending,
        None => true,
    }
}

/// How a stage stands when its runner has ended.
#[derive(Debug, PartialEq)]
pub enum AfterRun {
    /// It is ours to finish, or to record as failed.
    StillRunning,
    /// The agent itself has finished or blocked it.
    EndedByAgent,
}

/// Refuses if the attempt that the event `started` began no longer counts.
pub fn check_after_run(stage: TicketStage, started: Hash) -> Result<AfterRun> {
    let state = stage.state();
    if is_called_off(stage.ticket(), stage.name(), started) || state == StageState::Pending {
        return Err(Error::refused(
            format!("the stage `{}` was cancelled while it ran", stage.name()),
            run_again(stage),
        ));
    }

    if state == StageState::Running {
        Ok(AfterRun::StillRunning)
    } else {
        Ok(AfterRun::EndedByAgent)
    }
}

/// A run that did not finish its stage.
pub struct Failure {
    /// What is recorded.
    pub draft: Draft,
    /// What the caller is then told.
    pub error: Error,
}

/// How a runner's process ended.
#[derive(Default)]
pub struct RunnerEnd {
    /// Why it counts as failed, if it does.
    pub fault: Option<String>,
    /// The last lines that it printed.
    pub output: String,
    pub timed_out: bool,
    pub never_ran: bool,
}

pub fn decide_failure(
    stage: TicketStage,
    started: Hash,
    why: FinishError,
    end: &RunnerEnd,
) -> Failure {
    let body = StageFailed {
        stage: stage.name().to_owned(),
        started,
        reason: why.error.cause().to_owned(),
        output: end.output.clone(),
        timed_out: end.timed_out,
        never_ran: end.never_ran,
    };

    let mut error = why
        .error
        .within(format_args!("the stage `{}` failed", stage.name()));
    // A failed stage is no longer running, so it cannot simply be finished again.
    if why.remedy == Remedy::FinishAgain {
        error = error.with_hint(run_again(stage));
    }

    Failure {
        draft: Draft::new(Some(stage.feature()), &body),
        error,
    }
}

fn run_again(stage: TicketStage) -> String {
    format!(
        "run it again with `{}`, giving the runner as before",
        stage.command("run")
    )
}
