//! `handoff ready`

use handoff_ledger::{Ready, TicketSummary};

use crate::cli::app::App;
use crate::cli::failure::Outcome;

/// How many of a dead holder's files a row names.
const SHOWN_PATHS: usize = 5;

#[derive(clap::Args)]
pub struct Args {
    /// Start the first, and print its brief; exits 1 if none is ready
    #[arg(long, conflicts_with_all = ["limit", "all"])]
    claim: bool,
    /// List at most this many that are ready, and as many that wait
    #[arg(long, short = 'n', value_name = "N", default_value_t = 100)]
    limit: usize,
    /// List them all
    #[arg(long, conflicts_with = "limit")]
    all: bool,
}

pub fn run(args: &Args, app: &mut App) -> Outcome {
    if args.claim {
        let claimed = app.ledger.claim()?;
        return app.result(&claimed, |app| app.raw(&claimed.brief));
    }

    let limit = if args.all { None } else { Some(args.limit) };
    let found = app.ledger.ready(limit)?;
    app.result(&found, |app| print_ready(&found, app))
}

fn print_ready(found: &Ready, app: &mut App) -> Outcome {
    if found.ready.is_empty() {
        app.line("No feature is ready.")?;
    }
    app.table(found.ready.iter().map(row))?;

    if !found.blocked.is_empty() {
        app.line("\nBlocked")?;
        app.table(found.blocked.iter().map(row))?;
    }
    if found.truncated {
        app.line("\nThere are more: `handoff ready --all` lists them.")?;
    }
    Ok(())
}

pub fn row(ticket: &TicketSummary) -> Vec<String> {
    let mut remarks = Vec::new();
    if !ticket.waits_for.is_empty() {
        remarks.push(format!("waits for {}", ticket.waits_for.join(", ")));
    }
    remarks.extend(ticket.reason.clone());

    if let Some(recovered) = &ticket.recovered
        && !recovered.paths.is_empty()
    {
        let paths = &recovered.paths;
        let mut shown = paths[..paths.len().min(SHOWN_PATHS)].join(", ");
        if paths.len() > SHOWN_PATHS {
            shown += ", …";
        }
        remarks.push(format!("it changed {shown}"));
    }

    vec![
        ticket.id.clone(),
        format!("P{}", ticket.priority),
        ticket.title.clone(),
        remarks.join("; "),
    ]
}
