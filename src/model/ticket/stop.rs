//! The rules for stopping a stage short: blocking it, and calling it off.

use super::flow::TicketStage;
use super::questions::asker;
use super::{StageBlocked, StageCancelled, StageState};
use crate::error::{Error, Result};
use crate::event::Hash;
use crate::model::items::{self, ItemKind};
use crate::model::{Draft, State};
use crate::text::{excerpt, shell_flag};

/// What a stage cannot go on without.
#[derive(Clone, Copy, Default)]
pub struct Wants<'a> {
    pub files: &'a [String],
    pub question: Option<&'a str>,
    pub reason: Option<&'a str>,
}

/// Blocks a running stage until the files that it wants exist, and its question is answered.
pub fn decide_block(stage: TicketStage, wants: Wants) -> Result<Draft> {
    let body = StageBlocked {
        stage: stage.name().to_owned(),
        started: stage.require_running()?,
        needs: wants.files.to_vec(),
        reason: wants.reason.map(str::to_owned),
        question: wants.question.map(str::to_owned),
    };
    Ok(Draft::new(Some(stage.feature()), &body))
}

/// Refuses a stage whose question has not been answered.
pub(super) fn require_answered(state: &State, stage: TicketStage) -> Result<()> {
    let asker = asker(stage.name());
    let open = items::all(state, ItemKind::Question, stage.feature(), Some(&asker));
    let Some(question) = open.first() else {
        return Ok(());
    };

    Err(Error::refused(
        format!(
            "the stage `{}` waits for an answer: {}",
            stage.name(),
            excerpt(&question.text, 300)
        ),
        format!(
            "run `handoff answer {id} '…'`, or withdraw it with `handoff forget {id}`",
            id = question.id
        ),
    ))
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
