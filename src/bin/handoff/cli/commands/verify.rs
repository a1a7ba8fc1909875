//! `handoff verify`

use std::path::PathBuf;

use handoff_ledger::{ErrorKind, Problem, Verification};

use crate::cli::app::{App, counted};
use crate::cli::failure::{Failure, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// Also check that all that this checkpoint covered is still there
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// Require its signature by one of these, in the format of ssh-keygen
    #[arg(long, value_name = "FILE", requires = "checkpoint")]
    allowed_signers: Option<PathBuf>,
}

pub fn run(args: Args, app: &mut App) -> Outcome {
    let verification = match &args.checkpoint {
        Some(path) => {
            let input = app.input(path)?;
            let signers = args.allowed_signers.as_deref();
            app.ledger
                .verify_checkpoint(input.name, input.reader, signers)?
        }
        None => app.ledger.verify()?,
    };
    app.result(&verification, |app| print_verification(&verification, app))?;

    if !verification.ok {
        return Err(Failure::Check(ErrorKind::Damaged));
    }
    Ok(())
}

fn print_verification(verification: &Verification, app: &mut App) -> Outcome {
    print_problems(&verification.problems, app)?;
    for note in &verification.notes {
        app.line(format!("note: {note}"))?;
    }

    let events = counted(verification.events, "intact event");
    let chains = counted(verification.chains, "chain");
    if verification.problems.is_empty() {
        return app.line(format!("ok: {events} in {chains}"));
    }

    let problems = counted(verification.problems.len(), "problem");
    app.line(format!(
        "damaged: {problems}, {events} in {chains}; `handoff repair` keeps all that is intact, \
         and `handoff sync --pull` fetches what a remote has"
    ))
}

pub fn print_problems(problems: &[Problem], app: &mut App) -> Outcome {
    for problem in problems {
        app.line(format!(
            "{}:{}: {}: {}",
            problem.file,
            problem.line,
            problem.kind.as_str(),
            problem.message
        ))?;
    }
    Ok(())
}
