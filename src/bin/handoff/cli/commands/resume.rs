//! `handoff resume`

use handoff_ledger::{Ledger, Resume, SearchHints};

use crate::cli::app::{App, with};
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
}

pub fn run(args: Args, app: &mut App) -> Outcome {
    let bounded = !args.full && !app.globals.json && args.max_bytes <= Ledger::BRIEF_BYTES;
    let request = with(
        Resume::new()
            .bounded(bounded)
            .check(!args.no_check && !args.hints),
        app.feature.clone(),
        Resume::feature,
    );
    let resumed = app.ledger.resume(&request)?;
    if args.hints {
        let hints = &resumed.handoff.search_hints;
        return app.result(hints, |app| print_hints(hints, app));
    }
    app.result(&resumed, |app| {
        app.exactly(
            &app.ledger
                .brief(&resumed, (!args.full).then_some(args.max_bytes))?,
        )
    })
}

fn print_hints(hints: &SearchHints, app: &mut App) -> Outcome {
    let groups = [
        ("Key Files", &hints.file_paths),
        ("Key Directories", &hints.directories),
        ("Grep Patterns", &hints.grep_patterns),
        ("Key Symbols", &hints.symbols),
    ];
    let filled = groups.into_iter().filter(|(_, items)| !items.is_empty());
    let blocks: Vec<_> = filled
        .map(|(title, items)| format!("# {title}\n  {}", items.join("\n").replace('\n', "\n  ")))
        .collect();
    app.line(if blocks.is_empty() {
        "The handoff has no search hints.".to_owned()
    } else {
        blocks.join("\n\n")
    })
}
