//! `handoff workflow run --all`

use handoff_ledger::{BacklogRun, ErrorKind, FeatureRun, RunOutcome};

use super::stage::{RunFlags, print_indented};
use crate::cli::app::App;
use crate::cli::failure::{Failure, Outcome, usage};
use crate::cli::terminal::say;
use crate::event_line::one_line;

const OUTCOMES: [RunOutcome; 6] = [
    RunOutcome::Done,
    RunOutcome::Rejected,
    RunOutcome::Failed,
    RunOutcome::TimedOut,
    RunOutcome::Blocked,
    RunOutcome::Skipped,
];

pub fn run_backlog(flags: &RunFlags, retries: u32, app: &mut App) -> Outcome {
    if app.globals.feature.is_some() {
        return Err(usage(
            "--all runs every feature that is ready, and --feature names one",
            "give only one of them",
        ));
    }

    let runner = flags.runner(app)?;
    let closing = flags.close.closing();
    let run = app.ledger.run_backlog(&runner, closing, retries)?;
    app.result(&run, |app| print_summary(&run, app))?;
    app.flush()?;

    if let Some(stopped) = &run.stopped {
        say(
            "error",
            &format!("the run stopped early: {}", stopped.message),
        );
        say("hint", &stopped.fix);
    }
    if !run.ok {
        return Err(Failure::Check(ErrorKind::Refused));
    }
    Ok(())
}

fn in_words(outcome: RunOutcome) -> String {
    outcome.as_str().replace('_', " ")
}

fn print_summary(run: &BacklogRun, app: &mut App) -> Outcome {
    if run.features.is_empty() {
        return app.line("No feature was run.");
    }
    for feature in &run.features {
        print_feature(feature, app)?;
    }

    let mut counts = Vec::new();
    for outcome in OUTCOMES {
        let count = run
            .features
            .iter()
            .filter(|it| it.outcome == outcome)
            .count();
        if count > 0 {
            counts.push(format!("{count} {}", in_words(outcome)));
        }
    }
    app.line(counts.join(", "))
}

fn print_feature(feature: &FeatureRun, app: &mut App) -> Outcome {
    let outcome = in_words(feature.outcome);
    let mut line = format!("{} {outcome}: {}", feature.id, feature.title);
    match feature.retries {
        0 => {}
        1 => line += " (after 1 retry)",
        retries => line += &format!(" (after {retries} retries)"),
    }
    app.line(one_line(&line))?;

    if let Some(commit) = &feature.commit {
        app.line(format!("  committed {commit:.12}"))?;
    }
    if let Some(remote) = &feature.pushed_to {
        app.line(format!("  pushed to {remote}"))?;
    }
    if !feature.waits_for.is_empty() {
        app.line(format!("  waits for {}", feature.waits_for.join(", ")))?;
    }
    if let Some(reason) = &feature.reason {
        app.line(format!("  {}", one_line(reason)))?;
    }
    print_indented(&feature.output, app)?;
    if let Some(command) = &feature.leftovers {
        app.line(format!("  its changes are set aside: {command}"))?;
    }
    Ok(())
}
