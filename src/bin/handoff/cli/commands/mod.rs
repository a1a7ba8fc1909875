//! The commands, with a file for each.

mod answer;
mod backlog_run;
mod check;
mod checkpoint;
mod diff;
mod dispatch;
mod doctor;
mod drift;
mod feature;
mod guard;
mod import;
mod index;
mod journal;
mod log;
pub mod manual;
mod memory;
mod progress;
mod ready;
mod redact;
mod render;
mod repair;
mod replay;
mod report;
mod resume;
mod role;
mod setup;
mod show;
mod stage;
mod status;
mod sync;
mod undo;
mod verify;
mod why;
mod workflow;
mod write;

use clap::Subcommand;

use super::app::App;
use super::arguments::Text;
use super::failure::Outcome;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Record a handoff for the next agent
    Write(Box<write::Args>),
    /// Print the brief to carry on from
    Resume(resume::Args),
    /// Check the handoff against the working tree; exits 1 on drift
    Drift,
    /// Run a test or a build, and record its result; exits as the command does
    Check(check::Args),
    /// Take in notes written by hand, and other tools' files
    Import(import::Args),
    /// Answer an open question
    Answer(answer::AnswerArgs),
    /// End a decision, constraint, failed approach, question, answer or memory
    Forget(answer::ForgetArgs),
    /// Take back a handoff, an answer, a forget or a close
    Undo(undo::Args),
    /// List the features that can start, or claim the first
    Ready(ready::Args),
    /// List, add, start, park, close, abandon or reopen features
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
    /// Save something worth knowing beyond this feature, or pin a rule
    Remember(memory::RememberArgs),
    /// Search memories, decisions, constraints, dead ends and answers
    Recall(memory::RecallArgs),
    /// Say what is open, and what waits for a person
    Status,
    /// List events, newest first
    Log(Box<log::Args>),
    /// Say what changed in the state between two events or times
    Diff(diff::Args),
    /// Say who produced a file, from what, and which gates covered it
    Why(why::Args),
    /// Write a report as one HTML file
    Report(report::Args),
    /// Print one event
    Show(show::Args),
    /// Print the whole state as JSON, computed from the log alone
    Replay(replay::Args),
    /// Write the views from the ledger
    Render(render::Args),
    /// Check every hash and link
    Verify(verify::Args),
    /// Print a statement of every chain's heads, to verify against later
    Checkpoint(checkpoint::Args),
    /// Exchange events with a remote: the one named, else the configured one, else origin
    Sync(sync::Args),
    /// Set damaged lines aside and refill what is lost from remotes
    Repair(sync::RemoteArgs),
    /// Remove an event's text, or a secret, from every file of the ledger
    Redact(redact::Args),
    /// Wire the ledger into agent hosts: hooks, the MCP server, a skill and a slash command
    Setup(setup::Args),
    /// Take the ledger out of every host
    Uninstall(setup::UninstallArgs),
    /// Check the store, the config, the templates, the PATH and each host's wiring
    Doctor,
    /// Print the protocol for any other agent
    Instructions(setup::InstructionsArgs),
    /// Answer a host's hook; it reads the payload on stdin, and always exits 0
    Hook {
        /// The host
        host: crate::host::Host,
    },
    /// Serve the ledger to an MCP client on stdio
    Mcp,
    /// Print completions for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the man page, or write one for each command
    Man {
        /// The folder to write the pages to
        #[arg(long, value_name = "DIR")]
        out_dir: Option<std::path::PathBuf>,
    },
}

impl Command {
    /// The actor that one of the command's own flags names, in place of the global `--actor`.
    pub fn actor(&self) -> Option<&Text> {
        match self {
            Self::Progress(progress::Command::Append { agent, .. }) => agent.as_ref(),
            _ => None,
        }
    }

    /// Whether it is the work of the session in whose shell it runs. A runner's is its own, and
    /// setting up is nobody's.
    pub fn acts_for_a_session(&self) -> bool {
        !matches!(
            self,
            Self::Stage(stage::Command::Run { .. })
                | Self::Workflow(workflow::Command::Run { .. })
                | Self::Setup(_)
                | Self::Uninstall(_)
                | Self::Mcp
        )
    }
}

pub fn run(command: Command, app: &mut App) -> Outcome {
    match command {
        Command::Write(args) => write::run(*args, app),
        Command::Resume(args) => resume::run(args, app),
        Command::Answer(args) => answer::answer(args, app),
        Command::Forget(args) => answer::forget(args, app),
        Command::Undo(args) => undo::run(&args, app),
        Command::Ready(args) => ready::run(&args, app),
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
        Command::Setup(args) => setup::run(args, app),
        Command::Uninstall(args) => setup::uninstall(args, app),
        Command::Doctor => doctor::run(app),
        Command::Instructions(args) => setup::instructions(args, app),
        // These have stdout to themselves, and are run before there is an `App`.
        Command::Hook { .. } | Command::Mcp | Command::Completions { .. } | Command::Man { .. } => {
            Ok(())
        }
        Command::Check(args) => check::run(args, app),
        Command::Drift => drift::run(app),
        Command::Import(args) => import::run(args, app),
        Command::Redact(args) => redact::run(args, app),
        Command::Status => status::run(app),
        Command::Log(args) => log::run(*args, app),
        Command::Diff(args) => diff::run(args, app),
        Command::Why(args) => why::run(args, app),
        Command::Report(args) => report::run(args, app),
        Command::Show(args) => show::run(args, app),
        Command::Replay(args) => replay::run(args, app),
        Command::Render(args) => render::run(args, app),
        Command::Verify(args) => verify::run(args, app),
        Command::Sync(args) => sync::run(args, app),
        Command::Checkpoint(args) => checkpoint::run(args, app),
        Command::Repair(args) => repair::run(args, app),
    }
}
