//! `handoff verify`

use std::path::PathBuf;

use handoff_ledger::{ErrorKind, Problem};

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
    let report = match args
        .checkpoint
        .as_deref()
        .map(|path| app.input(path))
        .transpose()?
    {
        Some((name, reader)) => {
            app.ledger
                .verify_checkpoint(name, reader, args.allowed_signers.as_deref())?
        }
        None => app.ledger.verify()?,
    };
    app.result(&report, |app| {
        print_problems(&report.problems, app)?;
        report.notes.iter().try_for_each(|note| app.line(format!("note: {note}")))?;
        let intact = format!("{} in {}", counted(report.events, "intact event"), counted(report.chains, "chain"));
        app.line(match report.problems.len() {
            0 => format!("ok: {intact}"),
            problems => format!(
                "damaged: {}, {intact}; `handoff repair` keeps all that is intact, and `handoff sync --pull` fetches what a remote has",
                counted(problems, "problem")
            ),
        })
    })?;
    if report.ok {
        Ok(())
    } else {
        Err(Failure::Check(ErrorKind::Damaged))
    }
}

pub fn print_problems(problems: &[Problem], app: &mut App) -> Outcome {
    problems.iter().try_for_each(|problem| {
        app.line(format!(
            "{}:{}: {}: {}",
            problem.file,
            problem.line,
            problem.kind.as_str(),
            problem.message
        ))
    })
}
