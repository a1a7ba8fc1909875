//! Whether a session has changed enough to be asked for a handoff, or reminded of one.
//!
//! A request at a stop costs two more calls of the model. The trail already tells the next agent
//! what happened, so a request is worth that only once there is much to explain.

use super::counters::{Counters, Turn, Worker, note_path};
use super::moment::{HookAgent, ToolResult};
use super::watching::seen_after;
use crate::disk::{COARSEST_TICK, USUAL_TICK};
use crate::error::Result;
use crate::ledger::Ledger;
use crate::model::trail::{Seen, is_a_commit};
use crate::project::config::AskAtStop;
use crate::project::{glance, host_process};

/// This many changes make a stretch of work. Twenty turns of one edit each then cost one request.
const CHANGES_OF_A_STRETCH: u32 = 15;

impl Ledger {
    /// Counts what the turn that ends has changed, and says whether a handoff is due after it.
    pub(super) fn is_a_handoff_due(&self, agent: &HookAgent, counters: &Counters) -> Result<bool> {
        let setting = self.project.config.hooks.ask_at_stop;
        let turn = &counters.unsaved.turn;
        if setting == AskAtStop::Never || turn.began.is_none() || agent.is_headless {
            return Ok(false);
        }

        let (by_tools, by_commands) = self.changes_of(turn, counters)?;
        let new_paths = by_commands
            .iter()
            .filter(|it| !counters.unsaved.changed_by_commands.contains(it));
        // A report that every test run writes anew is no new change each time.
        let mut changes = by_tools + new_paths.count() as u32;
        if !by_commands.is_empty() {
            changes = changes.max(1);
        }

        let is_enough = self.update_counters(Worker::Main, |stored| {
            let unsaved = &mut stored.unsaved;
            unsaved.turn = Turn::default();
            unsaved.changes += changes;
            for path in &by_commands {
                note_path(&mut unsaved.changed_by_commands, path);
            }

            if setting == AskAtStop::Always {
                // Each turn may be asked anew.
                unsaved.was_asked = false;
                return true;
            }
            unsaved.changes >= CHANGES_OF_A_STRETCH
        })?;
        Ok(changes > 0 && is_enough && self.can_be_asked(agent))
    }

    /// How many of the turn's writes have changed a file, and the other files that its commands have.
    fn changes_of(&self, turn: &Turn, counters: &Counters) -> Result<(u32, Vec<String>)> {
        let began = turn.began.unwrap_or_default();
        let baseline = self.baseline_file().load();
        let differing = match &baseline {
            Some(baseline) => Some(self.project.changed_since_a_glance(baseline)?),
            None => None,
        };

        // The host or the user may have refused a write.
        let mut by_tools = 0;
        for (path, writes) in &turn.writes {
            let differs = match (&baseline, &differing) {
                (Some(baseline), Some(differing)) => glance::may_differ(path, baseline, differing),
                _ => true,
            };
            if differs
                && self
                    .project
                    .is_touched_since(path, began.before(COARSEST_TICK))
            {
                by_tools += writes;
            }
        }

        let mut by_commands = Vec::new();
        if turn.has_run_commands
            && let Some(baseline) = &baseline
            && let Some(differing) = differing
        {
            by_commands.extend(differing);
            by_commands.retain(|path| {
                !turn.writes.contains_key(path)
                    && self
                        .project
                        .is_touched_since(path, began.before(USUAL_TICK))
            });
            self.keep_own_loose_changes(&mut by_commands, baseline, counters, began)?;
        }
        Ok((by_tools, by_commands))
    }

    /// In a headless run, what the agent said after our request would replace its answer.
    fn can_be_asked(&self, agent: &HookAgent) -> bool {
        let host = self.caller.host.as_deref().unwrap_or_default();
        !agent.is_read_only && !agent.is_headless && !host_process::is_headless(host)
    }

    /// A reminder that rides on the result of a commit, which the model is about to read anyway.
    pub(super) fn reminder_after(
        &self,
        result: &ToolResult,
        agent: &HookAgent,
    ) -> Result<Option<String>> {
        let may_remind = self.project.config.hooks.ask_at_stop != AskAtStop::Never;
        if !may_remind || agent.id.is_some() || !result.input.contains("commit") {
            return Ok(None);
        }
        let Seen::CommandEnded {
            command,
            exit_code: None | Some(0),
            ..
        } = seen_after(result)
        else {
            return Ok(None);
        };
        if !is_a_commit(&command) || !self.can_be_asked(agent) {
            return Ok(None);
        }

        let is_due = self.update_counters(Worker::Main, |counters| {
            let unsaved = &mut counters.unsaved;
            let has_changes = unsaved.changes > 0 || !unsaved.written.is_empty();
            let is_due = has_changes && unsaved.tried_saving.is_none() && !unsaved.was_reminded;
            if is_due {
                unsaved.was_reminded = true;
            }
            is_due
        })?;
        Ok(is_due.then(|| {
            format!(
                "If you have made decisions or met dead ends that the next agent should know, note \
                 them along with your next command: handoff write{} --add --decisions '…' \
                 --next-steps '…' (for new work, --new --task '…' in place of --add)",
                self.session_flag()
            )
        }))
    }
}
