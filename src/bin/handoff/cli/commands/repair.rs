//! `handoff repair`

use crate::cli::app::{App, counted};
use crate::cli::failure::Outcome;

pub fn run(place: super::sync::Place, app: &mut App) -> Outcome {
    let repair = place.request().map_or_else(
        || app.ledger.repair(),
        |remote| app.ledger.repair_from(&remote),
    )?;
    app.result(&repair, |app| {
        if repair.refilled > 0 {
            app.line(format!(
                "Refilled {} from remotes",
                counted(repair.refilled, "event")
            ))?;
        }
        let Some(hash) = repair.hash else {
            return app.line("Nothing is damaged.");
        };
        super::verify::print_problems(&repair.problems, app)?;
        let (lines, gaps) = (
            counted(repair.lines_set_aside, "line"),
            counted(repair.gaps.len(), "gap"),
        );
        app.line(format!(
            "Repaired (event {}): {lines} set aside, {gaps} recorded",
            hash.short()
        ))?;
        repair
            .displaced
            .iter()
            .try_for_each(|path| app.line(format!("  kept {path}")))
    })
}
