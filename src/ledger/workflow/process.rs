//! The process that runs a stage: its command line, its environment, and how it ended.

use std::io::{self, Write};
use std::path::{PathBuf, is_separator};
use std::process::Command;
use std::time::Duration;

use crate::error::{Error, Result};
use crate::event::Hash;
use crate::ledger::Ledger;
use crate::model::check::command_line;
use crate::model::ticket::runner::RunnerEnd;
use crate::model::ticket::{self, TicketStage, runner};
use crate::model::trail::output_end;
use crate::model::workflow::{self, RunnerCommand};
use crate::operation::UNKNOWN;
use crate::project::Project;
use crate::project::process::command_in;
use crate::project::tee::{self, Limits};

const PROMPT: &str = "{prompt}";

/// How a stage's process is run. Whatever is not set comes from the workflow.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Runner {
    command: Option<RunnerCommand>,
    pub(super) timeout: Option<Duration>,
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
        let words = command.into_iter().map(Into::into).collect();
        Self {
            command: Some(RunnerCommand::Own(words)),
            ..self
        }
    }

    /// Runs an agent client: `claude`, `codex`, `gemini`, `opencode` or `pi`.
    pub fn client(self, name: &str) -> Result<Self> {
        Ok(Self {
            command: Some(RunnerCommand::client(name)?),
            ..self
        })
    }

    /// Ends the process after this long, and each of the stage's checks too.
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
    name: String,
    program: PathBuf,
    arguments: Vec<String>,
    timeout: Option<Duration>,
    output_to_stderr: bool,
}

impl<'a> StageProcess<'a> {
    pub fn new(project: &Project, stage: TicketStage<'a>, runner: &'a Runner) -> Result<Self> {
        let chosen = runner.command.as_ref().or(stage.definition.runner.as_ref());
        let words = match chosen {
            Some(command) => command.words(&stage.definition.allowed_commands()),
            None => Vec::new(),
        };
        let Some((name, arguments)) = words.split_first() else {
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
        let is_a_typed_path = runner.command.is_some() && name.contains(is_separator);
        let program = if is_a_typed_path && from_caller.exists() {
            from_caller
        } else {
            PathBuf::from(name)
        };

        Ok(Self {
            stage,
            name: name.clone(),
            program,
            arguments: arguments.to_vec(),
            timeout: runner.timeout.or(stage.definition.timeout),
            output_to_stderr: runner.output_to_stderr,
        })
    }

    /// Runs the attempt that the event `started` began.
    pub fn run(&self, ledger: &Ledger, started: Hash, prompt: String) -> RunnerEnd {
        let command = self.command(ledger, &prompt);
        let takes_prompt =
            self.name.contains(PROMPT) || self.arguments.iter().any(|word| word.contains(PROMPT));
        let stdin = if takes_prompt { None } else { Some(prompt) };

        let limits = Limits {
            timeout: self.timeout,
            is_unwanted: || ledger.is_called_off(self.stage, started),
        };
        let out: &mut dyn Write = if self.output_to_stderr {
            &mut io::stderr()
        } else {
            &mut io::stdout()
        };

        let name = &self.name;
        let mut end = RunnerEnd::default();
        let watched = match tee::run_watched(command, stdin, limits, out, &mut io::stderr()) {
            Ok(watched) => watched,
            Err(error) => {
                end.fault = Some(format!("cannot run `{name}`: {error}"));
                end.never_ran = true;
                return end;
            }
        };

        end.output = output_end(&watched.output, &ledger.secrets);
        match watched.status {
            Some(status) if status.success() => {}
            Some(status) => end.fault = Some(format!("`{name}` ended with {status}")),
            None => {
                let seconds = self.timeout.unwrap_or_default().as_secs();
                end.fault = Some(format!("`{name}` was ended at its timeout of {seconds} s"));
                end.timed_out = true;
            }
        }
        end
    }

    fn command(&self, ledger: &Ledger, prompt: &str) -> Command {
        let mut command = command_in(&ledger.project.root, &self.program);
        for word in &self.arguments {
            command.arg(word.replace(PROMPT, prompt));
        }
        // OpenCode goes by this, and not by the folder that it is started in.
        command.env("PWD", &ledger.project.root);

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

        let allowed = self.stage.definition.allowed_commands();
        let lines: Vec<_> = allowed.iter().map(|words| command_line(words)).collect();
        command.env("HANDOFF_ALLOW", lines.join("\n"));

        let usual_store = ledger.project.store_location().home;
        if ledger.store.home() != usual_store {
            command.env("HANDOFF_DIR", ledger.store.home());
        }
        command
    }
}

impl Ledger {
    /// Whether the attempt that the event `started` began is no longer wanted. A ledger that cannot
    /// be read just now is no reason to end anyone's work.
    pub(super) fn is_called_off(&self, stage: TicketStage, started: Hash) -> bool {
        let answer = self.query(|snapshot| {
            let ticket = ticket::find(&snapshot.state, stage.feature());
            Ok(ticket.is_none_or(|now| runner::is_called_off(&now, stage.name(), started)))
        });
        answer.unwrap_or(false)
    }
}
