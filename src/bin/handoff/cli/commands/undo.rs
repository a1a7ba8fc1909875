//! `handoff undo`

use crate::cli::app::App;
use crate::cli::arguments::Text;
use crate::cli::failure::Outcome;

#[derive(clap::Args)]
pub struct Args {
    /// The start of the event's hash; without it, this session's last
    hash: Option<Text>,
}

pub fn run(args: &Args, app: &mut App) -> Outcome {
    let undone = app.ledger.undo(args.hash.as_deref())?;

    app.result(&undone, |app| {
        let done = format!(
            "Took back {}, which {}",
            undone.undone.short(),
            undone.summary
        );
        app.receipt(&done, &undone.receipt)?;

        for (heading, lines) in [("Restored", &undone.restored), ("Removed", &undone.removed)] {
            if !lines.is_empty() {
                app.line(format!("{heading}:\n  {}", lines.join("\n  ")))?;
            }
        }
        Ok(())
    })
}
