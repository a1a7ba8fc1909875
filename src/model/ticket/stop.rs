//! The rules for stopping a stage short: blocking it, and calling it off.

use super::flow::TicketStage;
use super::{StageBlocked, StageCancelled, StageState};
use crate::error::{Error, Result};
use crate::event::Hash;
use crate::model::Draft;
use crate::text::shell_flag;

/// Blocks a running stage until the files that it `needs` exist.
pub fn decide_block(stage: TicketStage, needs: &[String], reason: Option<&str>) -> Result<Draft> {
    let body = StageBlocked {
        stage: stage.name().to_owned(),
        started: stage.require_running()?,
        needs: needs.to_vec(),
        reason: reason.map(str::to_owned),
    };
    Ok(Draft::new(Some(stage.feature()), &body))
}

/// The event that says what the stage waits for, if it is blocked.
pub fn blocking_event(stage: TicketStage) -> Option<Hash> {
    let attempt = stage.attempt()?;
    (attempt.state == StageState::Blocked).then_some(attempt.event)
}

/// Calls the stage off. `waits_for` is what its [`blocking_event`] asked for, which is withdrawn.
pub fn decide_cancel(
    stage: TicketStage,
    waits_for: Vec<String>,
    reason: Option<&str>,
) -> Result<Draft> {
    let state = stage.state();
    if !matches!(
        state,
        StageState::Running | StageState::Blocked | StageState::Failed
    ) {
        return Err(Error::refused(
            format!(
                "the stage `{}` is {}, so there is nothing to cancel",
                stage.name(),
                state.as_str()
            ),
            format!(
                "see `handoff stage list {}`",
                shell_flag("--feature", stage.feature())
            ),
        ));
    }

    let body = StageCancelled {
        stage: stage.name().to_owned(),
        withdrawn: waits_for,
        reason: reason.map(str::to_owned),
    };
    Ok(Draft::new(Some(stage.feature()), &body))
}
