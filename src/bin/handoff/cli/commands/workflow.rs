//! `handoff workflow`

use handoff_ledger::{ErrorKind, WorkflowCheck, WorkflowInit};

use super::doctor::print_findings;
use super::stage::{RunFlags, print_outcome, report_next_step};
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
        Command::Init => {
            let init = app.ledger.init_workflow()?;
            app.result(&init, |app| print_init(&init, app))
        }
        Command::Check => check(app),
        Command::Run(flags) => run_stages(&flags, app),
    }
}

fn print_init(init: &WorkflowInit, app: &mut App) -> Outcome {
    for path in &init.created {
        app.line(format!("wrote {path}"))?;
    }
    for path in &init.kept {
        app.line(format!("kept {path}"))?;
    }

    if init.commits {
        let push = if init.pushes {
            ", and pushes if there is a remote"
        } else {
            ""
        };
        app.line(format!(
            "Closing a feature commits the approved files{push}. \
             To turn that off, set `commit` or `push` to false\n\
             under `close` in harness/workflow.stages.yml, or give --no-commit or --no-push."
        ))?;
    }
    app.line(
        "Next: fill in spec/, commit these files, then run `handoff feature new ID --title …`.",
    )
}

fn check(app: &mut App) -> Outcome {
    let check = app.ledger.check_workflow()?;
    app.result(&check, |app| print_check(&check, app))?;

    if !check.ok {
        return Err(Failure::Check(ErrorKind::Refused));
    }
    Ok(())
}

fn print_check(check: &WorkflowCheck, app: &mut App) -> Outcome {
    print_findings(&check.problems, app)?;

    let verdict = if check.ok {
        "ok".to_owned()
    } else {
        counted(check.problems.len(), "problem")
    };
    let stages = counted(check.stages, "stage");
    let features = counted(check.features, "feature");
    app.line(format!("{verdict}: {stages}, {features}"))
}

fn run_stages(flags: &RunFlags, app: &mut App) -> Outcome {
    let feature = app.feature.as_deref();
    let runner = flags.runner(app)?;
    let outcomes = app
        .ledger
        .run_workflow(feature, &runner, flags.close.closing())?;

    app.result(&outcomes, |app| {
        if outcomes.is_empty() {
            return app.line(
                "No stage remains. \
                 `handoff feature close ID` closes the feature, or retries its commit and push.",
            );
        }
        for outcome in &outcomes {
            print_outcome(outcome, app)?;
        }
        Ok(())
    })?;

    match outcomes.last() {
        Some(last) => report_next_step(last, app),
        None => Ok(()),
    }
}
