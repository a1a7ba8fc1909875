//! The command lines of the agent clients that can run a stage.

use crate::error::{Error, Result};
use crate::model::check::command_line;

/// The agent clients that can run a stage, each as a fresh process. They get the prompt on stdin,
/// since on Windows they are batch files, and no argument of such a file can hold a line break.
const CLIENTS: [(&str, &str); 5] = [
    (
        "claude",
        "claude -p --no-session-persistence --permission-mode acceptEdits --output-format json",
    ),
    (
        "codex",
        "codex exec --ephemeral --skip-git-repo-check --json -s workspace-write -",
    ),
    ("gemini", "gemini --approval-mode auto_edit --skip-trust"),
    ("opencode", "opencode run --format json"),
    ("pi", "pi -p --no-session --no-context-files --approve"),
];

/// Our own commands that a stage's prompt tells its agent to use.
const PROMPTED_COMMANDS: [&str; 3] = ["handoff stage block", "handoff recall", "handoff remember"];

/// Claude Code's tools that run commands. Each has its own rules.
const CLAUDES_SHELLS: &[&str] = if cfg!(windows) {
    &["Bash", "PowerShell"]
} else {
    &["Bash"]
};

/// What runs a stage.
#[derive(Debug, Clone)]
pub enum RunnerCommand {
    /// The command line of one of the [`CLIENTS`].
    Client(&'static str),
    /// A program of the user's choice, with its arguments.
    Own(Vec<String>),
}

impl RunnerCommand {
    pub fn client(name: &str) -> Result<Self> {
        match CLIENTS.iter().find(|(known, _)| *known == name) {
            Some((_, line)) => Ok(Self::Client(line)),
            None => Err(Error::usage(
                format!("`{name}` is not a runner"),
                "name claude, codex, gemini, opencode or pi, or give a command",
            )),
        }
    }

    /// The program and its arguments, for an agent that may run the `allowed` commands.
    pub fn words(&self, allowed: &[Vec<String>]) -> Vec<String> {
        let line = match self {
            Self::Own(words) => return words.clone(),
            Self::Client(line) => line,
        };
        let mut words: Vec<_> = line.split(' ').map(str::to_owned).collect();

        let mut commands: Vec<_> = allowed.iter().map(|it| command_line(it)).collect();
        commands.extend(PROMPTED_COMMANDS.map(str::to_owned));

        // Only these two refuse every command that they were not told of.
        if line.starts_with("claude ") {
            words.push("--allowedTools".to_owned());
            for command in commands {
                for shell in CLAUDES_SHELLS {
                    words.push(format!("{shell}({command})"));
                    words.push(format!("{shell}({command} *)"));
                }
            }
        } else if line.starts_with("gemini ") {
            for command in commands {
                words.push(format!("--allowed-tools=run_shell_command({command})"));
            }
        }
        words
    }
}
