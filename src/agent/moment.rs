//! A moment in an agent's session, and the answer to it, in terms that fit every host.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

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

/// A tool call that has ended, as its host tells of it.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ToolResult {
    /// The host's name for the tool.
    pub tool: String,
    /// Its arguments, as JSON.
    pub input: String,
    /// Its result, as JSON. For a shell command from a host that is not known by name, an object with
    /// `exit_code` and `output`.
    pub response: String,
    /// What the host says of a call that failed. For a command, that starts with `Exit code N`.
    pub error: Option<String>,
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
    /// An earlier session goes on. A host that cannot tell gives [`Start`](Self::Start).
    Resumed,
    /// The session ends because its conversation is cleared, and another follows in its terminal.
    BeforeClearing,
    /// A session starts in place of one that was cleared.
    Cleared,
    /// The user has asked for this.
    Request(String),
    /// A tool call has ended.
    AfterTool(ToolResult),
    /// The conversation has been compacted into this summary.
    Summarized(String),
    /// The model's service has refused, which ends the turn.
    Failure {
        /// The host's code for why, such as `rate_limit`.
        cause: String,
        /// The service's message.
        message: String,
    },
}

impl Moment {
    /// Whether a conversation begins or goes on in a new process.
    pub(super) fn is_a_start(&self) -> bool {
        matches!(self, Self::Start | Self::Resumed | Self::Cleared)
    }
}

/// Which kind of set-up has run a hook.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Wiring {
    /// The project's own settings.
    #[default]
    Project,
    /// A person's settings for all their projects.
    User,
    /// A plugin, which also serves all their projects.
    Plugin,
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
    /// Where the host keeps the conversation.
    pub transcript: Option<PathBuf>,
    /// At a stop, what the model said last.
    pub answer: Option<String>,
    /// Whether the host says that it runs with no person, to give one answer.
    pub is_headless: bool,
    /// Whether the agent may not write, as in plan mode.
    pub is_read_only: bool,
    /// Which kind of set-up has run the hook.
    pub wiring: Wiring,
    /// The host's message. Of hooks that get the same one through different wirings, one acts.
    pub message: String,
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
