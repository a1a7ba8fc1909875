//! `handoff completions` and `handoff man`, made from the definitions of the commands.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::CommandFactory;
use handoff_ledger::{Error, ErrorKind};

use super::Cli;
use super::app::{Failure, Outcome};

fn definitions() -> clap::Command {
    let mut command = Cli::command().disable_help_subcommand(true);
    command.build();
    command
}

pub fn completions(shell: clap_complete::Shell) -> Outcome {
    // Written to memory first, since the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut definitions(), "handoff", &mut script);
    io::stdout().write_all(&script).map_err(Failure::Output)
}

pub fn man(out_dir: Option<PathBuf>) -> Outcome {
    let Some(dir) = out_dir else {
        return clap_mangen::Man::new(definitions())
            .render(&mut io::stdout())
            .map_err(Failure::Output);
    };
    std::fs::create_dir_all(&dir)
        .and_then(|()| clap_mangen::generate_to(definitions(), &dir))
        .map_err(|error| {
            let cause = format!("cannot write the man pages to {}: {error}", dir.display());
            Error::new(ErrorKind::Io, cause, "name a folder that you may write to").into()
        })
}
