//! `handoff repair`

use super::app::{App, Outcome, counted};

pub fn run(app: &mut App) -> Outcome {
    let repair = app.ledger.repair()?;
    app.result(&repair, |app| {
        let Some(hash) = repair.hash else { return app.line("Nothing is damaged.") };
        super::verify::print_problems(&repair.problems, app)?;
        let (lines, gaps) = (counted(repair.lines_set_aside, "line"), counted(repair.gaps.len(), "gap"));
        app.line(format!("Repaired (event {}): {lines} set aside, {gaps} recorded", hash.short()))?;
        repair.displaced.iter().try_for_each(|path| app.line(format!("  kept {path}")))
    })
}
