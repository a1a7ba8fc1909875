//! Running a stage's checks. The ledger is not locked while they work.

use std::io;
use std::time::Duration;

use super::request::StageRequest;
use crate::error::Result;
use crate::event::{Hash, Timestamp};
use crate::ledger::Ledger;
use crate::ledger::work::Ran;
use crate::model::check::{Check, command_line};
use crate::model::ticket::TicketStage;
use crate::project::process::command_in;
use crate::project::tee::{self, Ended, Limits};
use crate::query::stages::checks_to_run;

/// The exit codes that `timeout` and a shell give.
const TIMED_OUT: i32 = 124;
const NOT_FOUND: i32 = 127;
/// Opens the output of a check whose program could not be started.
const CANNOT_RUN: &str = "cannot run";

/// Whether the check failed for want of a program on the PATH, as opposed to a file of the project.
pub(super) fn is_a_missing_program(check: &Check) -> bool {
    let program = check.command.split(' ').next().unwrap_or_default();
    check.exit_code == NOT_FOUND && check.output.starts_with(CANNOT_RUN) && !program.contains('/')
}

impl Ledger {
    /// Runs and records the checks of a running stage, and gives their events. `timeout` is for each,
    /// in place of the stage's own. If the stage cannot finish anyway, none is run, and finishing
    /// says why.
    pub(super) fn run_checks(
        &self,
        request: &StageRequest,
        timeout: Option<Duration>,
    ) -> Result<Vec<Hash>> {
        self.refuse_the_past()?;

        let found = self.inspect_again(|cx| {
            let flow = request.load_flow(cx)?;
            let commands = checks_to_run(cx, request.stage_in(&flow)?);
            Ok((flow, commands))
        });
        let Ok((flow, commands)) = found else {
            return Ok(Vec::new());
        };
        let stage = request.stage_in(&flow)?;

        let mut events = Vec::new();
        for command in &commands {
            let line = command_line(&self.secrets.mask_command(command));
            self.observer().note(&format!("running the check `{line}`"));

            let tree = self.project.baseline(self.project.checked_out().commit)?;
            let started = Timestamp::now();
            let Some(ended) = self.run_check(stage, command, timeout)? else {
                break;
            };

            let ran = Ran {
                command,
                dir: None,
                started,
                ended,
                tree,
            };
            events.push(self.record_check(Some(stage.feature()), ran)?.hash);
        }
        Ok(events)
    }

    /// A check that hangs or cannot be run has failed. `None` if the stage was called off meanwhile.
    fn run_check(
        &self,
        stage: TicketStage,
        words: &[String],
        timeout: Option<Duration>,
    ) -> Result<Option<Ended>> {
        let started = stage.require_running()?;
        let mut command = command_in(&self.project.root, words[0].as_ref());
        command.args(&words[1..]);

        let timeout = timeout.or(stage.definition.timeout);
        let is_unwanted = || self.is_called_off(stage, started);
        let limits = Limits {
            timeout,
            is_unwanted,
        };

        let ran = tee::run_watched(command, None, limits, &mut io::sink(), &mut io::sink());
        let watched = match ran {
            Ok(watched) => watched,
            Err(error) => {
                return Ok(Some(Ended {
                    exit_code: NOT_FOUND,
                    output: format!("{CANNOT_RUN} `{}`: {error}", words[0]),
                }));
            }
        };

        if let Some(status) = watched.status {
            return Ok(Some(Ended {
                exit_code: tee::exit_code(status),
                output: watched.output,
            }));
        }

        // We ended it, either because the stage was called off or because its time was up.
        if is_unwanted() {
            return Ok(None);
        }
        let seconds = timeout.unwrap_or_default().as_secs();
        Ok(Some(Ended {
            exit_code: TIMED_OUT,
            output: format!("{}\nended at its timeout of {seconds} s", watched.output),
        }))
    }
}
