//! `handoff stage`

use std::time::Duration;

use handoff_ledger::{
    Closed, Closing, ErrorKind, Runner, StageOutcome, StageRequest, StageSummary, parse_age,
};
use serde_json::json;

use super::guard::{AccessArgs, report_permission};
use crate::cli::app::App;
use crate::cli::arguments::{Text, strings};
use crate::cli::failure::{Failure, Outcome};
use crate::cli::terminal::say;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List the stages, and how they stand for a feature
    List,
    /// Print all that a stage's agent is told
    Prompt(StageArgs),
    /// Start a stage, once the earlier ones are done and its inputs exist
    Start(StageArgs),
    /// Finish a stage whose outputs exist, and run its checks; exits 1 on a rejection
    Finish {
        #[command(flatten)]
        args: StageArgs,
        #[command(flatten)]
        close: CloseFlags,
    },
    /// Start a stage, run a fresh process with its prompt, and finish it
    Run {
        #[command(flatten)]
        args: StageArgs,
        #[command(flatten)]
        run: RunFlags,
    },
    /// Stop a stage until an artifact exists, or a question is answered
    Block {
        #[command(flatten)]
        args: StageArgs,
        /// The files that it needs, which become its inputs
        #[arg(long, required_unless_present = "question", num_args = 1.., value_name = "PATH")]
        needs: Vec<Text>,
        /// What only a person can tell it
        #[arg(long, value_name = "TEXT")]
        question: Option<Text>,
        /// Why
        #[arg(long, value_name = "TEXT")]
        reason: Option<Text>,
    },
    /// Call off a running, blocked or failed stage
    Cancel {
        #[command(flatten)]
        args: StageArgs,
        /// Why
        #[arg(long, value_name = "TEXT")]
        reason: Option<Text>,
    },
    /// Exit 0 if the running stage may read or write a path, else 1
    Allows(AccessArgs),
}

#[derive(clap::Args)]
pub struct StageArgs {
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
    #[arg(long, value_name = "TIME", value_parser = parse_timeout)]
    timeout: Option<Duration>,
    #[command(flatten)]
    pub close: CloseFlags,
    /// The process to run; the prompt replaces {prompt}, or comes on stdin
    #[arg(last = true)]
    command: Vec<Text>,
}

fn parse_timeout(text: &str) -> handoff_ledger::Result<Duration> {
    match parse_age(text) {
        Ok(timeout) => Ok(timeout),
        // If it is no number of seconds either, the error quotes the text as it was typed.
        Err(error) => parse_age(&format!("{text}s")).or(Err(error)),
    }
}

impl StageArgs {
    fn request(&self, app: &App) -> StageRequest {
        let mut request = StageRequest::new(self.stage.clone());
        if let Some(role) = self.role.as_deref() {
            request = request.role(role);
        }
        if let Some(feature) = &app.feature {
            request = request.feature(feature);
        }
        request
    }
}

impl CloseFlags {
    pub fn closing(&self) -> Closing {
        Closing::new().commit(!self.no_commit).push(!self.no_push)
    }
}

impl RunFlags {
    pub fn runner(&self, app: &App) -> Outcome<Runner> {
        // With `--json`, stdout must hold the result and nothing else.
        let mut runner = Runner::new().output_to_stderr(app.globals.json);
        if let Some(timeout) = self.timeout {
            runner = runner.timeout(timeout);
        }

        if let Some(client) = &self.runner {
            runner = runner.client(client)?;
        } else if !self.command.is_empty() {
            runner = runner.command(self.command.clone());
        }
        Ok(runner)
    }
}

