//! Running stages as fresh processes. The ledger is not locked while they work.

use std::process::Command;
use std::time::Duration;

use super::stages::being_run;
use super::{Closing, Flow, StageOutcome, StageRequest};
use crate::error::{Error, Result};
use crate::event::Hash;
use crate::ledger::{Ledger, UNKNOWN};
use crate::model::Draft;
use crate::model::ticket::{self, BacklogStatus, StageFailed, StageState};
use crate::model::workflow::{self, CLOSE_STAGE};
use crate::project::process;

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

    /// Runs this program with these arguments, and no shell. The prompt replaces `{prompt}`, or comes on stdin.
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

impl Ledger {
    /// Starts a stage, runs a fresh process with its prompt, and finishes it. After any failure it can be run again.
    pub fn run_stage(&self, request: &StageRequest, runner: &Runner) -> Result<StageOutcome> {
        let (flow, position) = self.change_tickets(|work| work.stage(request))?;
        let (stage, feature) = (&flow.workflow.stages[position], &flow.ticket.feature);
        let words = runner
            .command
            .as_ref()
            .or(stage.runner.as_ref())
            .filter(|words| !words.is_empty())
            .ok_or_else(|| {
                Error::usage(
                    format!("the stage `{}` has no runner", stage.name),
                    format!(
                        "give --runner NAME or -- COMMAND, or set `runner` in {}",
                        workflow::FILE
                    ),
                )
            })?;
        let request = &request.clone().feature(feature);
        let presence = self
            .store
            .be_present(feature)
            .ok_or_else(|| being_run(&flow))?;
        let (started, prompt) = self.change_tickets(|work| {
            let (flow, position) = work.stage(request)?;
            let prompt = work.prompt(&flow, position, true)?;
            Ok((work.start_stage(&flow, position, true)?.hash, prompt))
        })?;
        self.observer().note(&format!(
            "running stage {} of {feature} as {}",
            stage.name, stage.owner
        ));
        let failure = self
            .run_process(&flow, position, started, words, prompt, runner)
            .err();
        let outcome = self.change_tickets(|work| {
            let (flow, position) = work.stage(request)?;
            let is_ours = flow
                .ticket
                .attempt(&request.stage)
                .is_some_and(|attempt| attempt.started == Some(started));
            let again = format!(
                "run it again with `{}`, giving the runner as before",
                flow.command("run", position)
            );
            match flow.state(position) {
                StageState::Running if is_ours => {}
                state if !is_ours || state == StageState::Pending => {
                    return Err(Error::refused(
                        format!("the stage `{}` was cancelled while it ran", request.stage),
                        again,
                    ));
                }
                // The agent itself has finished or blocked it.
                _ => return Ok(StageOutcome::of(&flow, position)),
            }
            let finished = failure.clone().map_or_else(
                || work.finish_stage(&flow, position),
                |why| Err(Error::refused(why, "")),
            );
            finished.or_else(|error| {
                work.conclude(Draft::new(
                    Some(feature),
                    &StageFailed {
                        stage: request.stage.clone(),
                        started,
                        reason: error.cause().to_owned(),
                    },
                ))?;
                // Other advice is about this stage alone, which is no longer running.
                let hint = if error.hint().contains('\n') {
                    error.hint().to_owned()
                } else {
                    again
                };
                Err(error
                    .within(format_args!("the stage `{}` failed", request.stage))
                    .with_hint(hint))
            })
        })?;
        drop(presence);
        self.close_after(outcome, request)
    }

    /// Says why, unless the process succeeded.
    fn run_process(
        &self,
        flow: &Flow,
        position: usize,
        started: Hash,
        words: &[String],
        prompt: String,
        runner: &Runner,
    ) -> Result<(), String> {
        let (stage, feature) = (&flow.workflow.stages[position], &flow.ticket.feature);
        let from_here = runner.command.is_some()
            && words[0].contains('/')
            && self.project.cwd.join(&words[0]).exists();
        let mut command = Command::new(if from_here {
            self.project.cwd.join(&words[0])
        } else {
            words[0].clone().into()
        });
        command
            .args(words[1..].iter().map(|word| word.replace(PROMPT, &prompt)))
            .current_dir(&self.project.root);
        let actor = if self.actor == UNKNOWN {
            &stage.owner
        } else {
            &self.actor
        };
        command.envs([
            ("HANDOFF_FEATURE", feature),
            ("HANDOFF_STAGE", &stage.name),
            ("HANDOFF_ROLE", &stage.owner),
            ("HANDOFF_ACTOR", actor),
        ]);
        command.env_remove("HANDOFF_SESSION");
        if self.store.home() != self.project.store_dirs().0 {
            command.env("HANDOFF_DIR", self.store.home());
        }
        if runner.output_to_stderr {
            command.stdout(std::io::stderr());
        }
        let is_cancelled = || {
            let attempt = self.query(|snapshot| {
                Ok(ticket::find(&snapshot.state, feature)
                    .and_then(|ticket| ticket.attempt(&stage.name).cloned()))
            });
            attempt.is_ok_and(|attempt| {
                attempt.is_none_or(|attempt| {
                    attempt.started != Some(started) || attempt.state == StageState::Pending
                })
            })
        };
        let (stdin, timeout) = (
            (!words.iter().any(|word| word.contains(PROMPT))).then_some(prompt),
            runner.timeout.or(stage.timeout),
        );
        match process::run(&mut command, stdin, timeout, is_cancelled) {
            Ok(Some(status)) if status.success() => Ok(()),
            Ok(Some(status)) => Err(format!("`{}` ended with {status}", words[0])),
            Ok(None) => Err(format!(
                "`{}` was ended at its timeout of {} s",
                words[0],
                timeout.unwrap_or_default().as_secs()
            )),
            Err(error) => Err(format!("cannot run `{}`: {error}", words[0])),
        }
    }

    /// Runs the stages that remain, stale gates included, up to the first that does not pass. Gives each one's outcome.
    pub fn run_workflow(
        &self,
        feature: Option<&str>,
        runner: &Runner,
        closing: Closing,
    ) -> Result<Vec<StageOutcome>> {
        let (flow, stages) = self.change_tickets(|work| {
            work.flow(feature)
                .and_then(|flow| work.standing(&flow).map(|stages| (flow, stages)))
        })?;
        let (feature, mut outcomes) = (&flow.ticket.feature, Vec::<StageOutcome>::new());
        if flow.ticket.status == BacklogStatus::Done {
            return Ok(outcomes);
        }
        if flow.ticket.status == BacklogStatus::Pending {
            self.start_feature(feature)?;
        }
        for stage in stages
            .iter()
            .skip_while(|stage| stage.state.is_passed() && stage.stage != CLOSE_STAGE)
        {
            outcomes.push(
                self.run_stage(
                    &StageRequest::new(&stage.stage)
                        .feature(feature)
                        .closing(closing),
                    runner,
                )?,
            );
            if outcomes
                .last()
                .is_some_and(|outcome| !outcome.is_passed() || outcome.closed.is_some())
            {
                break;
            }
        }
        Ok(outcomes)
    }
}
