//! `handoff dispatch`

use std::collections::HashSet;
use std::path::PathBuf;

use handoff_ledger::{
    Amendment, Dispatch, DispatchSummary, ErrorKind, Manifest, Returned, Timestamp, to_pretty_json,
};

use super::guard::{AccessArgs, report_permission};
use crate::cli::app::{App, counted};
use crate::cli::arguments::{Text, strings};
use crate::cli::failure::{Failure, Outcome};
use crate::cli::terminal::say;

/// How many files a return names. An agent reads that, and an installer changes thousands.
const SHOWN_FILES: usize = 50;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Record a manifest, and print the subagent's whole prompt
    New(Box<NewArgs>),
    /// Bind a dispatch to this agent and worktree
    Claim(IdArg),
    /// Widen a manifest
    Amend(AmendArgs),
    /// End a dispatch
    Cancel {
        #[command(flatten)]
        dispatch: IdArg,
        /// Why
        #[arg(long, value_name = "TEXT")]
        reason: Option<Text>,
    },
    /// Exit 0 if the dispatch may read or write a path, else 1
    Allows {
        #[command(flatten)]
        dispatch: IdArg,
        #[command(flatten)]
        wanted: AccessArgs,
    },
    /// Hand the work back; exits 1 if something changed that must not
    Return {
        #[command(flatten)]
        dispatch: IdArg,
        /// The files that the agent changed
        #[arg(long, num_args = 0.., value_name = "PATH")]
        files: Vec<Text>,
        /// What it ran, and the result
        #[arg(long, num_args = 1.., value_name = "TEXT")]
        verification: Vec<Text>,
    },
    /// Record the verification agent's word
    Verify {
        #[command(flatten)]
        dispatch: IdArg,
        /// Only approved, pass or passed approves
        #[arg(long, value_name = "WORD")]
        verdict: Text,
        /// What it found
        #[arg(long, value_name = "TEXT")]
        notes: Option<Text>,
    },
    /// List the dispatches, the oldest first
    List {
        /// Only those whose agents may still be at work
        #[arg(long)]
        open: bool,
    },
    /// Print a dispatch's state and prompt
    Show(IdArg),
    /// Print the JSON Schema of a manifest
    Schema,
}

#[derive(clap::Args)]
pub struct IdArg {
    /// The dispatch
    id: Text,
}

#[derive(clap::Args)]
pub struct NewArgs {
    /// Read the manifest from JSON (- for stdin); flags override it
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    /// The kind of agent
    #[arg(long, visible_alias = "role", value_name = "ROLE")]
    agent: Option<Text>,
    /// What it is to do
    #[arg(long)]
    task: Option<Text>,
    /// What shows that it is done
    #[arg(long, num_args = 1.., value_name = "TEXT")]
    success_criteria: Vec<Text>,
    /// The entry of .claude/data/toolsheds.json that gives the defaults
    #[arg(long, value_name = "NAME")]
    toolshed: Option<Text>,
    /// How many tokens it may read
    #[arg(long, value_name = "N")]
    token_budget: Option<u64>,
    /// Files that it must read, and may change
    #[arg(long, num_args = 0.., value_name = "PATH")]
    must_read: Option<Vec<Text>>,
    /// Files that it may only read
    #[arg(long, num_args = 1.., value_name = "PATH")]
    reference_only: Option<Vec<Text>>,
    /// Paths that it must not change
    #[arg(long, num_args = 1.., value_name = "PATH")]
    must_not_touch: Option<Vec<Text>>,
    /// src/, failing-file-only, direct-imports-one-level, test-files, source-file-under-test or
    /// task-specific
    #[arg(long, alias = "context-scope", num_args = 1.., value_name = "TOKEN")]
    scope: Option<Vec<Text>>,
    /// The file that the scope tokens start from
    #[arg(long, value_name = "PATH")]
    failing_file: Option<Text>,
    /// The source file under test
    #[arg(long, value_name = "PATH")]
    source_file: Option<Text>,
    /// Skills to load; six at most
    #[arg(long, num_args = 0.., value_name = "NAME")]
    skills: Option<Vec<Text>>,
    /// Rules that it must keep
    #[arg(long, num_args = 1.., value_name = "TEXT")]
    constraints: Option<Vec<Text>>,
    /// A command, in quotes, that `handoff check` must have passed when it returns
    #[arg(long, value_name = "COMMAND")]
    check: Vec<Text>,
    /// What it is to return
    #[arg(long, value_name = "TEXT")]
    output_format: Option<Text>,
    /// Who checks its work
    #[arg(long, value_name = "ROLE")]
    verification_agent: Option<Text>,
}

