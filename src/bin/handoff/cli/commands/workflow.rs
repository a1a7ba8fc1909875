//! `handoff workflow`

use handoff_ledger::{ErrorKind, WorkflowCheck, WorkflowInit};

use super::backlog_run::run_backlog;
use super::doctor::print_findings;
use super::stage::{RunFlags, print_outcome, report_next_step};
use crate::cli::app::{App, counted};
use crate::cli::arguments::Text;
use crate::cli::failure::{Failure, Outcome};

const WORKFLOW: &str = "harness/workflow.stages.yml";

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Write a starter workflow; nothing that is there is overwritten
    Init,
    /// Validate the workflow and the backlog; exits 1 on a problem
    Check {
        /// Also reject what has changed since this commit or branch, unless gates approved it
        #[arg(long, value_name = "REF")]
        since: Option<Text>,
    },
    /// Run a feature's remaining stages, up to the first refusal
    Run {
        /// Work through all that is ready, and park what fails; exits 1 if anything does
        #[arg(long)]
        all: bool,
        /// How often rejected work is done again before it is parked
        #[arg(long, value_name = "N", requires = "all", default_value_t = 2)]
        retries: u32,
        #[command(flatten)]
        flags: RunFlags,
    },
}

pub fn run(command: Command, app: &mut App) -> Outcome {
    match command {
        Command::Init => {
            let init = app.ledger.init_workflow()?;
            app.result(&init, |app| print_init(&init, app))
        }
        Command::Check { since } => check(since.as_deref(), app),
        Command::Run {
            all: true,
            retries,
            flags,
        } => run_backlog(&flags, retries, app),
        Command::Run { flags, .. } => run_stages(&flags, app),
    }
}

fn print_init(init: &WorkflowInit, app: &mut App) -> Outcome {
    for path in &init.created {
        app.line(format!("wrote {path}"))?;
    }
    for path in &init.kept {
        app.line(format!("kept {path}"))?;
    }

    let is_new = init.created.iter().any(|path| path == WORKFLOW);
    match &init.check {
        Some(command) => app.line(format!("The QA gate runs `{command}`."))?,
        None if is_new => app.line(format!(
            "No test command was found, so no gate runs one. Fill in `checks` in {WORKFLOW}."
        ))?,
        None => {}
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
             under `close` in {WORKFLOW}, or give --no-commit or --no-push."
        ))?;
    }
    app.line(
        "Next: fill in spec/, commit these files, then run `handoff feature new ID --title …`.",
    )
}

fn check(since: Option<&str>, app: &mut App) -> Outcome {
    let check = match since {
        Some(reference) => app.ledger.check_workflow_since(reference)?,
        None => app.ledger.check_workflow()?,
    };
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
