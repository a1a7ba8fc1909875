//! `handoff dispatch`

use std::path::PathBuf;

use handoff_ledger::{
    Access, Amendment, DispatchSummary, ErrorKind, Manifest, Permission, Returned, Timestamp,
    to_pretty_json,
};

use crate::cli::app::{App, counted};
use crate::cli::arguments::{Text, strings};
use crate::cli::failure::{Failure, Outcome};
use crate::cli::terminal::say;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Record a manifest, and print the subagent's whole prompt
    New(Box<New>),
    /// Bind a dispatch to this agent and worktree
    Claim(Id),
    /// Widen a manifest
    Amend(Amend),
    /// End a dispatch
    Cancel {
        #[command(flatten)]
        of: Id,
        /// Why
        #[arg(long, value_name = "TEXT")]
        reason: Option<Text>,
    },
    /// Exit 0 if the dispatch may read or write a path, else 1
    Allows {
        #[command(flatten)]
        of: Id,
        #[command(flatten)]
        wanted: Wanted,
    },
    /// Hand the work back; exits 1 if something changed that must not
    Return {
        #[command(flatten)]
        of: Id,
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
        of: Id,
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
    Show(Id),
    /// Print the JSON Schema of a manifest
    Schema,
}

#[derive(clap::Args)]
pub struct Id {
    /// The dispatch
    id: Text,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct Wanted {
    /// The path to read
    #[arg(long, value_name = "PATH")]
    read: Option<Text>,
    /// The path to write
    #[arg(long, value_name = "PATH")]
    write: Option<Text>,
}

impl Wanted {
    pub fn access(&self) -> (Access, &str) {
        self.read.as_deref().map_or(
            (Access::Write, self.write.as_deref().unwrap_or_default()),
            |path| (Access::Read, path),
        )
    }
}

#[derive(clap::Args)]
pub struct New {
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
    /// src/, failing-file-only, direct-imports-one-level, test-files, source-file-under-test or task-specific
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
    /// What it is to return
    #[arg(long, value_name = "TEXT")]
    output_format: Option<Text>,
    /// Who checks its work
    #[arg(long, value_name = "ROLE")]
    verification_agent: Option<Text>,
}

#[derive(clap::Args)]
pub struct Amend {
    #[command(flatten)]
    of: Id,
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
    let ledger = app.ledger.clone();
    match command {
        Command::New(args) => {
            let dispatch = ledger.dispatch(app.feature.as_deref(), &args.manifest(app)?)?;
            app.result(&dispatch, |app| app.line(&dispatch.prompt))
        }
        Command::Claim(of) => app.receipt(
            &format!("Claimed {}", &*of.id),
            &ledger.claim_dispatch(&of.id, None)?,
        ),
        Command::Amend(args) => {
            let mut amendment = Amendment::default();
            [
                amendment.must_read,
                amendment.reference_only,
                amendment.allow_write,
                amendment.skills,
            ] = [
                args.must_read,
                args.reference_only,
                args.allow_write,
                args.skills,
            ]
            .map(strings);
            amendment.token_budget = args.token_budget;
            let dispatch = ledger.amend_dispatch(&args.of.id, &amendment)?;
            let DispatchSummary {
                id,
                estimated_tokens,
                token_budget,
                ..
            } = &dispatch.summary;
            app.result(&dispatch, |app| {
                app.line(format!(
                    "Amended {id} (event {}): about {estimated_tokens} of {token_budget} tokens",
                    dispatch.hash.short()
                ))
            })
        }
        Command::Cancel { of, reason } => app.receipt(
            &format!("Cancelled {}", &*of.id),
            &ledger.cancel_dispatch(&of.id, reason.as_deref())?,
        ),
        Command::Allows { of, wanted } => {
            let (access, path) = wanted.access();
            answer(&ledger.dispatch_allows(&of.id, access, path)?, app)
        }
        Command::Return {
            of,
            files,
            verification,
        } => {
            let returned = ledger.return_dispatch(
                &of.id,
                &strings(files),
                &strings(verification).join("\n"),
            )?;
            app.result(&returned, |app| print_returned(&returned, app))?;
            if returned.ok {
                return Ok(());
            }
            app.flush()?;
            say(
                "error",
                &format!(
                    "dispatch {} changed what it must not touch: {}",
                    returned.id,
                    returned.violations.join(", ")
                ),
            );
            say(
                "hint",
                &format!(
                    "undo that, or run `handoff dispatch amend {} --allow-write PATH`, then return again",
                    returned.id
                ),
            );
            Err(Failure::Check(ErrorKind::Refused))
        }
        Command::Verify { of, verdict, notes } => app.receipt(
            &format!("Verdict recorded: {}", &*verdict),
            &ledger.verify_dispatch(&of.id, &verdict, notes.as_deref())?,
        ),
        Command::List { open } => {
            let mut dispatches = ledger.dispatches(app.globals.feature.as_deref())?;
            dispatches.retain(|dispatch| !open || dispatch.state.is_out());
            app.result(&dispatches, |app| {
                if dispatches.is_empty() {
                    app.line("No dispatches.")
                } else {
                    app.table(dispatches.iter().map(row))
                }
            })
        }
        Command::Show(of) => {
            let dispatch = ledger.dispatch_named(&of.id)?;
            app.result(&dispatch, |app| {
                app.table([row(&dispatch.summary)])?;
                dispatch
                    .summary
                    .verdict
                    .iter()
                    .try_for_each(|verdict| app.line(format!("Verdict: {verdict}")))?;
                match &dispatch.returned {
                    Some(returned) => print_returned(returned, app),
                    None => app.line(format!("\n{}", dispatch.prompt)),
                }
            })
        }
        Command::Schema => app.line(Manifest::schema()),
    }
}

impl New {
    fn manifest(self, app: &App) -> Outcome<Manifest> {
        let mut manifest = match &self.from {
            Some(path) => app
                .input(path)
                .and_then(|(name, reader)| Ok(app.ledger.read_manifest(name, reader)?))?,
            None => Manifest::default(),
        };
        let criteria =
            Some(strings(self.success_criteria).join("\n")).filter(|text| !text.is_empty());
        for (field, given) in [
            (&mut manifest.agent, self.agent.map(Into::into)),
            (&mut manifest.task, self.task.map(Into::into)),
            (&mut manifest.success_criteria, criteria),
        ] {
            given.into_iter().for_each(|text| *field = text);
        }
        for (field, given) in [
            (&mut manifest.toolshed, self.toolshed),
            (&mut manifest.failing_file, self.failing_file),
            (&mut manifest.source_file, self.source_file),
            (&mut manifest.output_format, self.output_format),
            (&mut manifest.verification_agent, self.verification_agent),
        ] {
            *field = given.map(Into::into).or(field.take());
        }
        for (field, given) in [
            (&mut manifest.files.reference_only, self.reference_only),
            (&mut manifest.files.must_not_touch, self.must_not_touch),
            (&mut manifest.context_scope, self.scope),
            (&mut manifest.constraints, self.constraints),
        ] {
            given.into_iter().for_each(|texts| *field = strings(texts));
        }
        manifest.files.must_read = self.must_read.map(strings).or(manifest.files.must_read);
        manifest.skills = self.skills.map(strings).or(manifest.skills);
        manifest.token_budget = self.token_budget.or(manifest.token_budget);
        Ok(manifest)
    }
}

pub fn answer(permission: &Permission, app: &mut App) -> Outcome {
    app.result(permission, |app| match &permission.reason {
        Some(reason) => {
            say("denied", reason);
            Ok(())
        }
        None => app.line(format!("allowed: {}", permission.path)),
    })?;
    if permission.allowed {
        Ok(())
    } else {
        Err(Failure::Check(ErrorKind::Refused))
    }
}

pub fn row(dispatch: &DispatchSummary) -> Vec<String> {
    let DispatchSummary {
        id,
        feature,
        agent,
        task,
        ..
    } = dispatch.clone();
    vec![
        id,
        dispatch.state.as_str().to_owned(),
        agent,
        feature,
        dispatch.created.age(Timestamp::now()),
        task,
    ]
}

fn print_returned(returned: &Returned, app: &mut App) -> Outcome {
    app.line(format!(
        "Returned {} (event {}) with {}",
        returned.id,
        returned.hash.short(),
        counted(returned.changed.len(), "changed file")
    ))?;
    for path in &returned.changed {
        let marks = [
            (&returned.violations, " (must not touch)"),
            (&returned.undeclared, " (not declared)"),
        ];
        app.line(format!(
            "  {path}{}",
            marks
                .iter()
                .filter(|(paths, _)| paths.contains(path))
                .map(|(_, mark)| *mark)
                .collect::<String>()
        ))?;
    }
    returned
        .unchanged
        .iter()
        .try_for_each(|path| app.line(format!("  {path} (declared, but unchanged)")))?;
    match returned.ok {
        true => app.line(format!(
            "To have it verified, pass this to `handoff dispatch new --from -`:\n{}",
            to_pretty_json(&returned.verification_manifest)
        )),
        false => Ok(()),
    }
}
