//! Which moment calls for what.

use super::moment::{HookAgent, HookReply, Moment};
use super::start::Arrival;
use crate::error::Result;
use crate::ledger::Ledger;

impl Ledger {
    /// Answers a host's hook. Paths are taken from the folder that the ledger was opened in.
    pub fn on_hook(&self, moment: &Moment, agent: &HookAgent) -> Result<HookReply> {
        if !self.is_in_use() || !self.is_served_by(agent.wiring) {
            return Ok(HookReply::Silence);
        }
        // The first release kept sessions' files in the cache. If they cannot be moved, the agent's
        // counters only start again from nothing.
        let _ = self.store.layout().move_sessions_out_of_the_cache();

        if self.is_answered_elsewhere(moment, agent) {
            return Ok(HookReply::Silence);
        }
        self.note_whereabouts(moment, agent);

        if let Moment::BeforeTool(call) = moment {
            let reply = self.before_tool(call, agent);
            if !matches!(reply, Ok(HookReply::Deny(_))) {
                self.feed_trail(moment, agent);
            }
            return reply;
        }
        self.feed_trail(moment, agent);

        match (moment, &agent.stage) {
            (_, Some(stage)) => self.in_a_stage(moment, agent, stage),
            (Moment::Start | Moment::Resumed | Moment::Cleared | Moment::Compacted, None) => {
                self.at_a_start(moment, agent)
            }
            (Moment::Stop, None) => {
                let request = self.ask_for_what_is_owed(agent)?;
                Ok(request.map_or(HookReply::Silence, HookReply::GoOn))
            }
            (Moment::StopAgain, None) => {
                self.record_edited_views(agent)?;
                Ok(HookReply::Silence)
            }
            (Moment::AfterTool(result), None) => {
                let reminder = self.reminder_after(result, agent)?;
                Ok(reminder.map_or(HookReply::Silence, HookReply::Context))
            }
            (Moment::BeforeCompaction | Moment::Failure { .. }, None) => {
                self.note_changes()?;
                Ok(HookReply::Silence)
            }
            (Moment::BeforeClearing, None) => {
                self.leave_feature_for_the_next()?;
                self.at_the_end()
            }
            (Moment::End, None) => self.at_the_end(),
            (Moment::BeforeTool(_) | Moment::Request(_) | Moment::Summarized(_), None) => {
                Ok(HookReply::Silence)
            }
        }
    }

    fn at_a_start(&self, moment: &Moment, agent: &HookAgent) -> Result<HookReply> {
        if agent.id.is_some() {
            let context = self.subagent_context(agent)?;
            return Ok(context.map_or(HookReply::Silence, HookReply::Context));
        }
        if matches!(moment, Moment::Cleared) {
            self.take_over_the_feature();
        }

        let arrival = match moment {
            Moment::Resumed => Arrival::Resumed,
            Moment::Compacted => Arrival::Compacted,
            _ => Arrival::Fresh,
        };
        self.session_context(agent, arrival).map(HookReply::Context)
    }

    fn at_the_end(&self) -> Result<HookReply> {
        self.note_changes()?;
        self.forget_session();
        Ok(HookReply::Silence)
    }

    /// A stage's agent has its prompt and its outputs, and needs no brief and owes no handoff.
    fn in_a_stage(&self, moment: &Moment, agent: &HookAgent, stage: &str) -> Result<HookReply> {
        match moment {
            Moment::Compacted => self.stage_reminder(agent, stage).map(HookReply::Context),
            Moment::Stop if agent.id.is_none() => {
                let request = self.ask_for_missing_outputs(agent, stage)?;
                Ok(request.map_or(HookReply::Silence, HookReply::GoOn))
            }
            _ => Ok(HookReply::Silence),
        }
    }

    /// Whether the project has a store or a config. Where it has neither, hooks do nothing.
    pub(super) fn is_in_use(&self) -> bool {
        self.store.exists() || self.project.config_path().exists() || self.shared_dir().is_some()
    }
}
