//! The command line: a thin front end over the library's public API.

mod app;
mod arguments;
mod commands;
mod failure;
mod feature_flag;
mod globals;
mod help;
mod terminal;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};

use crate::{hook, mcp};
use app::App;
use commands::{Command, manual};
use failure::{Failure, Outcome};
use globals::Globals;

const AFTER_HELP: &str = "\
Exit codes: 0 done; 1 refused, not found or a check failed; 2 usage; 3 the ledger is damaged; \
4 I/O failure or lock timeout.
HANDOFF_DIR names another store.";

/// Passes work between AI coding agents through an append-only, hashed ledger
#[derive(Parser)]
#[command(name = "handoff", bin_name = "handoff", version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    globals: Globals,
}

pub fn main() -> ExitCode {
    // No mistake in a hook's command line may turn into a failure, so clap never sees one.
    if let Some(arguments) = hook::Arguments::parse(std::env::args_os().skip(1)) {
        hook::run(&arguments);
        return ExitCode::SUCCESS;
    }

    match parse_and_run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report(),
    }
}

fn parse_and_run() -> Outcome {
    let arguments: Vec<_> = std::env::args_os().map(arguments::mark_prose).collect();
    let Cli {
        command,
        mut globals,
    } = parse(&arguments).map_err(Failure::Arguments)?;

    if let Some(actor) = command.actor() {
        globals.actor = Some(actor.clone());
    }
    globals.may_infer_session = command.acts_for_a_session();

    // The manuals and the server have stdout to themselves, and need no open ledger.
    match command {
        Command::Completions { shell } => manual::completions(Cli::command(), shell),
        Command::Man { out_dir: None } => manual::print_man_page(Cli::command()),
        Command::Man { out_dir: Some(dir) } => {
            manual::write_man_pages(Cli::command(), &globals.dir().join(dir))
        }
        Command::Mcp => serve_mcp(&globals),
        command => {
            let mut app = App::new(globals)?;
            let outcome = commands::run(command, &mut app);

            // What a failing command has printed must come out too.
            let flushed = app.flush();
            outcome.and(flushed)
        }
    }
}

fn parse(arguments: &[OsString]) -> Result<Cli, clap::Error> {
    if let Some(completed) = feature_flag::as_first_word(Cli::command, arguments)
        && let Ok(cli) = Cli::try_parse_from(completed)
    {
        return Ok(cli);
    }

    let error = match Cli::try_parse_from(arguments) {
        Ok(cli) => return Ok(cli),
        Err(error) => error,
    };
    if error.kind() == ErrorKind::MissingRequiredArgument
        && let Some(completed) = feature_flag::from_the_variable(arguments)
        && let Ok(cli) = Cli::try_parse_from(completed)
    {
        return Ok(cli);
    }

    // Help comes as an error, and only then is it worth laying out.
    let again = help::with_groups(Cli::command()).try_get_matches_from(arguments);
    Err(again.err().unwrap_or(error))
}

fn serve_mcp(globals: &Globals) -> Outcome {
    let settings = mcp::Settings {
        dir: globals.dir().to_owned(),
        feature: globals.feature_or_variable()?,
        options: globals.options()?,
        session_flag: globals.session_id.clone().map(String::from),
    };
    Ok(mcp::serve_stdio(settings)?)
}
