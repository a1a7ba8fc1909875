//! The process that runs a stage: its command line, its environment, and how it ended.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use crate::error::{Error, Result};
use crate::event::Hash;
use crate::ledger::Ledger;
use crate::model::ticket::{self, TicketStage, runner};
use crate::model::workflow;
use crate::operation::UNKNOWN;
use crate::project::{Project, process};

const PROMPT: &str = "{prompt}";

/// How a stage's process is run. Whatever is not set comes from the workflow.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Runner {
    command: Option<Vec<String>>,
    timeout: Option<Duration>,
    output_to_stderr: bool,
}

impl Runner {
    /// The workflow's own runner.
    pub fn new() -> Self {
        Self::default()
    }

    /// Runs this program with these arguments, and no shell. The prompt replaces `{prompt}`, or
    /// comes on stdin.
    pub fn command(self, command: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            command: Some(command.into_iter().map(Into::into).collect()),
            ..self
        }
    }

    /// Runs an agent client: `claude`, `codex`, `gemini`, `opencode` or `pi`.
    pub fn client(self, name: &str) -> Result<Self> {
        workflow::runner_command(name).map(|command| self.command(command))
    }

    /// Ends the process after this long.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self {
            timeout: Some(timeout),
            ..self
        }
    }

    /// Sends what the process prints to stderr, which leaves stdout to the caller.
    pub fn output_to_stderr(self, output_to_stderr: bool) -> Self {
        Self {
            output_to_stderr,
            ..self
        }
    }
}

/// A [`Runner`] with the workflow's settings filled in.
pub(super) struct StageProcess<'a> {
    stage: TicketStage<'a>,
    /// The program as it was given, for messages.
    name: &'a str,
    program: PathBuf,
    arguments: &'a [String],
    timeout: Option<Duration>,
    output_to_stderr: bool,
}

impl<'a> StageProcess<'a> {
    pub fn new(project: &Project, stage: TicketStage<'a>, runner: &'a Runner) -> Result<Self> {
        let words = runner.command.as_ref().or(stage.definition.runner.as_ref());
        let Some((name, arguments)) = words.and_then(|words| words.split_first()) else {
            return Err(Error::usage(
                format!("the stage `{}` has no runner", stage.name()),
                format!(
                    "give --runner NAME or -- COMMAND, or set `runner` in {}",
                    workflow::FILE
                ),
            ));
        };

        // The process runs in the project's top, but a path that the caller typed starts from
        // where the caller is.
        let from_caller = project.cwd.join(name);
        let program = if runner.command.is_some() && name.contains('/') && from_caller.exists() {
            from_caller
        } else {
            PathBuf::from(name)
        };

        Ok(Self {
            stage,
            name,
            program,
            arguments,
            timeout: runner.timeout.or(stage.definition.timeout),
            output_to_stderr: runner.output_to_stderr,
        })
    }

    /// Runs the attempt that the event `started` began. The error has no hint: what to do next
    /// depends on how the stage stands afterwards.
    pub fn run(&self, ledger: &Ledger, started: Hash, prompt: String) -> Result<()> {
        let mut command = self.command(ledger, &prompt);
        let takes_prompt =
            self.name.contains(PROMPT) || self.arguments.iter().any(|word| word.contains(PROMPT));
        let stdin = if takes_prompt { None } else { Some(prompt) };

        let is_unwanted = || self.is_called_off(ledger, started);
        let ended = process::run(&mut command, stdin, self.timeout, is_unwanted);

        let name = self.name;
        let cause = match ended {
            Ok(Some(status)) if status.success() => return Ok(()),
            Ok(Some(status)) => format!("`{name}` ended with {status}"),
            Ok(None) => {
                let seconds = self.timeout.unwrap_or_default().as_secs();
                format!("`{name}` was ended at its timeout of {seconds} s")
            }
            Err(error) => format!("cannot run `{name}`: {error}"),
        };
        Err(Error::refused(cause, ""))
    }

    fn command(&self, ledger: &Ledger, prompt: &str) -> Command {
        let mut command = Command::new(&self.program);
        for word in self.arguments {
            command.arg(word.replace(PROMPT, prompt));
        }
        command.current_dir(&ledger.project.root);

        let owner = &self.stage.definition.owner;
        let actor = if ledger.caller.actor == UNKNOWN {
            owner
        } else {
            &ledger.caller.actor
        };
        command.env("HANDOFF_FEATURE", self.stage.feature());
        command.env("HANDOFF_STAGE", self.stage.name());
        command.env("HANDOFF_ROLE", owner);
        command.env("HANDOFF_ACTOR", actor);
        command.env_remove("HANDOFF_SESSION");

        let usual_store = ledger.project.store_location().home;
        if ledger.store.home() != usual_store {
            command.env("HANDOFF_DIR", ledger.store.home());
        }

        if self.output_to_stderr {
            command.stdout(std::io::stderr());
        }
        command
    }

    /// A ledger that cannot be read just now is no reason to end the agent's work.
    fn is_called_off(&self, ledger: &Ledger, started: Hash) -> bool {
        let answer = ledger.query(|snapshot| {
            let ticket = ticket::find(&snapshot.state, self.stage.feature());
            Ok(ticket.is_none_or(|now| runner::is_called_off(&now, self.stage.name(), started)))
        });
        answer.unwrap_or(false)
    }
}
