//! The command line: a thin front end over the library's public API, with a file per command.

mod answer;
mod app;
mod arguments;
mod dispatch;
mod drift;
mod feature;
mod import;
mod index;
mod journal;
mod log;
mod memory;
mod progress;
mod redact;
mod render;
mod repair;
mod replay;
mod resume;
mod role;
mod show;
mod stage;
mod status;
mod sync;
mod terminal;
mod verify;
mod workflow;
mod write;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use app::{App, Failure, Globals, Outcome};

const AFTER_HELP: &str = "\
Exit codes: 0 done; 1 refused, not found or a check failed; 2 usage; 3 the ledger is damaged; 4 I/O failure or lock timeout.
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

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Record a handoff for the next agent
    Write(Box<write::Args>),
    /// Print the brief to carry on from
    Resume(resume::Args),
    /// Check the handoff against the working tree; exits 1 on drift
    Drift,
    /// Take in notes written by hand, and other tools' files
    Import(import::Args),
    /// Answer an open question
    Answer(answer::AnswerArgs),
    /// End a decision, constraint, failed approach, question, answer or memory
    Forget(answer::ForgetArgs),
    /// List, add, start, close, abandon or reopen features
    #[command(subcommand)]
    Feature(feature::Command),
    /// Set up, check and run the stages that features go through
    #[command(subcommand)]
    Workflow(workflow::Command),
    /// Start, finish or run one stage of a feature
    #[command(subcommand)]
    Stage(stage::Command),
    /// Give a subagent a manifest, and check what comes back
    #[command(subcommand)]
    Dispatch(dispatch::Command),
    /// Add to or read the progress table
    #[command(subcommand)]
    Progress(progress::Command),
    /// Keep a feature's context index, and give each agent its part
    #[command(subcommand)]
    Index(index::Command),
    /// Save and read where each role stopped
    #[command(subcommand)]
    Role(role::Command),
    /// Keep the story of a feature's work, for people
    #[command(subcommand)]
    Journal(journal::Command),
    /// Save something worth knowing beyond this feature
    Remember(memory::RememberArgs),
    /// Search what was remembered
    Recall(memory::RecallArgs),
    /// Say where the ledger is and what is open
    Status,
    /// List events, newest first
    Log(log::Args),
    /// Print one event
    Show(show::Args),
    /// Print the whole state as JSON, computed from the log alone
    Replay(replay::Args),
    /// Write the views from the ledger
    Render(render::Args),
    /// Check every hash and link
    Verify(verify::Args),
    /// Print a statement of every chain's heads, to verify against later
    Checkpoint(sync::CheckpointArgs),
    /// Send events to other machines, and receive theirs
    Sync(sync::Args),
    /// Set damaged lines aside and refill what is lost from remotes
    Repair(sync::Place),
    /// Remove an event's text, or a secret, from every file of the ledger
    Redact(redact::Args),
}

pub fn main() -> ExitCode {
    let outcome = Cli::try_parse_from(arguments::protected(std::env::args_os())).map_err(Failure::Arguments).and_then(
        |mut cli| {
            if let Command::Progress(progress::Command::Append { agent: agent @ Some(_), .. }) = &mut cli.command {
                cli.globals.actor = agent.take();
            }
            let mut app = App::new(cli.globals)?;
            let outcome = run(cli.command, &mut app);
            outcome.and(app.flush())
        },
    );
    outcome.map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}

fn run(command: Command, app: &mut App) -> Outcome {
    match command {
        Command::Write(args) => write::run(*args, app),
        Command::Resume(args) => resume::run(args, app),
        Command::Answer(args) => answer::answer(args, app),
        Command::Forget(args) => answer::forget(args, app),
        Command::Feature(command) => feature::run(command, app),
        Command::Progress(command) => progress::run(command, app),
        Command::Index(command) => index::run(command, app),
        Command::Role(command) => role::run(command, app),
        Command::Journal(command) => journal::run(command, app),
        Command::Remember(args) => memory::remember(args, app),
        Command::Recall(args) => memory::recall(args, app),
        Command::Workflow(command) => workflow::run(command, app),
        Command::Stage(command) => stage::run(command, app),
        Command::Dispatch(command) => dispatch::run(command, app),
        Command::Drift => drift::run(app),
        Command::Import(args) => import::run(args, app),
        Command::Redact(args) => redact::run(args, app),
        Command::Status => status::run(app),
        Command::Log(args) => log::run(args, app),
        Command::Show(args) => show::run(args, app),
        Command::Replay(args) => replay::run(args, app),
        Command::Render(args) => render::run(args, app),
        Command::Verify(args) => verify::run(args, app),
        Command::Sync(args) => sync::run(args, app),
        Command::Checkpoint(args) => sync::checkpoint(args, app),
        Command::Repair(place) => repair::run(place, app),
    }
}
