//! `handoff workflow`

use handoff_ledger::ErrorKind;

use super::stage::{RunFlags, go_on_from, print_outcome};
use crate::cli::app::{App, counted};
use crate::cli::failure::{Failure, Outcome};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Write a starter workflow; nothing that is there is overwritten
    Init,
    /// Validate the workflow and the backlog; exits 1 on a problem
    Check,
    /// Run a feature's remaining stages, up to the first refusal
    Run(RunFlags),
}

pub fn run(command: Command, app: &mut App) -> Outcome {
    match command {
        Command::Init => init(app),
        Command::Check => {
            let check = app.ledger.check_workflow()?;
            app.result(&check, |app| {
                check.problems.iter().try_for_each(|problem| {
                    app.line(format!("{}\n  fix: {}", problem.message, problem.fix))
                })?;
                let verdict = if check.ok {
                    "ok".to_owned()
                } else {
                    counted(check.problems.len(), "problem")
                };
                app.line(format!(
                    "{verdict}: {}, {}",
                    counted(check.stages, "stage"),
                    counted(check.features, "feature")
                ))
            })?;
            if check.ok {
                Ok(())
            } else {
                Err(Failure::Check(ErrorKind::Refused))
            }
        }
        Command::Run(flags) => {
            let outcomes = app.ledger.run_workflow(
                app.feature.as_deref(),
                &flags.runner(app)?,
                flags.close.closing(),
            )?;
            app.result(&outcomes, |app| match outcomes.is_empty() {
                true => app.line(
                    "No stage remains. `handoff feature close ID` closes the feature, or retries its commit and push.",
                ),
                false => outcomes.iter().try_for_each(|outcome| print_outcome(outcome, app)),
            })?;
            outcomes.last().map_or(Ok(()), |last| go_on_from(last, app))
        }
    }
}

fn init(app: &mut App) -> Outcome {
    let init = app.ledger.init_workflow()?;
    app.result(&init, |app| {
        init.created.iter().try_for_each(|path| app.line(format!("wrote {path}")))?;
        init.kept.iter().try_for_each(|path| app.line(format!("kept {path}")))?;
        if init.commits {
            let push = if init.pushes { ", and pushes if there is a remote" } else { "" };
            app.line(format!("Closing a feature commits the approved files{push}. To turn that off, set `commit` or `push` to false\nunder `close` in harness/workflow.stages.yml, or give --no-commit or --no-push."))?;
        }
        app.line("Next: fill in spec/, commit these files, then run `handoff feature new ID --title …`.")
    })
}
