//! The agent hosts that we plug into.

use clap::ValueEnum;

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Host {
    Claude,
    Codex,
    Gemini,
    Opencode,
    Pi,
    Cursor,
}

impl Host {
    pub const ALL: [Self; 6] = [
        Self::Claude,
        Self::Codex,
        Self::Gemini,
        Self::Opencode,
        Self::Pi,
        Self::Cursor,
    ];

    /// The host's name on our command line, which is also the name of its program.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Opencode => "opencode",
            Self::Pi => "pi",
            Self::Cursor => "cursor",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|host| host.name() == name)
    }

    /// The host in whose shell we run. Where one host has started another, the variables of both
    /// are set and nothing tells which is the inner one, so the answer is none.
    pub fn of_environment() -> Option<Self> {
        let is_set = |name: &&str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        let mut hosts = Self::ALL.to_vec();
        hosts.retain(|host| host.shell_variables().iter().any(is_set));

        match hosts[..] {
            [only] => Some(only),
            _ => None,
        }
    }

    /// The variables that the host sets for the commands that its agent runs.
    fn shell_variables(self) -> &'static [&'static str] {
        match self {
            Self::Claude => &["CLAUDECODE"],
            Self::Codex => &["CODEX_THREAD_ID", "CODEX_SANDBOX"],
            Self::Gemini => &["GEMINI_CLI"],
            Self::Opencode => &["OPENCODE"],
            Self::Pi => &["PI_CODING_AGENT"],
            Self::Cursor => &["CURSOR_AGENT"],
        }
    }

    /// The host whose MCP client has this name, such as `codex-mcp-client`.
    pub fn of_mcp_client(name: &str) -> Option<Self> {
        let first_word = name.split(['-', '_', ' ']).next()?;
        Self::named(&first_word.to_lowercase())
    }

    /// The folder of a project in which the host keeps its settings.
    pub fn folder(self) -> String {
        format!(".{}", self.name())
    }
}
