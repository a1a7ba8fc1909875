//! `handoff stage`

use std::time::Duration;

use handoff_ledger::{Closed, Closing, ErrorKind, Runner, StageOutcome, StageRequest, parse_age};
use serde_json::json;

use super::dispatch::{Wanted, answer};
use crate::cli::app::{App, with};
use crate::cli::arguments::{Text, strings};
use crate::cli::failure::{Failure, Outcome};
use crate::cli::terminal::say;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List the stages, and how they stand for a feature
    List,
    /// Print all that a stage's agent is told
    Prompt(Named),
    /// Start a stage, once the earlier ones are done and its inputs exist
    Start(Named),
    /// Finish a stage whose outputs exist; exits 1 if a gate rejects
    Finish {
        #[command(flatten)]
        named: Named,
        #[command(flatten)]
        close: CloseFlags,
    },
    /// Start a stage, run a fresh process with its prompt, and finish it
    Run {
        #[command(flatten)]
        named: Named,
        #[command(flatten)]
        run: RunFlags,
    },
    /// Stop a stage until an artifact exists
    Block {
        #[command(flatten)]
        named: Named,
        /// The files that it needs, which become its inputs
        #[arg(long, required = true, num_args = 1.., value_name = "PATH")]
        needs: Vec<Text>,
        /// Why
        #[arg(long, value_name = "TEXT")]
        reason: Option<Text>,
    },
    /// Call off a running, blocked or failed stage
    Cancel {
        #[command(flatten)]
        named: Named,
        /// Why
        #[arg(long, value_name = "TEXT")]
        reason: Option<Text>,
    },
    /// Exit 0 if the running stage may read or write a path, else 1
    Allows(Wanted),
}

#[derive(clap::Args)]
pub struct Named {
    /// The stage, such as build
    stage: Text,
    /// Who is asking, who must be the stage's owner
    #[arg(long)]
    role: Option<Text>,
}

#[derive(clap::Args)]
pub struct CloseFlags {
    /// When the feature closes, neither commit nor push
    #[arg(long)]
    no_commit: bool,
    /// When the feature closes, do not push
    #[arg(long)]
    no_push: bool,
}

#[derive(clap::Args)]
pub struct RunFlags {
    /// claude, codex, gemini, opencode or pi
    #[arg(long, value_name = "NAME", conflicts_with = "command")]
    runner: Option<Text>,
    /// End the process after this long, such as 30m; a bare number is seconds
    #[arg(long, value_name = "TIME", value_parser = |text: &str| parse_age(text).or_else(|error| parse_age(&format!("{text}s")).map_err(|_| error)))]
    timeout: Option<Duration>,
    #[command(flatten)]
    pub close: CloseFlags,
    /// The process to run; the prompt replaces {prompt}, or comes on stdin
    #[arg(last = true)]
    command: Vec<Text>,
}

impl Named {
    fn request(self, app: &App) -> StageRequest {
        with(
            with(StageRequest::new(self.stage), self.role, StageRequest::role),
            app.feature.clone(),
            StageRequest::feature,
        )
    }
}

impl CloseFlags {
    pub fn closing(&self) -> Closing {
        Closing::new().commit(!self.no_commit).push(!self.no_push)
    }
}

impl RunFlags {
    pub fn runner(&self, app: &App) -> Outcome<Runner> {
        let runner = with(
            Runner::new().output_to_stderr(app.globals.json),
            self.timeout,
            Runner::timeout,
        );
        match &self.runner {
            Some(name) => Ok(runner.client(name)?),
            None => Ok(with(
                runner,
                Some(self.command.clone()).filter(|words| !words.is_empty()),
                Runner::command,
            )),
        }
    }
}

pub fn run(command: Command, app: &mut App) -> Outcome {
    let ledger = app.ledger.clone();
    match command {
        Command::List => {
            let stages = ledger.stages(app.feature.as_deref())?;
            let rows = stages.iter().map(|stage| {
                vec![
                    stage.stage.clone(),
                    stage.owner.clone(),
                    stage.state.as_str().to_owned(),
                    stage.reason.clone().unwrap_or_default(),
                ]
            });
            app.result(&stages, |app| app.table(rows))
        }
        Command::Prompt(named) => {
            let prompt = ledger.stage_prompt(&named.request(app))?;
            app.result(&json!({"prompt": prompt}), |app| app.line(&prompt))
        }
        Command::Start(named) => app.receipt(
            &format!("Started {}", &*named.stage),
            &ledger.start_stage(&named.request(app))?,
        ),
        Command::Finish { named, close } => report(
            &ledger.finish_stage(&named.request(app).closing(close.closing()))?,
            app,
        ),
        Command::Run { named, run } => report(
            &ledger.run_stage(
                &named.request(app).closing(run.close.closing()),
                &run.runner(app)?,
            )?,
            app,
        ),
        Command::Block {
            named,
            needs,
            reason,
        } => app.receipt(
            &format!("Blocked {}", &*named.stage),
            &ledger.block_stage(&named.request(app), &strings(needs), reason.as_deref())?,
        ),
        Command::Cancel { named, reason } => app.receipt(
            &format!("Cancelled {}", &*named.stage),
            &ledger.cancel_stage(&named.request(app), reason.as_deref())?,
        ),
        Command::Allows(wanted) => {
            let (access, path) = wanted.access();
            answer(
                &ledger.stage_allows(app.feature.as_deref(), access, path)?,
                app,
            )
        }
    }
}

fn report(outcome: &StageOutcome, app: &mut App) -> Outcome {
    app.result(outcome, |app| print_outcome(outcome, app))?;
    go_on_from(outcome, app)
}

pub fn print_outcome(outcome: &StageOutcome, app: &mut App) -> Outcome {
    let reason = outcome
        .reason
        .as_ref()
        .map(|reason| format!(": {reason}"))
        .unwrap_or_default();
    app.line(format!(
        "{} {} (event {}){reason}",
        outcome.stage,
        outcome.state.as_str(),
        outcome.hash.short()
    ))?;
    outcome
        .closed
        .iter()
        .try_for_each(|closed| print_closed(closed, app))
}

/// Says what comes next, and fails unless the stage passed.
pub fn go_on_from(outcome: &StageOutcome, app: &mut App) -> Outcome {
    app.flush()?;
    match &outcome.next_command {
        Some(command) if !outcome.is_passed() => say(
            "hint",
            &format!(
                "{} is {}; go on with `{command}`",
                outcome.stage,
                outcome.state.as_str()
            ),
        ),
        Some(command) if outcome.closed.is_none() && !app.globals.json => {
            app.line(format!("Next: {command}"))?
        }
        _ => {}
    }
    if outcome.is_passed() {
        Ok(())
    } else {
        Err(Failure::Check(ErrorKind::Refused))
    }
}

pub fn print_closed(closed: &Closed, app: &mut App) -> Outcome {
    app.line(format!(
        "{} is now closed (event {})",
        closed.feature,
        closed.hash.short()
    ))?;
    closed
        .commit
        .iter()
        .try_for_each(|commit| app.line(format!("  committed {commit:.12}")))?;
    closed
        .pushed_to
        .iter()
        .try_for_each(|remote| app.line(format!("  pushed to {remote}")))
}