pub fn run(command: Command, app: &mut App) -> Outcome {
    match command {
        Command::List => {
            let stages = app.ledger.stages(app.feature.as_deref())?;
            app.result(&stages, |app| app.table(stages.iter().map(row)))
        }
        Command::Prompt(args) => {
            let prompt = app.ledger.stage_prompt(&args.request(app))?;
            app.result(&json!({"prompt": prompt}), |app| app.line(&prompt))
        }
        Command::Start(args) => {
            let receipt = app.ledger.start_stage(&args.request(app))?;
            app.receipt(&format!("Started {}", args.stage), &receipt)
        }
        Command::Finish { args, close } => {
            let request = args.request(app).closing(close.closing());
            let outcome = app.ledger.finish_stage(&request)?;
            report_outcome(&outcome, app)
        }
        Command::Run { args, run } => {
            let request = args.request(app).closing(run.close.closing());
            let outcome = app.ledger.run_stage(&request, &run.runner(app)?)?;
            report_outcome(&outcome, app)
        }
        Command::Block {
            args,
            needs,
            question,
            reason,
        } => {
            let request = args.request(app);
            let needs = strings(needs);
            let reason = reason.as_deref();
            let ledger = &app.ledger;
            let receipt = match &question {
                Some(asked) => ledger.block_stage_on_question(&request, asked, &needs, reason)?,
                None => ledger.block_stage(&request, &needs, reason)?,
            };
            app.receipt(&format!("Blocked {}", args.stage), &receipt)
        }
        Command::Cancel { args, reason } => {
            let request = args.request(app);
            let receipt = app.ledger.cancel_stage(&request, reason.as_deref())?;
            app.receipt(&format!("Cancelled {}", args.stage), &receipt)
        }
        Command::Allows(wanted) => {
            let feature = app.feature.as_deref();
            let permission = app
                .ledger
                .stage_allows(feature, wanted.access(), wanted.path())?;
            report_permission(&permission, app)
        }
    }
}

fn row(stage: &StageSummary) -> Vec<String> {
    vec![
        stage.stage.clone(),
        stage.owner.clone(),
        stage.state.as_str().to_owned(),
        stage.reason.clone().unwrap_or_default(),
    ]
}

fn report_outcome(outcome: &StageOutcome, app: &mut App) -> Outcome {
    app.result(outcome, |app| print_outcome(outcome, app))?;
    report_next_step(outcome, app)
}

pub fn print_outcome(outcome: &StageOutcome, app: &mut App) -> Outcome {
    for check in &outcome.checks {
        if check.exit_code == 0 {
            app.line(format!("`{}` passed", check.command))?;
        } else {
            app.line(format!("`{}` failed:", check.command))?;
            print_indented(&check.output, app)?;
        }
    }

    let state = outcome.state.as_str();
    let mut line = format!("{} {state} (event {})", outcome.stage, outcome.hash.short());
    if let Some(reason) = &outcome.reason {
        line += &format!(": {reason}");
    }
    app.line(line)?;

    if let Some(closed) = &outcome.closed {
        print_closed(closed, app)?;
    }
    Ok(())
}

/// Prints a program's output so that none of its lines can pass for ours.
pub fn print_indented(output: &str, app: &mut App) -> Outcome {
    for line in output.lines() {
        app.line(format!("    {line}"))?;
    }
    Ok(())
}

/// Says what comes next, and fails unless the stage passed.
pub fn report_next_step(outcome: &StageOutcome, app: &mut App) -> Outcome {
    app.flush()?;

    if !outcome.is_passed() {
        if let Some(command) = &outcome.next_command {
            let stage = &outcome.stage;
            let state = outcome.state.as_str();
            say(
                "hint",
                &format!("{stage} is {state}; go on with `{command}`"),
            );
        }
        return Err(Failure::Check(ErrorKind::Refused));
    }

    if let Some(command) = &outcome.next_command
        && outcome.closed.is_none()
        && !app.globals.json
    {
        app.line(format!("Next: {command}"))?;
    }
    Ok(())
}

pub fn print_closed(closed: &Closed, app: &mut App) -> Outcome {
    let event = closed.hash.short();
    app.line(format!("{} is now closed (event {event})", closed.feature))?;

    if let Some(commit) = &closed.commit {
        app.line(format!("  committed {commit:.12}"))?;
    }
    if let Some(remote) = &closed.pushed_to {
        app.line(format!("  pushed to {remote}"))?;
    }
    Ok(())
}
