//! Holding a tool call against the stage or the dispatch that its agent works under.

use super::moment::{HookAgent, ToolCall};
use crate::ledger::Ledger;
use crate::model::dispatch::{self, DispatchGuard};
use crate::model::guard::{Access, Target};
use crate::model::oversight::{AccessDenied, ReadNoted};
use crate::model::ticket::{self, StageGuard};
use crate::model::{Draft, State};
use crate::query::dispatch::dispatch_permission;

/// The limits on one agent.
pub struct Guards {
    stage: Option<StageGuard>,
    pub dispatch: Option<DispatchGuard>,
}

struct Denial<'a> {
    reason: String,
    feature: &'a str,
    stage: Option<String>,
    dispatch: Option<String>,
}

impl Guards {
    pub fn of(state: &State, session: Option<&str>, agent: &HookAgent, call: &ToolCall) -> Self {
        let stage = match (&agent.stage, &agent.feature, session) {
            // A runner's process is told its stage. A stage that was started by hand goes by session.
            (Some(stage), Some(feature), _) => {
                ticket::guard(state, feature).filter(|guard| guard.stage == *stage)
            }
            (.., Some(session)) if !call.writes.is_empty() || !call.reads.is_empty() => {
                ticket::guard_of_session(state, session)
            }
            _ => None,
        };

        let agent_id = agent.id.as_deref();
        let dispatch = session.and_then(|it| dispatch::guard_of_agent(state, it, agent_id));
        Self { stage, dispatch }
    }
}

impl Ledger {
    /// Why the access is denied, if it is. The denial is recorded too.
    pub(super) fn deny(&self, guards: &Guards, access: Access, target: &Target) -> Option<String> {
        let denial = self.denial(guards, access, target)?;

        // A path outside the project may name a person or a machine.
        let path = if target.is_inside {
            target.real.clone()
        } else {
            format!("…/{}", target.real.rsplit('/').next().unwrap_or_default())
        };
        let body = AccessDenied {
            access,
            path,
            dispatch: denial.dispatch,
            stage: denial.stage,
        };

        self.record_at_once("a denial", Draft::new(Some(denial.feature), &body));
        Some(denial.reason)
    }

    /// Records an allowed read, if it is outside the inputs of the agent's stage.
    pub(super) fn note_read(&self, guards: &Guards, target: &Target) {
        if let Some(guard) = &guards.stage
            && guard.is_read_to_note(target)
        {
            let body = ReadNoted {
                path: target.real.clone(),
                stage: guard.stage.clone(),
            };
            self.record_at_once("a read", Draft::new(Some(&guard.feature), &body));
        }
    }

    /// A host that gets no answer in time lets the call through, so this never waits for the lock.
    fn record_at_once(&self, what: &str, draft: Draft) {
        let event = self.operation().sign(draft);
        if let Err(error) = event.and_then(|event| self.store.record_without_waiting(event)) {
            self.observer()
                .warning(&format!("{what} was not recorded: {error}"));
        }
    }

    fn denial<'g>(
        &self,
        guards: &'g Guards,
        access: Access,
        target: &Target,
    ) -> Option<Denial<'g>> {
        let session_flag = self.session_flag();

        if let Some(guard) = &guards.stage
            && let Some(reason) = guard
                .permission(access, target.clone(), &session_flag)
                .reason
        {
            return Some(Denial {
                reason,
                feature: &guard.feature,
                stage: Some(guard.stage.clone()),
                dispatch: None,
            });
        }

        let guard = guards.dispatch.as_ref()?;
        let target = target.clone();
        let permission = dispatch_permission(&self.project, guard, access, target, &session_flag);
        Some(Denial {
            reason: permission.reason?,
            feature: &guard.feature,
            stage: None,
            dispatch: Some(guard.id.clone()),
        })
    }
}
