//! Before a tool call: the guard, and the count of what the agent reads and does.

use super::counters::{Counters, MOST_PATHS};
use super::{HookAgent, HookReply, ToolCall};
use crate::error::Result;
use crate::event::Timestamp;
use crate::ledger::Ledger;
use crate::model::dispatch::{self, DispatchGuard, default_budget};
use crate::model::guard::{Access, Target};
use crate::model::oversight::AccessDenied;
use crate::model::ticket::{self, StageGuard};
use crate::model::{Draft, handoff};
use crate::query::dispatch::dispatch_permission;

/// Reads are counted by size alone, as the hook must not open the file.
const BYTES_PER_TOKEN: u64 = 4;
const TOKENS_PER_LINE: u64 = 12;

/// The words after each `handoff` in a shell command, without the global flags that may come first.
fn our_commands(command: &str) -> impl Iterator<Item = Vec<&str>> {
    command
        .split([';', '&', '|', '\n', '(', ')'])
        .filter_map(|part| {
            let words = part
                .split_whitespace()
                .map(|word| word.trim_matches(['"', '\'']));
            let mut words = words.skip_while(|word| {
                word.contains('=') || ["env", "sh", "bash", "-c", "-lc"].contains(word)
            });
            words.next().filter(|program| {
                matches!(
                    program.rsplit(['/', '\\']).next(),
                    Some("handoff" | "handoff.exe")
                )
            })?;
            let mut plain = Vec::new();
            while let Some(word) = words.next().filter(|_| plain.len() < 3) {
                match word.starts_with('-') {
                    true if word != "--json" && !word.contains('=') => _ = words.next(),
                    true => {}
                    false => plain.push(word),
                }
            }
            Some(plain)
        })
}

impl Ledger {
    pub(super) fn before_tool(&self, call: &ToolCall, agent: &HookAgent) -> Result<HookReply> {
        let ours: Vec<_> = our_commands(call.command.as_deref().unwrap_or_default()).collect();
        let mut claimed = None;
        for words in ours.iter().filter(|_| self.session.is_some()) {
            // If this is refused, so is the agent's own command, which says why.
            if let ["dispatch", "claim", id] = words[..]
                && self.claim_dispatch(id, agent.id.as_deref()).is_ok()
            {
                claimed = Some(id.to_owned());
            }
        }
        let session = self.session.as_deref();
        let (stage, bound, handoff, has_dispatched) = self.query(|snapshot| {
            let state = &snapshot.state;
            let stage = match (&agent.stage, &agent.feature) {
                (Some(stage), Some(feature)) => {
                    ticket::guard(state, feature).filter(|guard| guard.stage == *stage)
                }
                _ => session
                    .filter(|_| !call.writes.is_empty())
                    .and_then(|session| ticket::guard_of_session(state, session)),
            };
            let bound = session
                .and_then(|session| dispatch::guard_of_agent(state, session, agent.id.as_deref()));
            let has_dispatched = !call.reads.is_empty()
                && session.is_some_and(|session| dispatch::has_dispatched(state, session));
            Ok((
                stage,
                bound,
                handoff::of_session(state, session),
                has_dispatched,
            ))
        })?;
        let mut allowed = Vec::new();
        for (access, path) in call
            .writes
            .iter()
            .map(|path| (Access::Write, path))
            .chain(call.reads.iter().map(|path| (Access::Read, path)))
        {
            let target = self
                .project
                .target(&self.project.cwd, path, self.store.home());
            if let Some(reason) = self.denial(stage.as_ref(), bound.as_ref(), access, &target) {
                return Ok(HookReply::Deny(reason));
            }
            allowed.push((access, target));
        }

        let is_subagent = agent.id.is_some();
        let tally = |counters: &mut Counters, is_own: bool| {
            counters.follow(handoff.filter(|_| !is_subagent || !is_own));
            self.confirm_saving(counters, is_subagent && is_own);
            self.tally_work(
                counters,
                &allowed,
                call.command.is_some() && ours.is_empty(),
            );
            let has_saved = |words: &Vec<&str>| {
                words.starts_with(if is_subagent && is_own {
                    &["role", "write"]
                } else {
                    &["write"]
                })
            };
            if ours.iter().any(has_saved) {
                counters.stretch.tried_saving = Some(Timestamp::now());
            }
        };
        if is_subagent {
            self.count(None, |counters| tally(counters, false))?;
        }
        self.count(agent.id.as_deref(), |counters| {
            tally(counters, true);
            counters.dispatch = claimed.or(counters.dispatch.take());
            counters.has_dispatched |= has_dispatched
                || ours
                    .iter()
                    .any(|words| words.starts_with(&["dispatch", "new"]));
            let reads = allowed
                .iter()
                .filter(|(access, _)| *access == Access::Read)
                .filter_map(|(_, target)| self.project.root.join(&target.real).metadata().ok());
            let most = call
                .line_limit
                .map_or(u64::MAX, |lines| lines.saturating_mul(TOKENS_PER_LINE));
            counters.tokens_read += reads
                .map(|file| (file.len() / BYTES_PER_TOKEN).min(most))
                .sum::<u64>();
            self.budget_warning(counters, bound.as_ref(), is_subagent)
                .map_or(HookReply::Silence, HookReply::Context)
        })
    }