#[derive(clap::Args)]
pub struct AmendArgs {
    #[command(flatten)]
    dispatch: IdArg,
    /// More files to read, which it may change
    #[arg(long, num_args = 1.., value_name = "PATH")]
    must_read: Vec<Text>,
    /// More files that it may only read
    #[arg(long, num_args = 1.., value_name = "PATH")]
    reference_only: Vec<Text>,
    /// Paths that it may change after all
    #[arg(long, num_args = 1.., value_name = "PATH")]
    allow_write: Vec<Text>,
    /// More skills
    #[arg(long, num_args = 1.., value_name = "NAME")]
    skills: Vec<Text>,
    /// A new budget
    #[arg(long, value_name = "N")]
    token_budget: Option<u64>,
}

pub fn run(command: Command, app: &mut App) -> Outcome {
    match command {
        Command::New(args) => new(*args, app),
        Command::Claim(dispatch) => {
            let receipt = app.ledger.claim_dispatch(&dispatch.id, None)?;
            app.receipt(&format!("Claimed {}", dispatch.id), &receipt)
        }
        Command::Amend(args) => amend(args, app),
        Command::Cancel { dispatch, reason } => {
            let receipt = app
                .ledger
                .cancel_dispatch(&dispatch.id, reason.as_deref())?;
            app.receipt(&format!("Cancelled {}", dispatch.id), &receipt)
        }
        Command::Allows { dispatch, wanted } => {
            let permission =
                app.ledger
                    .dispatch_allows(&dispatch.id, wanted.access(), wanted.path())?;
            report_permission(&permission, app)
        }
        Command::Return {
            dispatch,
            files,
            verification,
        } => {
            let files = strings(files);
            let verification = strings(verification).join("\n");
            let returned = app
                .ledger
                .return_dispatch(&dispatch.id, &files, &verification)?;
            report_returned(&returned, app)
        }
        Command::Verify {
            dispatch,
            verdict,
            notes,
        } => {
            let receipt = app
                .ledger
                .verify_dispatch(&dispatch.id, &verdict, notes.as_deref())?;
            app.receipt(&format!("Verdict recorded: {verdict}"), &receipt)
        }
        Command::List { open } => {
            let mut dispatches = app.ledger.dispatches(app.globals.feature.as_deref())?;
            if open {
                dispatches.retain(|dispatch| dispatch.state.is_out());
            }
            app.list(&dispatches, row, "No dispatches.")
        }
        Command::Show(dispatch) => {
            let dispatch = app.ledger.dispatch_named(&dispatch.id)?;
            app.result(&dispatch, |app| print_dispatch(&dispatch, app))
        }
        Command::Schema => app.line(Manifest::schema()),
    }
}

fn new(args: NewArgs, app: &mut App) -> Outcome {
    let mut manifest = match &args.from {
        Some(path) => {
            let input = app.input(path)?;
            app.ledger.read_manifest(input.name, input.reader)?
        }
        None => Manifest::default(),
    };
    override_with_flags(&mut manifest, args);

    let dispatch = app.ledger.dispatch(app.feature.as_deref(), &manifest)?;
    app.result(&dispatch, |app| app.line(&dispatch.prompt))
}

fn override_with_flags(manifest: &mut Manifest, args: NewArgs) {
    if let Some(agent) = args.agent {
        manifest.agent = agent.into();
    }
    if let Some(task) = args.task {
        manifest.task = task.into();
    }
    let criteria = strings(args.success_criteria).join("\n");
    if !criteria.is_empty() {
        manifest.success_criteria = criteria;
    }
    if let Some(constraints) = args.constraints {
        manifest.constraints = strings(constraints);
    }
    if !args.check.is_empty() {
        manifest.checks = strings(args.check);
    }
    if let Some(format) = args.output_format {
        manifest.output_format = Some(format.into());
    }
    if let Some(agent) = args.verification_agent {
        manifest.verification_agent = Some(agent.into());
    }

    if let Some(toolshed) = args.toolshed {
        manifest.toolshed = Some(toolshed.into());
    }
    if let Some(skills) = args.skills {
        manifest.skills = Some(strings(skills));
    }
    if let Some(budget) = args.token_budget {
        manifest.token_budget = Some(budget);
    }

    if let Some(paths) = args.must_read {
        manifest.files.must_read = Some(strings(paths));
    }
    if let Some(paths) = args.reference_only {
        manifest.files.reference_only = strings(paths);
    }
    if let Some(paths) = args.must_not_touch {
        manifest.files.must_not_touch = strings(paths);
    }
    if let Some(scope) = args.scope {
        manifest.context_scope = strings(scope);
    }
    if let Some(path) = args.failing_file {
        manifest.failing_file = Some(path.into());
    }
    if let Some(path) = args.source_file {
        manifest.source_file = Some(path.into());
    }
}

