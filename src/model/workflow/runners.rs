//! The command lines of the agent clients that can run a stage.

use crate::error::{Error, Result};

/// The agent clients that can run a stage, each as a fresh process.
const RUNNERS: [(&str, &str); 5] = [
    (
        "claude",
        "claude -p {prompt} --no-session-persistence --permission-mode acceptEdits \
         --output-format json",
    ),
    (
        "codex",
        "codex exec --ephemeral --json -s workspace-write {prompt}",
    ),
    ("gemini", "gemini -p {prompt} --approval-mode auto_edit"),
    ("opencode", "opencode run --format json {prompt}"),
    (
        "pi",
        "pi -p {prompt} --no-session --no-context-files --approve",
    ),
];

/// The program and arguments of one of the [`RUNNERS`].
pub fn runner_command(name: &str) -> Result<Vec<String>> {
    let Some((_, command)) = RUNNERS.iter().find(|(known, _)| *known == name) else {
        return Err(Error::usage(
            format!("`{name}` is not a runner"),
            "name claude, codex, gemini, opencode or pi, or give a command",
        ));
    };

    Ok(command.split(' ').map(str::to_owned).collect())
}
