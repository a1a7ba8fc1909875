//! How a caller names a stage, and says what closing does.

use crate::error::Result;
use crate::model::ticket::{Flow, HeldBack, TicketStage};
use crate::operation::Context;
use crate::query::stages::load_flow;

/// What closing does besides recording. The workflow can turn either off as well.
#[derive(Debug, Clone, Copy, Default)]
#[must_use]
pub struct Closing {
    pub(super) no_commit: bool,
    pub(super) no_push: bool,
}

impl Closing {
    /// Commits, and pushes if there is a remote.
    pub fn new() -> Self {
        Self::default()
    }

    /// Says whether to commit. Without a commit nothing is pushed.
    pub fn commit(self, commit: bool) -> Self {
        Self {
            no_commit: !commit,
            ..self
        }
    }

    /// Says whether to push.
    pub fn push(self, push: bool) -> Self {
        Self {
            no_push: !push,
            ..self
        }
    }

    pub(super) fn held_back(self) -> HeldBack {
        HeldBack {
            commit: self.no_commit,
            push: self.no_push,
        }
    }

    /// The same, without what is held back.
    pub(super) fn without(self, held_back: HeldBack) -> Self {
        Self {
            no_commit: self.no_commit || held_back.commit,
            no_push: self.no_push || held_back.push,
        }
    }
}

/// Names a stage of a feature.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct StageRequest {
    stage: String,
    feature: Option<String>,
    role: Option<String>,
    pub(super) closing: Closing,
    pub(super) skips_checks: bool,
}

impl StageRequest {
    /// This stage of the feature that is in progress here.
    pub fn new(stage: impl Into<String>) -> Self {
        Self {
            stage: stage.into(),
            ..Self::default()
        }
    }

    /// Names the feature.
    pub fn feature(self, feature: impl Into<String>) -> Self {
        Self {
            feature: Some(feature.into()),
            ..self
        }
    }

    /// Says who asks, who must then be the stage's owner.
    pub fn role(self, role: impl Into<String>) -> Self {
        Self {
            role: Some(role.into()),
            ..self
        }
    }

    /// Says what closing does, if this is the `close` stage.
    pub fn closing(self, closing: Closing) -> Self {
        Self { closing, ..self }
    }

    /// Says whether finishing runs the stage's checks, as it does by default. If not, each must have
    /// passed already, through [`check`](crate::Ledger::check), on the files as they are.
    pub fn run_checks(self, run_checks: bool) -> Self {
        Self {
            skips_checks: !run_checks,
            ..self
        }
    }

    /// The ticket that the request is about, with its workflow.
    pub(super) fn load_flow(&self, cx: &Context) -> Result<Flow> {
        load_flow(cx.snapshot, cx.project, self.feature.as_deref())
    }

    /// The stage that the request names. Refuses a role that does not own it.
    pub(super) fn stage_in<'a>(&self, flow: &'a Flow) -> Result<TicketStage<'a>> {
        let stage = flow.stage(&self.stage)?;
        if let Some(role) = &self.role {
            stage.require_owner(role)?;
        }
        Ok(stage)
    }
}
