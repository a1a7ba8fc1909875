//! What a session is told when it starts.

use super::counters::Worker;
use super::injected::INJECTED_BYTES;
use super::moment::HookAgent;
use crate::error::{ErrorKind, Result};
use crate::ledger::Ledger;
use crate::model::handoff::{Choice, Resumed};
use crate::model::role::Role;
use crate::prompt;
use crate::query::resume::Resume;
use crate::query::roles::feature_at_hand;

const ORCHESTRATOR_BYTES: usize = 2500;

/// Whether the agent has work of its own to go on with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arrival {
    Fresh,
    /// Its conversation was compacted or resumed.
    Returning,
}

impl Ledger {
    pub(super) fn session_context(&self, agent: &HookAgent, arrival: Arrival) -> Result<String> {
        let resumed = self.handoff_to_start_from(agent, arrival)?;
        let (mut at_hand, commit) =
            self.inspect(|cx| Ok((feature_at_hand(cx), cx.checkout.commit.clone())))?;
        self.begin_counting(commit);

        let Some(resumed) = resumed else {
            self.caller.note_briefed(&self.store, |_| {});
            // The only open feature on the branch may be the very one that was withheld.
            if let Some(name) = &at_hand
                && self.feature(name)?.is_some_and(|it| it.handoff.is_some())
            {
                at_hand = None;
            }

            let mut text = self.inspect(|cx| Ok(prompt::no_handoff::text(cx)))?;
            text += &self.loose_changes_text(None)?;
            text += &self.orchestrator_text(at_hand.as_deref())?;
            return Ok(text);
        };
        self.note_briefed_on(&resumed);

        let session = self.session_flag();
        let mut after_the_brief = format!(
            "For other work, leave this feature alone: handoff write{session} --new --task '…'\n"
        );
        after_the_brief += &self.loose_changes_text(resumed.loose_changes.as_ref())?;
        after_the_brief += &self.orchestrator_text(Some(&resumed.handoff.feature))?;

        let room = INJECTED_BYTES.saturating_sub(after_the_brief.len());
        Ok(self.brief(&resumed, Some(room.min(Self::BRIEF_BYTES)))? + &after_the_brief)
    }

    /// `None` if there is no handoff, or none that is this session's to carry on.
    fn handoff_to_start_from(
        &self,
        agent: &HookAgent,
        arrival: Arrival,
    ) -> Result<Option<Resumed>> {
        let mut request = Resume::new().bounded(true);
        if let Some(feature) = &agent.feature {
            request = request.feature(feature);
        }

        let resumed = match self.resume_unnoted(&request) {
            Ok(resumed) => resumed,
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            Err(error) => return Err(error),
        };
        if resumed.is_of_other_work() {
            return Ok(None);
        }
        if arrival == Arrival::Returning && self.is_another_sessions(&resumed) {
            return Ok(None);
        }
        Ok(Some(resumed))
    }

    /// Whether another session has written this handoff meanwhile, of work that is new to ours.
    fn is_another_sessions(&self, resumed: &Resumed) -> bool {
        let handoff = &resumed.handoff;
        if matches!(resumed.chosen_by, Choice::Feature | Choice::Session) {
            return false;
        }

        let briefing = self.caller.briefing(&self.store);
        let is_new = briefing.began.is_some_and(|began| handoff.time >= began)
            && briefing.of_feature(&handoff.feature).is_none();
        // A handoff with no session may be ours, from a command that left the flag out.
        is_new
            && handoff.has_a_session()
            && Some(&handoff.session_id) != self.caller.session.as_ref()
    }

    fn orchestrator_text(&self, feature: Option<&str>) -> Result<String> {
        let Some(feature) = feature else {
            return Ok(String::new());
        };

        let context = self.role_context(&Role::new("orchestrator").feature(feature))?;
        if !context.exists {
            return Ok(String::new());
        }
        Ok(format!(
            "\n{}",
            self.role_text(&context, ORCHESTRATOR_BYTES)?
        ))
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
            counters.worktree = self.project.worktree_id();
            counters.tokens_read = 0;
            counters.was_warned = false;
        });
    }
}
