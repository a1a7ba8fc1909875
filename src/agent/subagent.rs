//! What a subagent is told when it starts, and a stage's agent after compaction.

use super::counters::Worker;
use super::injected::{INJECTED_BYTES, cut};
use super::moment::HookAgent;
use crate::error::Result;
use crate::ledger::{Ledger, StageRequest};
use crate::model::dispatch::{self, DispatchState, DispatchSummary};
use crate::model::role::Role;
use crate::operation::Context;
use crate::query::roles::feature_at_hand;

const ROUTED_BYTES: usize = INJECTED_BYTES / 3;

impl Ledger {
    pub(super) fn subagent_context(&self, agent: &HookAgent) -> Result<Option<String>> {
        let Some(name) = agent.role.as_deref().filter(|name| !name.is_empty()) else {
            return Ok(None);
        };
        let (waiting, at_hand) =
            self.inspect(|cx| Ok((waiting_dispatches(cx, name), feature_at_hand(cx))))?;

        match &waiting[..] {
            [only] if self.claim_dispatch(&only.id, agent.id.as_deref()).is_ok() => {
                return self.dispatched_context(agent, name, only).map(Some);
            }
            [] | [_] => {}
            // Until it claims one of several, it is not known whose context is its own.
            _ => return Ok(None),
        }

        match agent.feature.clone().or(at_hand) {
            Some(feature) => self.routed_context(name, &feature).map(Some),
            None => Ok(None),
        }
    }

    /// For a subagent that has just been bound to a dispatch.
    fn dispatched_context(
        &self,
        agent: &HookAgent,
        name: &str,
        bound: &DispatchSummary,
    ) -> Result<String> {
        let id = &bound.id;
        let _ = self.update_counters(Worker::of(agent.id.as_deref()), |counters| {
            counters.dispatch = Some(id.clone());
        });

        let binding = format!(
            "You are bound to dispatch {id}, and to its files: handoff dispatch show {id}{}\n\n",
            self.session_flag()
        );
        let context = self.role_context(&Role::new(name).feature(&bound.feature).scope(id))?;
        let role_text = self.role_text(&context, INJECTED_BYTES - binding.len())?;
        Ok(binding + &role_text)
    }

    /// For any other subagent: its role's context, and its part of the index if there is one.
    fn routed_context(&self, name: &str, feature: &str) -> Result<String> {
        let mut routed = String::new();
        if let Ok(context) = self.context_for(feature, name) {
            let text = format!("\n{}", self.delegation_prompt(&context, None)?);
            let show = format!("handoff index get-context{}", self.session_flag());
            routed = cut(text, ROUTED_BYTES, &show);
        }

        let context = self.role_context(&Role::new(name).feature(feature))?;
        Ok(self.role_text(&context, INJECTED_BYTES - routed.len())? + &routed)
    }

    pub(super) fn stage_reminder(&self, agent: &HookAgent, stage: &str) -> Result<String> {
        let mut request = StageRequest::new(stage);
        if let Some(feature) = &agent.feature {
            request = request.feature(feature);
        }

        let prompt = self.stage_prompt(&request)?;
        Ok(cut(prompt, INJECTED_BYTES, "handoff stage prompt"))
    }
}

/// The unclaimed dispatches for this role that this session made, or with no session, this worktree.
fn waiting_dispatches(cx: &Context, role: &str) -> Vec<DispatchSummary> {
    let mut waiting = Vec::new();

    for record in dispatch::out(cx.state, None, usize::MAX) {
        let is_ours = match &record.made_in {
            Some(session) => cx.session() == Some(session),
            None => record.worktree == cx.worktree,
        };
        let summary = record.summary;
        if is_ours
            && summary.state == DispatchState::Open
            && summary.agent.eq_ignore_ascii_case(role)
        {
            waiting.push(summary);
        }
    }
    waiting
}
