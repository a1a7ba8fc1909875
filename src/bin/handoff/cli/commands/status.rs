//! `handoff status`

use handoff_ledger::{StageState, Timestamp};

use crate::cli::app::{App, counted};
use crate::cli::failure::Outcome;
use crate::event_line::one_line;

fn section(title: &str, rows: impl Iterator<Item = Vec<String>>, app: &mut App) -> Outcome {
    let rows: Vec<_> = rows
        .map(|row| [vec![String::new()], row].concat())
        .collect();
    if rows.is_empty() {
        Ok(())
    } else {
        app.line(format!("\n{title}"))
            .and_then(|()| app.table(rows))
    }
}

pub fn run(app: &mut App) -> Outcome {
    let overview = app.ledger.status(app.globals.feature.as_deref())?;
    app.result(&overview, |app| {
        app.line(format!("Project  {}", overview.root))?;
        app.line(format!("Store    {}", overview.store))?;
        overview.spare.iter().try_for_each(|spare| app.line(format!("Spare    {spare}")))?;
        overview.branch.iter().try_for_each(|branch| app.line(format!("Branch   {branch}")))?;
        app.line(match overview.updated {
            Some(time) => {
                format!("Ledger   {}, the last {}", counted(overview.events, "event"), time.age(Timestamp::now()))
            }
            None => "Ledger   empty; start it with `handoff write --task \"…\"`".to_owned(),
        })?;
        let attention = overview.attention();
        (!attention.is_empty()).then(|| app.line("\nNeeds attention")).transpose()?;
        attention
            .iter()
            .try_for_each(|finding| app.line(format!("  {}\n    {}", one_line(&finding.message), finding.fix)))?;
        let staged = overview.in_progress.iter().map(|started| {
            let stage =
                started.stages.iter().find(|stage| !matches!(stage.state, StageState::Finished | StageState::Approved));
            let gates: Vec<_> = started
                .stages
                .iter()
                .filter(|stage| stage.gate)
                .map(|gate| format!("{} {}", gate.stage, gate.state.as_str()))
                .collect();
            vec![
                started.feature.clone(),
                started.title.clone(),
                stage.map_or("ready to close".to_owned(), |stage| {
                    format!("at {} ({})", stage.stage, stage.state.as_str())
                }),
                gates.join(", "),
            ]
        });
        section("In the workflow", staged, app)?;
        section("Open features", overview.open_features.iter().map(super::feature::row), app)?;
        section("Open dispatches", overview.open_dispatches.iter().map(super::dispatch::row), app)?;
        if let Some(checked) = overview.current_feature.as_ref().filter(|_| overview.open_features.len() > 1) {
            app.line(format!(
                "\nOnly {checked} was checked for drift; `handoff drift --feature NAME` checks another."
            ))?;
        }
        if let Some(named) =
            app.globals.feature.clone().filter(|_| overview.open_features.is_empty() && overview.in_progress.is_empty())
        {
            section("Feature", app.ledger.feature(&named)?.iter().map(super::feature::row), app)?;
        }
        if overview.truncated {
            app.line("\nMore is open: see `handoff feature list`, and `handoff status --feature NAME`.")?;
        }
        Ok(())
    })
}