    /// Records the denial if it can, and says why.
    fn denial(
        &self,
        stage: Option<&StageGuard>,
        bound: Option<&DispatchGuard>,
        access: Access,
        target: &Target,
    ) -> Option<String> {
        let by_stage = stage.and_then(|guard| {
            Some((
                guard
                    .permission(access, target.clone(), &self.session_flag())
                    .reason?,
                &guard.feature,
                Some(guard.stage.clone()),
                None,
            ))
        });
        let by_dispatch = || {
            bound.and_then(|guard| {
                Some((
                    dispatch_permission(
                        &self.project,
                        guard,
                        access,
                        target.clone(),
                        &self.session_flag(),
                    )
                    .reason?,
                    &guard.feature,
                    None,
                    Some(guard.id.clone()),
                ))
            })
        };
        let (reason, feature, stage, dispatch) = by_stage.or_else(by_dispatch)?;
        // A path outside the project may name a person or a machine.
        let path = if target.is_inside {
            target.real.clone()
        } else {
            format!("…/{}", target.real.rsplit('/').next().unwrap_or_default())
        };
        let draft = Draft::new(
            Some(feature),
            &AccessDenied {
                access,
                path,
                dispatch,
                stage,
            },
        );
        if let Err(error) = self.transact(|work| work.conclude(draft.clone())) {
            self.observer()
                .warning(&format!("a denial was not recorded: {error}"));
        }
        Some(reason)
    }

    fn tally_work(&self, counters: &mut Counters, allowed: &[(Access, Target)], is_command: bool) {
        counters.stretch.commands += u32::from(is_command);
        for (_, target) in allowed
            .iter()
            .filter(|(access, target)| *access == Access::Write && target.is_inside)
        {
            let is_view = self
                .project
                .is_ours(&target.real, &self.project.view_places());
            let list = if is_view {
                &mut counters.edited_views
            } else {
                &mut counters.stretch.written
            };
            if list.len() < MOST_PATHS && !list.contains(&target.real) {
                list.push(target.real.clone());
            }
            (counters.worktree, counters.last_write) =
                (self.project.worktree_id(), Timestamp::now());
        }
    }

    fn budget_warning(
        &self,
        counters: &mut Counters,
        bound: Option<&DispatchGuard>,
        is_subagent: bool,
    ) -> Option<String> {
        let cap = || {
            self.project
                .config
                .roles
                .get("orchestrator")
                .and_then(|route| route.token_budget)
                .unwrap_or_else(|| default_budget("orchestrator"))
        };
        let (budget, advice) = match bound {
            Some(bound) => (
                bound.token_budget,
                "Finish with what you have, or return the work and say what is left.",
            ),
            None if counters.has_dispatched && !is_subagent => (
                cap(),
                "As the orchestrator, delegate now, and read no more files.",
            ),
            None => return None,
        };
        let is_news =
            counters.tokens_read > budget && !std::mem::replace(&mut counters.was_warned, true);
        is_news.then(|| {
            format!(
                "You have read about {} tokens, over your budget of {budget}. {advice}",
                counters.tokens_read
            )
        })
    }
}
