//! `handoff diff`

use handoff_ledger::{Diff, Difference, Hash};

use crate::cli::app::App;
use crate::cli::arguments::Text;
use crate::cli::failure::Outcome;
use crate::event_line::one_line;

#[derive(clap::Args)]
pub struct Args {
    /// An event's hash, a time or an age [default: the handoff before the last]
    #[arg(value_name = "A")]
    from: Option<Text>,
    /// The same [default: now, or without A, the last handoff]
    #[arg(value_name = "B")]
    to: Option<Text>,
}

pub fn run(args: Args, app: &mut App) -> Outcome {
    let diff = app.ledger.diff(
        args.from.as_deref(),
        args.to.as_deref(),
        app.globals.feature.as_deref(),
    )?;
    app.result(&diff, |app| print_diff(&diff, app))
}

fn print_diff(diff: &Diff, app: &mut App) -> Outcome {
    let span = format!("From {} to {}", point_name(diff.from), point_name(diff.to));
    if diff.changes.is_empty() {
        return app.line(format!("{span}: nothing changed."));
    }
    app.line(span)?;

    for of_feature in diff.changes.chunk_by(|a, b| a.feature == b.feature) {
        let feature = of_feature[0].feature.as_deref();
        let heading = one_line(feature.unwrap_or("Across features"));
        app.line(format!("\n{heading}"))?;

        for of_part in of_feature.chunk_by(|a, b| a.part == b.part) {
            app.line(format!("  {}", one_line(&of_part[0].part)))?;
            for change in of_part {
                print_change(change, app)?;
            }
        }
    }
    Ok(())
}

fn point_name(event: Option<Hash>) -> String {
    match event {
        Some(hash) => hash.short(),
        None => "the start".to_owned(),
    }
}

fn print_change(change: &Difference, app: &mut App) -> Outcome {
    if let Some(before) = &change.before {
        app.line(format!("    - {}", one_line(before)))?;
    }
    if let Some(after) = &change.after {
        app.line(format!("    + {}", one_line(after)))?;
    }
    Ok(())
}
