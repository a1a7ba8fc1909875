//! What a session is told when it starts.

use super::counters::Worker;
use super::injected::{INJECTED_BYTES, cut};
use super::moment::HookAgent;
use crate::error::{ErrorKind, Result};
use crate::event::Timestamp;
use crate::ledger::{Ledger, Observed};
use crate::model::handoff::{Choice, Resumed};
use crate::model::role::Role;
use crate::prompt;
use crate::prompt::brief::{self, Observations};
use crate::query::checks::RecordedChecks;
use crate::query::resume::Resume;
use crate::query::roles::feature_at_hand;

const ORCHESTRATOR_BYTES: usize = 2500;
const OWN_REQUESTS_BYTES: usize = 3500;
/// What was observed gets at least this much, whatever else there is to say.
const LEAST_OBSERVED_BYTES: usize = 1500;

/// Whether the agent has work of its own to go on with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arrival {
    Fresh,
    Resumed,
    Compacted,
}

impl Ledger {
    pub(super) fn session_context(&self, agent: &HookAgent, arrival: Arrival) -> Result<String> {
        self.sweep_sessions();

        let resumed = self.handoff_to_start_from(agent, arrival)?;
        let feature = resumed.as_ref().map(|it| it.handoff.feature.as_str());
        let (at_hand, commit, checks) = self.inspect(|cx| {
            let checks = RecordedChecks::of(cx, feature)?;
            Ok((feature_at_hand(cx), cx.checkout.commit.clone(), checks))
        })?;
        self.begin_counting(commit);

        let own_requests = self.own_requests(arrival)?;
        let observed = self.observe(&self.request_for_observations(arrival), checks)?;

        match resumed {
            Some(mut resumed) => {
                observed.add_to(&mut resumed);
                self.with_a_handoff(&resumed, &own_requests)
            }
            None => self.without_a_handoff(&observed, at_hand, &own_requests),
        }
    }

    fn with_a_handoff(&self, resumed: &Resumed, own_requests: &str) -> Result<String> {
        self.note_briefed_on(resumed);

        let session = self.session_flag();
        let mut after_the_brief = format!(
            "For other work, leave this feature alone: handoff write{session} --new --task '…'\n"
        );
        after_the_brief +=
            &self.loose_changes_text(resumed.loose_changes.as_ref(), Observations::of(resumed))?;
        after_the_brief += &self.orchestrator_text(Some(&resumed.handoff.feature))?;
        after_the_brief += own_requests;

        let room = INJECTED_BYTES.saturating_sub(after_the_brief.len());
        Ok(self.brief(resumed, Some(room.min(Self::BRIEF_BYTES)))? + &after_the_brief)
    }

    fn without_a_handoff(
        &self,
        observed: &Observed,
        mut at_hand: Option<String>,
        own_requests: &str,
    ) -> Result<String> {
        self.caller.note_briefed(&self.store, |_| {});
        // The only open feature on the branch may be the very one that was withheld.
        if let Some(name) = &at_hand
            && self.feature(name)?.is_some_and(|it| it.handoff.is_some())
        {
            at_hand = None;
        }

        let observations = Observations {
            recovered: observed.recovered.as_ref(),
            other_sessions: &observed.other_sessions,
            checks: &observed.checks,
            session_flag: &self.session_flag(),
            now: Timestamp::now(),
        };
        let mut text = self.inspect(|cx| Ok(prompt::no_handoff::text(cx)))?;
        text += &self.loose_changes_text(None, observations)?;
        text += &self.orchestrator_text(at_hand.as_deref())?;
        text += own_requests;

        let room = Self::BRIEF_BYTES
            .saturating_sub(text.len())
            .max(LEAST_OBSERVED_BYTES);
        let seen = brief::of_observations(&self.templates(), observations, room)?;
        if !seen.is_empty() {
            text = format!("{}\n{text}", seen.trim_start());
        }
        Ok(cut(text, INJECTED_BYTES, "handoff status"))
    }

    /// A session that goes on has been told of the earlier ones, and needs only what is new.
    fn request_for_observations(&self, arrival: Arrival) -> Resume {
        let mut request = Resume::new().trails(true);
        if arrival != Arrival::Fresh
            && let (Some(trails), Some(session)) = (self.trails(), &self.caller.session)
        {
            request.news_since = trails.of_session(session).and_then(|own| own.briefed);
        }
        request
    }

    /// After compaction, what the user has asked of this session and those that it goes on from.
    fn own_requests(&self, arrival: Arrival) -> Result<String> {
        if arrival != Arrival::Compacted {
            return Ok(String::new());
        }
        let (Some(session), Some(trails)) = (&self.caller.session, self.trails()) else {
            return Ok(String::new());
        };
        let Some(own) = trails.starting_with(session) else {
            return Ok(String::new());
        };

        // A handoff does not hold the user's words, so all of this session's requests are told,
        // even those that it has since written a handoff for.
        let mut own_words: Vec<_> = own.requests.kept.iter().map(|it| it.text.clone()).collect();
        let work = self.work_of_session(&trails, own, &mut trails.latest())?;
        let mut requests = work.recovered.requests;
        requests.retain(|request| !own_words.contains(request));
        requests.append(&mut own_words);

        brief::of_own_requests(&self.templates(), session, &requests, OWN_REQUESTS_BYTES)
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

        let resumed = match self.resume_without_noting(&request) {
            Ok(found) => found.resumed,
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            Err(error) => return Err(error),
        };
        if resumed.is_of_other_work() {
            return Ok(None);
        }
        if arrival != Arrival::Fresh && self.is_another_sessions(&resumed) {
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
            && let Ok(glance) = self.project.glance(commit)
        {
            let _ = file.save(&glance.baseline);
        }

        let _ = self.update_counters(Worker::Main, |counters| {
            counters.worktree = self.project.worktree_id();
            counters.tokens_read = 0;
            counters.was_warned = false;
        });
    }
}
