//! The agent hosts that we plug into.

use std::path::PathBuf;

use clap::ValueEnum;

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Host {
    Claude,
    Codex,
    Gemini,
    Opencode,
    Pi,
    Cursor,
    Copilot,
}

impl Host {
    pub const ALL: [Self; 7] = [
        Self::Claude,
        Self::Codex,
        Self::Gemini,
        Self::Opencode,
        Self::Pi,
        Self::Cursor,
        Self::Copilot,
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
            Self::Copilot => "copilot",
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
            Self::Copilot => &["COPILOT_CLI"],
        }
    }

    /// The session in whose shell we run. Codex gives each subagent an id of its own, which is not
    /// the one that its hooks have, and the other hosts give none.
    pub fn session_of_its_shell(self) -> Option<String> {
        match self {
            Self::Claude => std::env::var("CLAUDE_CODE_SESSION_ID").ok(),
            _ => None,
        }
    }

    /// The folder in which the session began, as the host tells its hooks.
    pub fn folder_of_its_session(self) -> Option<PathBuf> {
        let variable = match self {
            Self::Claude => "CLAUDE_PROJECT_DIR",
            Self::Gemini => "GEMINI_PROJECT_DIR",
            _ => return None,
        };
        std::env::var_os(variable).map(PathBuf::from)
    }

    /// The host whose MCP client has this name, such as `codex-mcp-client`.
    pub fn of_mcp_client(name: &str) -> Option<Self> {
        let first_word = name.split(['-', '_', ' ']).next()?;
        Self::named(&first_word.to_lowercase())
    }

    /// The folder of a project in which the host keeps its settings.
    pub fn folder(self) -> String {
        match self {
            Self::Copilot => ".github".to_owned(),
            _ => format!(".{}", self.name()),
        }
    }
}
