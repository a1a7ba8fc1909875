//! A moment in an agent's session, and the answer to it, in terms that fit every host.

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
    /// An earlier session goes on. A host that cannot tell gives [`Start`](Self::Start).
    Resumed,
    /// The session ends because its conversation is cleared, and another follows in its terminal.
    BeforeClearing,
    /// A session starts in place of one that was cleared.
    Cleared,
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
