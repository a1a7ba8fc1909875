//! `handoff completions` and `handoff man`, made from the definitions of the commands.

use std::io::{self, Write};
use std::path::Path;

use handoff_ledger::{Error, ErrorKind};

use crate::cli::failure::{Failure, Outcome};

/// Subcommands are defined lazily, for a quick start, and the generators need them all.
fn fully_built(command: clap::Command) -> clap::Command {
    let mut command = command.disable_help_subcommand(true);
    command.build();
    command
}

pub fn completions(command: clap::Command, shell: clap_complete::Shell) -> Outcome {
    // Written to memory first, since the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut fully_built(command), "handoff", &mut script);

    io::stdout().write_all(&script).map_err(Failure::Output)
}

pub fn print_man_page(command: clap::Command) -> Outcome {
    clap_mangen::Man::new(fully_built(command))
        .render(&mut io::stdout())
        .map_err(Failure::Output)
}

pub fn write_man_pages(command: clap::Command, dir: &Path) -> Outcome {
    let failed = |error: io::Error| {
        let cause = format!("cannot write the man pages to {}: {error}", dir.display());
        Error::new(ErrorKind::Io, cause, "name a folder that you may write to")
    };

    std::fs::create_dir_all(dir).map_err(failed)?;
    clap_mangen::generate_to(fully_built(command), dir).map_err(failed)?;
    Ok(())
}