fn amend(args: AmendArgs, app: &mut App) -> Outcome {
    let mut amendment = Amendment::default();
    amendment.must_read = strings(args.must_read);
    amendment.reference_only = strings(args.reference_only);
    amendment.allow_write = strings(args.allow_write);
    amendment.skills = strings(args.skills);
    amendment.token_budget = args.token_budget;

    let dispatch = app.ledger.amend_dispatch(&args.dispatch.id, &amendment)?;
    let summary = &dispatch.summary;
    app.result(&dispatch, |app| {
        app.line(format!(
            "Amended {} (event {}): about {} of {} tokens",
            summary.id,
            dispatch.hash.short(),
            summary.estimated_tokens,
            summary.token_budget
        ))
    })
}

pub fn row(dispatch: &DispatchSummary) -> Vec<String> {
    vec![
        dispatch.id.clone(),
        dispatch.state.as_str().to_owned(),
        dispatch.agent.clone(),
        dispatch.feature.clone(),
        dispatch.created.age(Timestamp::now()),
        dispatch.task.clone(),
    ]
}

fn print_dispatch(dispatch: &Dispatch, app: &mut App) -> Outcome {
    app.table([row(&dispatch.summary)])?;
    if let Some(verdict) = &dispatch.summary.verdict {
        app.line(format!("Verdict: {verdict}"))?;
    }

    match &dispatch.returned {
        Some(returned) => print_returned(returned, app),
        None => app.line(format!("\n{}", dispatch.prompt)),
    }
}

fn report_returned(returned: &Returned, app: &mut App) -> Outcome {
    app.result(returned, |app| print_returned(returned, app))?;
    if returned.ok {
        return Ok(());
    }

    let id = &returned.id;
    let shown = returned.violations.len().min(SHOWN_FILES);
    let mut violations = returned.violations[..shown].join(", ");
    if shown < returned.violations.len() {
        violations += &format!(" and {} more", returned.violations.len() - shown);
    }
    let cause = format!("dispatch {id} changed what it must not touch: {violations}");
    let hint = format!(
        "undo that, or run `handoff dispatch amend {id} --allow-write PATH`, then return again"
    );

    app.flush()?;
    say("error", &cause);
    say("hint", &hint);
    Err(Failure::Check(ErrorKind::Refused))
}

fn print_returned(returned: &Returned, app: &mut App) -> Outcome {
    app.line(format!(
        "Returned {} (event {}) with {}",
        returned.id,
        returned.hash.short(),
        counted(returned.changed.len(), "changed file")
    ))?;

    print_changes(returned, app)?;
    for path in &returned.unchanged {
        app.line(format!("  {path} (declared, but unchanged)"))?;
    }

    if returned.ok {
        app.line("To have it verified, pass this to `handoff dispatch new --from -`:")?;
        app.line(to_pretty_json(&returned.verification_manifest))?;
    }
    Ok(())
}

/// Prints the first of the changed files. Violations come first, and then those that were declared.
fn print_changes(returned: &Returned, app: &mut App) -> Outcome {
    let changed: HashSet<_> = returned.changed.iter().collect();
    let violations: HashSet<_> = returned.violations.iter().collect();
    let undeclared: HashSet<_> = returned.undeclared.iter().collect();

    let mut paths: Vec<_> = returned.changed.iter().collect();
    if paths.len() > SHOWN_FILES {
        paths.sort_by_key(|path| (!violations.contains(path), undeclared.contains(path)));
    }
    let unattributed = returned.unattributed.iter();
    paths.extend(unattributed.filter(|path| !changed.contains(path)));

    for path in paths.iter().take(SHOWN_FILES) {
        let mut line = format!("  {path}");
        if violations.contains(path) {
            line.push_str(" (must not touch)");
        }
        if undeclared.contains(path) {
            line.push_str(" (not declared)");
        }
        if !changed.contains(path) {
            line.push_str(" (changed meanwhile; by whom is not known)");
        }
        app.line(line)?;
    }

    if paths.len() > SHOWN_FILES {
        let more = paths.len() - SHOWN_FILES;
        let hash = returned.hash.short();
        app.line(format!("  and {more} more: handoff show {hash}"))?;
    }
    Ok(())
}
