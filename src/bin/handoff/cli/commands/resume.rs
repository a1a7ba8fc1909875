//! `handoff resume`

use handoff_ledger::{Ledger, Resume, SearchHints};

use crate::cli::app::App;
use crate::cli::arguments::Text;
use crate::cli::failure::Outcome;

#[derive(clap::Args)]
pub struct Args {
    /// Print only the search hints
    #[arg(long)]
    hints: bool,
    /// Cut the brief to this many bytes
    #[arg(long, value_name = "N", default_value_t = Ledger::BRIEF_BYTES)]
    max_bytes: usize,
    /// Print the brief uncut
    #[arg(long, conflicts_with = "max_bytes")]
    full: bool,
    /// Skip the check against the working tree
    #[arg(long)]
    no_check: bool,
    /// Tell of this session, by the start of its id, in place of the latest that left no handoff
    #[arg(long, value_name = "SESSION", conflicts_with = "hints")]
    recovered: Option<Text>,
}

pub fn run(args: Args, app: &mut App) -> Outcome {
    // A brief of the usual size has no room for every item, so the ledger need not load them all.
    let is_bounded = !args.full && !app.globals.json && args.max_bytes <= Ledger::BRIEF_BYTES;
    let checks_drift = !args.no_check && !args.hints;

    let mut request = Resume::new()
        .bounded(is_bounded)
        .check(checks_drift)
        .trails(!args.hints);
    if let Some(session) = args.recovered {
        request = request.recovered(session);
    }
    if let Some(feature) = &app.feature {
        request = request.feature(feature);
    }
    let resumed = app.ledger.resume(&request)?;

    if args.hints {
        let hints = &resumed.handoff.search_hints;
        return app.result(hints, |app| print_hints(hints, app));
    }

    let max_bytes = if args.full {
        None
    } else {
        Some(args.max_bytes)
    };
    app.result(&resumed, |app| {
        let brief = app.ledger.brief(&resumed, max_bytes)?;
        app.raw(&brief)
    })
}

fn print_hints(hints: &SearchHints, app: &mut App) -> Outcome {
    let groups = [
        ("Key Files", &hints.file_paths),
        ("Key Directories", &hints.directories),
        ("Grep Patterns", &hints.grep_patterns),
        ("Key Symbols", &hints.symbols),
    ];

    let mut blocks = Vec::new();
    for (title, items) in groups {
        if !items.is_empty() {
            // Every line of an item is indented, so that none can pass for a heading.
            let indented = items.join("\n").replace('\n', "\n  ");
            blocks.push(format!("# {title}\n  {indented}"));
        }
    }

    if blocks.is_empty() {
        return app.line("The handoff has no search hints.");
    }
    app.line(blocks.join("\n\n"))
}
