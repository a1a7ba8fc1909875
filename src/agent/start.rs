//! What a session or a subagent is told when it starts.

use super::counters::Worker;
use super::moment::HookAgent;
use crate::error::{ErrorKind, Result};
use crate::event::Timestamp;
use crate::ledger::{Ledger, StageRequest};
use crate::model::dispatch::{self, DispatchState, DispatchSummary};
use crate::model::handoff::{self, Resumed};
use crate::model::oversight::{self, LooseChanges};
use crate::model::role::{Role, RoleContext};
use crate::operation::Context;
use crate::project::git;
use crate::prompt;
use crate::query::resume::Resume;
use crate::query::roles::feature_at_hand;
use crate::text::{excerpt, printable};

/// Hosts cut injected text at 10,000 bytes.
const INJECTED_BYTES: usize = 9800;
const ORCHESTRATOR_BYTES: usize = 2500;
const ROUTED_BYTES: usize = INJECTED_BYTES / 3;
const GIT_BYTES: usize = 2000;
const GIT_LINE_CHARS: usize = 100;
const GIT_STATUS_LINES: usize = 12;

/// What the ledger says about the place where a session starts.
struct Surroundings {
    /// Changes that an earlier session made and handed to nobody.
    loose_changes: Option<LooseChanges>,
    feature_at_hand: Option<String>,
    /// The clock of this branch's latest handoff, or zero.
    last_handoff_clock: u64,
    commit: Option<String>,
}

impl Surroundings {
    fn of(cx: &Context) -> Self {
        let latest = handoff::latest_on(cx.state, &cx.branch);
        Self {
            loose_changes: oversight::loose_changes(cx.state, &cx.worktree, &cx.branch),
            feature_at_hand: feature_at_hand(cx),
            last_handoff_clock: latest.map_or(0, |rank| rank.clock),
            commit: cx.checkout.commit.clone(),
        }
    }
}

/// The main agent.
impl Ledger {
    pub(super) fn session_context(&self, agent: &HookAgent) -> Result<String> {
        let resumed = self.resume_if_any(agent)?;
        let here = self.inspect(|cx| Ok(Surroundings::of(cx)))?;

        let mut after_the_brief = self.loose_changes_text(&here, resumed.as_ref());
        let resumed_feature = resumed.as_ref().map(|resumed| &resumed.handoff.feature);
        if let Some(feature) = resumed_feature.or(here.feature_at_hand.as_ref()) {
            let context = self.role_context(&Role::new("orchestrator").feature(feature))?;
            if context.exists {
                after_the_brief += "\n";
                after_the_brief += &self.role_text(&context, ORCHESTRATOR_BYTES)?;
            }
        }
        self.begin_counting(here.commit);

        let session = self.session_flag();
        let Some(resumed) = resumed else {
            return Ok(format!(
                "There is no handoff yet. Before you stop after real work, record one for the next \
                 agent:\nhandoff write{session} --task '…' --accomplished '…' --next-steps '…'\n\
                 {after_the_brief}"
            ));
        };

        let other_work = format!(
            "For other work, leave this feature alone: handoff write{session} --new --task '…'\n"
        );
        let room = INJECTED_BYTES.saturating_sub(after_the_brief.len() + other_work.len());
        let brief = self.brief(&resumed, Some(room.min(Self::BRIEF_BYTES)))?;
        Ok(brief + &other_work + &after_the_brief)
    }

    fn resume_if_any(&self, agent: &HookAgent) -> Result<Option<Resumed>> {
        let mut request = Resume::new().bounded(true);
        if let Some(feature) = &agent.feature {
            request = request.feature(feature);
        }

        match self.resume(&request) {
            Ok(resumed) => Ok(Some(resumed)),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Notes how the worktree stands, and gives the agent's reading budget a fresh start. Without
    /// either the brief is still true, so a failure is no error.
    fn begin_counting(&self, commit: Option<String>) {
        let file = self.baseline_file();
        if file.load().is_none()
            && let Ok(baseline) = self.project.baseline(commit)
        {
            let _ = file.save(&baseline);
        }

        let _ = self.update_counters(Worker::Main, |counters| {
            counters.tokens_read = 0;
            counters.was_warned = false;
        });
    }

    /// Tells of work that no handoff covers, as far as the brief does not.
    fn loose_changes_text(&self, here: &Surroundings, resumed: Option<&Resumed>) -> String {
        let recorded = here.loose_changes.clone();
        let is_in_the_brief = recorded.is_some() && resumed.is_some();
        let Some(loose) = recorded.or_else(|| self.unended_changes(here.last_handoff_clock)) else {
            return String::new();
        };

        let from_git = self.git_since(loose.since_commit.as_deref());
        if is_in_the_brief {
            return from_git;
        }
        format!("\n{}{from_git}", loose.in_words(Timestamp::now()))
    }

    /// The writes, later than this clock, of another session here that was killed or is still going.
    fn unended_changes(&self, clock: u64) -> Option<LooseChanges> {
        let worktree = self.project.worktree_id();
        let mut others = self.other_sessions();
        others.retain(|other| {
            other.worktree == worktree
                && other.last_write.micros() > clock as i64
                && !other.unsaved.written.is_empty()
        });

        let latest = others.into_iter().max_by_key(|other| other.last_write)?;
        Some(LooseChanges {
            session_id: None,
            time: latest.last_write,
            paths: latest.unsaved.written,
            since_commit: None,
        })
    }

    fn git_since(&self, commit: Option<&str>) -> String {
        let mut shown = String::new();
        // The commit comes from an event, and must not be able to pass for an option.
        if let Some(commit) = commit.filter(|commit| git::is_object_id(commit)) {
            let range = format!("{commit}..HEAD");
            shown += &self.git_lines(&["log", "--oneline", "-5", &range], usize::MAX);
        }
        shown += &self.git_lines(&["status", "--short"], GIT_STATUS_LINES);

        if shown.is_empty() {
            return "\n".to_owned();
        }
        let text = format!("\nGit shows since then:\n{shown}");
        cut(text, GIT_BYTES, "git status")
    }

    /// The first lines that git prints, indented.
    fn git_lines(&self, arguments: &[&str], most: usize) -> String {
        let repository = self.project.repository.as_ref();
        let output = repository.and_then(|git| git.run(arguments));

        let mut lines = String::new();
        for line in output.unwrap_or_default().lines().take(most) {
            lines += &format!("    {}\n", printable(&excerpt(line, GIT_LINE_CHARS)));
        }
        lines
    }

    fn role_text(&self, context: &RoleContext, bytes: usize) -> Result<String> {
        let show = prompt::role::command("show", context) + &self.session_flag();
        Ok(cut(self.role_prompt(context)?, bytes, &show))
    }
}

/// Subagents and stages.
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

/// The text in at most `bytes`. One that is cut ends with the command that shows all of it.
fn cut(mut text: String, bytes: usize, show_all: &str) -> String {
    if text.len() <= bytes {
        return text;
    }

    let ending = format!("…\nSee all: {show_all}\n");
    text.truncate(text.floor_char_boundary(bytes.saturating_sub(ending.len())));
    text + &ending
}
