//! `handoff repair`

use handoff_ledger::Repair;

use super::sync::RemoteArgs;
use super::verify::print_problems;
use crate::cli::app::{App, counted};
use crate::cli::failure::Outcome;

pub fn run(args: RemoteArgs, app: &mut App) -> Outcome {
    let repair = match args.request() {
        Some(remote) => app.ledger.repair_from(&remote)?,
        None => app.ledger.repair()?,
    };
    app.result(&repair, |app| print_repair(&repair, app))
}

fn print_repair(repair: &Repair, app: &mut App) -> Outcome {
    if repair.refilled > 0 {
        let events = counted(repair.refilled, "event");
        app.line(format!("Refilled {events} from remotes"))?;
    }
    let Some(hash) = repair.hash else {
        return app.line("Nothing is damaged.");
    };

    print_problems(&repair.problems, app)?;
    app.line(format!(
        "Repaired (event {}): {} set aside, {} left",
        hash.short(),
        counted(repair.lines_set_aside, "line"),
        counted(repair.gaps.len(), "gap")
    ))?;
    for path in &repair.displaced {
        app.line(format!("  kept {path}"))?;
    }
    Ok(())
}
