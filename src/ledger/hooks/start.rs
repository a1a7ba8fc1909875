//! What a session or a subagent is told when it starts.

use super::HookAgent;
use crate::error::{ErrorKind, Result};
use crate::event::Timestamp;
use crate::ledger::{Ledger, Resume, StageRequest};
use crate::model::dispatch::{self, DispatchState};
use crate::model::handoff;
use crate::model::oversight::{self, LooseChanges};
use crate::model::role::Role;
use crate::project::git;
use crate::text::{excerpt, printable};

/// Hosts cut injected text at 10,000 bytes.
const INJECTED_BYTES: usize = 9800;
const ORCHESTRATOR_BYTES: usize = 2500;

fn cut(mut text: String, bytes: usize, whole: &str) -> String {
    if text.len() > bytes {
        let ending = format!("…\nSee all: {whole}\n");
        text.truncate(text.floor_char_boundary(bytes.saturating_sub(ending.len())));
        text += &ending;
    }
    text
}

impl Ledger {
    pub(super) fn session_context(&self, agent: &HookAgent) -> Result<String> {
        let session = self.session_flag();
        let resumed = match self.resume(
            &agent
                .feature
                .iter()
                .fold(Resume::new().bounded(true), Resume::feature),
        ) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            resumed => Some(resumed?),
        };
        let (recorded, at_hand, latest, commit) = self.look(|work| {
            let (recorded, latest) = work.ask(|snapshot| {
                Ok((
                    oversight::loose_changes(
                        &snapshot.state,
                        &self.project.worktree_id(),
                        &work.line,
                    ),
                    handoff::latest_on(&snapshot.state, &work.line),
                ))
            })?;
            Ok((
                recorded,
                work.feature_at_hand().ok(),
                latest,
                work.checkout.commit.clone(),
            ))
        })?;
        let mut after = String::new();
        if let Some(loose) = recorded
            .clone()
            .or_else(|| self.unended_changes(latest.map_or(0, |rank| rank.clock)))
        {
            // The brief tells of those that are recorded.
            after.extend(
                (recorded.is_none() || resumed.is_none())
                    .then(|| format!("\n{}", loose.in_words(Timestamp::now()))),
            );
            after += &self.git_since(loose.since_commit.as_deref());
        }
        if let Some(feature) = resumed
            .as_ref()
            .map(|resumed| resumed.handoff.feature.clone())
            .or(at_hand)
        {
            let role = Role::new("orchestrator").feature(&feature);
            after.extend(
                self.role_text(&role, ORCHESTRATOR_BYTES, false)?
                    .map(|text| format!("\n{text}")),
            );
        }
        if self.session_baseline().is_none() {
            self.project
                .baseline(commit)
                .iter()
                .for_each(|baseline| self.keep_session_baseline(baseline));
        }
        let _ = self.count(None, |counters| {
            (counters.tokens_read, counters.was_warned) = (0, false)
        });
        let text = match resumed {
            Some(resumed) => {
                let other = format!(
                    "For other work, leave this feature alone: handoff write{session} --new --task '…'\n"
                );
                self.brief(
                    &resumed,
                    Some((INJECTED_BYTES - after.len() - other.len()).min(Self::BRIEF_BYTES)),
                )? + &other
            }
            None => format!(
                "There is no handoff yet. Before you stop after real work, record one for the next agent:\nhandoff write{session} --task '…' --accomplished '…' --next-steps '…'\n"
            ),
        };
        Ok(text + &after)
    }

    /// The writes of another session here that was killed, or is still going, later than the clock given.
    fn unended_changes(&self, after: u64) -> Option<LooseChanges> {
        let others = self.other_sessions().into_iter().filter(|other| {
            other.worktree == self.project.worktree_id() && other.last_write.micros() > after as i64
        });
        let last = others
            .filter(|other| !other.stretch.written.is_empty())
            .max_by_key(|other| other.last_write)?;
        Some(LooseChanges {
            session_id: None,
            time: last.last_write,
            paths: last.stretch.written,
            since_commit: None,
        })
    }

    fn git_since(&self, commit: Option<&str>) -> String {
        let range = commit
            .filter(|commit| git::is_object_id(commit))
            .map(|commit| format!("{commit}..HEAD"));
        let lines = |arguments: &[&str], most| -> String {
            let output = self
                .project
                .repository
                .as_ref()
                .and_then(|repository| repository.run(arguments))
                .unwrap_or_default();
            output
                .lines()
                .take(most)
                .map(|line| format!("    {}\n", &printable(&excerpt(line, 100))))
                .collect()
        };
        let shown = range
            .map(|range| lines(&["log", "--oneline", "-5", &range], 5))
            .unwrap_or_default()
            + &lines(&["status", "--short"], 12);
        if shown.is_empty() {
            "\n".to_owned()
        } else {
            cut(
                format!("\nGit shows since then:\n{shown}"),
                2000,
                "git status",
            )
        }
    }

    fn role_text(&self, role: &Role, bytes: usize, even_if_new: bool) -> Result<Option<String>> {
        let context =
            Some(self.role_context(role)?).filter(|context| even_if_new || context.exists);
        let whole = |context| {
            format!(
                "{}{}",
                crate::prompt::role::command("show", context),
                self.session_flag()
            )
        };
        context
            .as_ref()
            .map(|context| Ok(cut(self.role_prompt(context)?, bytes, &whole(context))))
            .transpose()
    }

    pub(super) fn subagent_context(&self, agent: &HookAgent) -> Result<Option<String>> {
        let Some(name) = agent.role.as_deref().filter(|name| !name.is_empty()) else {
            return Ok(None);
        };
        let (mut waiting, at_hand) = self.look(|work| {
            Ok((
                work.ask(|snapshot| Ok(dispatch::out(&snapshot.state, None, usize::MAX)))?,
                work.feature_at_hand().ok(),
            ))
        })?;
        waiting.retain(|record| {
            let is_ours = record
                .made_in
                .as_ref()
                .map_or(record.worktree == self.project.worktree_id(), |session| {
                    Some(session) == self.session.as_ref()
                });
            is_ours
                && record.summary.state == DispatchState::Open
                && record.summary.agent.eq_ignore_ascii_case(name)
        });
        let several = waiting.len() > 1;
        let only = waiting
            .pop()
            .filter(|_| !several)
            .map(|record| record.summary);
        let bound = only.filter(|only| self.claim_dispatch(&only.id, agent.id.as_deref()).is_ok());
        // Until it claims one of several, it is not known whose context is its own.
        let Some(feature) = bound
            .as_ref()
            .map(|bound| bound.feature.clone())
            .or(agent.feature.clone())
            .or(at_hand)
            .filter(|_| !several)
        else {
            return Ok(None);
        };
        let mut role = Role::new(name).feature(&feature);
        let mut text = String::new();
        if let Some(bound) = &bound {
            let _ = self.count(agent.id.as_deref(), |counters| {
                counters.dispatch = Some(bound.id.clone())
            });
            role = role.scope(&bound.id);
            text = format!(
                "You are bound to dispatch {0}, and to its files: handoff dispatch show {0}{1}\n\n",
                bound.id,
                self.session_flag()
            );
        }
        let routed = self
            .context_for(&feature, name)
            .ok()
            .filter(|_| bound.is_none())
            .map(|context| self.delegation_prompt(&context, None))
            .transpose()?;
        let routed = routed
            .map(|text| {
                cut(
                    format!("\n{text}"),
                    INJECTED_BYTES / 3,
                    &format!("handoff index get-context{}", self.session_flag()),
                )
            })
            .unwrap_or_default();
        text.extend(self.role_text(&role, INJECTED_BYTES - text.len() - routed.len(), true)?);
        Ok(Some(text + &routed))
    }

    pub(super) fn stage_reminder(&self, agent: &HookAgent) -> Result<Option<String>> {
        let request = agent.feature.iter().fold(
            StageRequest::new(agent.stage.clone().unwrap_or_default()),
            StageRequest::feature,
        );
        Ok(Some(cut(
            self.stage_prompt(&request)?,
            INJECTED_BYTES,
            "handoff stage prompt",
        )))
    }
}
