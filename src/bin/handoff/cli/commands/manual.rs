//! `handoff completions` and `handoff man`, made from the definitions of the commands.

use std::io::{self, Write};
use std::path::PathBuf;

use handoff_ledger::{Error, ErrorKind};

use crate::cli::failure::{Failure, Outcome};

fn built(command: clap::Command) -> clap::Command {
    let mut command = command.disable_help_subcommand(true);
    command.build();
    command
}

pub fn completions(command: clap::Command, shell: clap_complete::Shell) -> Outcome {
    // Written to memory first, since the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut built(command), "handoff", &mut script);
    io::stdout().write_all(&script).map_err(Failure::Output)
}

pub fn man(command: clap::Command, out_dir: Option<PathBuf>) -> Outcome {
    let Some(dir) = out_dir else {
        return clap_mangen::Man::new(built(command))
            .render(&mut io::stdout())
            .map_err(Failure::Output);
    };
    std::fs::create_dir_all(&dir)
        .and_then(|()| clap_mangen::generate_to(built(command), &dir))
        .map_err(|error| {
            let cause = format!("cannot write the man pages to {}: {error}", dir.display());
            Error::new(ErrorKind::Io, cause, "name a folder that you may write to").into()
        })
}
