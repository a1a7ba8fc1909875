//! Where a session works, which need not be where a command of its agent is run.

use std::path::PathBuf;

use super::moment::{HookAgent, Moment};
use crate::ledger::Ledger;
use crate::text::script::our_commands;

impl Ledger {
    /// The project's top in the worktree where hooks last saw this session, if they have seen it.
    pub fn worktree_of_session(&self) -> Option<PathBuf> {
        let session = self.caller.session.as_deref()?;
        let worktree = self.store.layout().whereabouts(session).load()?;

        let project = self.project.worktree_with_id(&worktree)?;
        Some(project.root)
    }

    /// Notes the session's worktree when it starts, and whenever it is about to call us.
    pub(super) fn note_whereabouts(&self, moment: &Moment, agent: &HookAgent) {
        // A subagent may have a worktree of its own.
        let (Some(session), None) = (&self.caller.session, &agent.id) else {
            return;
        };
        let is_due = match moment {
            Moment::BeforeTool(call) => {
                !our_commands(call.command.as_deref().unwrap_or_default()).is_empty()
            }
            moment => moment.is_a_start(),
        };

        if is_due {
            // Without the record, a call only acts for the folder that it is made in.
            let file = self.store.layout().whereabouts(session);
            let _ = file.update(|worktree| *worktree = self.project.worktree_id());
        }
    }
}
