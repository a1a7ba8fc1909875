//! What the ledger does at each moment of an agent's session, whatever the host.

mod counters;
mod start;
mod stop;
mod tools;

use super::Ledger;
use crate::error::Result;

/// A tool call, as far as the ledger cares.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ToolCall {
    /// The files that it reads.
    pub reads: Vec<String>,
    /// How many lines of each, if it says.
    pub line_limit: Option<u64>,
    /// The files that it creates, changes, moves or deletes.
    pub writes: Vec<String>,
    /// The shell command that it runs, or for one of our MCP tools, the command that does the same.
    pub command: Option<String>,
}

/// A moment in a session.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Moment {
    /// A session or a subagent starts, or a session is resumed.
    Start,
    /// The conversation has just been compacted.
    Compacted,
    /// A tool is about to be called.
    BeforeTool(ToolCall),
    /// The agent wants to end its turn.
    Stop,
    /// It wants to again, after a hook has made it go on.
    StopAgain,
    /// The conversation is about to be compacted.
    BeforeCompaction,
    /// The session ends.
    End,
}

/// Whose moment it is, beyond the ledger's session.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct HookAgent {
    /// The host's id for a subagent; none for the session's main agent.
    pub id: Option<String>,
    /// A subagent's kind.
    pub role: Option<String>,
    /// `HANDOFF_FEATURE`, from the agent's environment.
    pub feature: Option<String>,
    /// `HANDOFF_STAGE`, which a stage's runner has.
    pub stage: Option<String>,
}

/// What the host is to do.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum HookReply {
    /// Nothing.
    Silence,
    /// Show this to the model.
    Context(String),
    /// Refuse the tool call, for this reason.
    Deny(String),
    /// Have the agent go on, with this request.
    GoOn(String),
}

impl Ledger {
    /// Whether the project has a store or a config. Where it has neither, hooks do nothing.
    fn is_in_use(&self) -> bool {
        self.store.exists() || self.project.config_path().exists() || self.shared_dir().is_some()
    }

    /// Answers a host's hook. Paths are taken from the folder that the ledger was opened in.
    pub fn on_hook(&self, moment: &Moment, agent: &HookAgent) -> Result<HookReply> {
        if !self.is_in_use() {
            return Ok(HookReply::Silence);
        }
        let in_stage = agent.stage.is_some();
        let text = |text: Option<String>, reply: fn(String) -> HookReply| {
            text.map_or(HookReply::Silence, reply)
        };
        Ok(match moment {
            Moment::BeforeTool(call) => self.before_tool(call, agent)?,
            Moment::Compacted if in_stage => text(self.stage_reminder(agent)?, HookReply::Context),
            Moment::Stop if in_stage && agent.id.is_none() => {
                text(self.missing_outputs(agent)?, HookReply::GoOn)
            }
            _ if in_stage => HookReply::Silence,
            Moment::Start | Moment::Compacted if agent.id.is_some() => {
                text(self.subagent_context(agent)?, HookReply::Context)
            }
            Moment::Start | Moment::Compacted => HookReply::Context(self.session_context(agent)?),
            Moment::Stop | Moment::StopAgain => text(
                self.at_stop(agent, matches!(moment, Moment::Stop))?,
                HookReply::GoOn,
            ),
            Moment::BeforeCompaction | Moment::End => self
                .note_changes(matches!(moment, Moment::End))
                .map(|()| HookReply::Silence)?,
        })
    }

    /// The flag that ties a printed command to this session, after a space.
    pub(super) fn session_flag(&self) -> String {
        self.session
            .as_ref()
            .map(|session| format!(" {}", crate::text::shell_flag("--session-id", session)))
            .unwrap_or_default()
    }
}
