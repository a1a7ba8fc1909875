//! What a subagent is told when it starts, and a stage's agent after compaction.

use super::counters::Worker;
use super::injected::{INJECTED_BYTES, cut};
use super::moment::HookAgent;
use crate::error::Result;
use crate::ledger::{Ledger, StageRequest};
use crate::model::dispatch::{self, DispatchState, DispatchSummary};
use crate::model::role::Role;
use crate::operation::Context;
use crate::prompt::rules::{PROMPT_BYTES, binding_text};
use crate::query::roles::feature_at_hand;
use crate::text::{printable, shell_command, shell_flag};

const ROUTED_BYTES: usize = INJECTED_BYTES / 3;

impl Ledger {
    pub(super) fn subagent_context(&self, agent: &HookAgent) -> Result<Option<String>> {
        let name = agent.role.as_deref().unwrap_or_default();
        let (waiting, at_hand) =
            self.inspect(|cx| Ok((waiting_dispatches(cx, name), feature_at_hand(cx))))?;

        if let [only] = &waiting[..]
            && self.claim_dispatch(&only.id, agent.id.as_deref()).is_ok()
        {
            return self.dispatched_context(agent, name, only).map(Some);
        }

        // Until it claims one of several dispatches, it is not known whose context is its own.
        let is_known = !name.is_empty() && waiting.len() <= 1;
        let feature = agent.feature.clone().or(at_hand);
        if is_known && let Some(feature) = &feature {
            return self.routed_context(name, feature).map(Some);
        }

        let rules = self.rules_for_a_subagent(feature.as_deref())?;
        Ok((!rules.is_empty()).then_some(rules))
    }

    /// What binds the subagent, as a paragraph of its own; empty if nothing does.
    fn rules_for_a_subagent(&self, feature: Option<&str>) -> Result<String> {
        let text = self.query(|snapshot| Ok(binding_text(snapshot, feature, PROMPT_BYTES)))?;
        if text.is_empty() {
            return Ok(text);
        }
        Ok(format!("{}\n", printable(&text)))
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

        let mut binding = format!(
            "You are bound to dispatch {id}, and to its files: handoff dispatch show {id}{}\n\n",
            self.session_flag()
        );
        binding += &self.rules_for_a_subagent(Some(&bound.feature))?;

        let context = self.role_context(&Role::new(name).feature(&bound.feature).scope(id))?;
        let role_text = self.role_text(&context, INJECTED_BYTES.saturating_sub(binding.len()))?;
        Ok(binding + &role_text)
    }

    /// For any other subagent: its role's context, and its part of the index if there is one.
    fn routed_context(&self, name: &str, feature: &str) -> Result<String> {
        let rules = self.rules_for_a_subagent(Some(feature))?;

        let mut routed = String::new();
        if let Ok(context) = self.context_for(feature, name) {
            let text = format!("\n{}", self.delegation_without_rules(&context, None)?);
            let show = shell_command("index get-context", &[feature, name], &self.session_flag());
            routed = cut(text, ROUTED_BYTES, &show);
        }

        let context = self.role_context(&Role::new(name).feature(feature))?;
        let room = INJECTED_BYTES.saturating_sub(rules.len() + routed.len());
        Ok(rules + &self.role_text(&context, room)? + &routed)
    }

    pub(super) fn stage_reminder(&self, agent: &HookAgent, stage: &str) -> Result<String> {
        let mut request = StageRequest::new(stage);
        let mut flags = String::new();
        if let Some(feature) = &agent.feature {
            request = request.feature(feature);
            flags = format!(" {}", shell_flag("--feature", feature));
        }

        let prompt = self.stage_prompt(&request)?;
        let show = shell_command("stage prompt", &[stage], &flags);
        Ok(cut(prompt, INJECTED_BYTES, &show))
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
