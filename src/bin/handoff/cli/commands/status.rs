//! `handoff status`

use handoff_ledger::{
    EndedBy, FeatureStages, Finding, OtherSession, Overview, StageState, Timestamp,
};
use serde::Serialize;

use super::{dispatch, feature, ready};
use crate::cli::app::{App, counted};
use crate::cli::failure::Outcome;
use crate::event_line::one_line;

#[derive(Serialize)]
struct Status<'a> {
    #[serde(flatten)]
    overview: &'a Overview,
    attention: &'a [Finding],
}

pub fn run(app: &mut App) -> Outcome {
    let overview = app.ledger.status(app.globals.feature.as_deref())?;
    let attention = overview.attention();

    let status = Status {
        overview: &overview,
        attention: &attention,
    };
    app.result(&status, |app| {
        print_heading(&overview, app)?;
        print_attention(&attention, app)?;
        print_sessions(&overview, app)?;
        print_open_work(&overview, app)
    })
}

fn print_heading(overview: &Overview, app: &mut App) -> Outcome {
    app.line(format!("Project  {}", overview.root))?;
    app.line(format!("Store    {}", overview.store))?;
    if let Some(spare) = &overview.spare
        && !overview.spare_missing
    {
        app.line(format!("Spare    {spare}"))?;
    }
    if let Some(branch) = &overview.branch {
        app.line(format!("Branch   {branch}"))?;
    }

    let Some(updated) = overview.updated else {
        return app.line("Ledger   empty; start it with `handoff write --task \"…\"`");
    };
    let events = counted(overview.events, "event");
    let age = updated.age(Timestamp::now());
    app.line(format!("Ledger   {events}, the last {age}"))
}

fn print_attention(findings: &[Finding], app: &mut App) -> Outcome {
    if findings.is_empty() {
        return Ok(());
    }

    app.line("\nNeeds attention")?;
    for finding in findings {
        app.line(format!("  {}", one_line(&finding.message)))?;
        app.line(format!("    {}", finding.fix))?;
    }
    Ok(())
}

fn print_sessions(overview: &Overview, app: &mut App) -> Outcome {
    let sessions = overview.sessions.iter();
    let (running, ended): (Vec<_>, Vec<_>) =
        sessions.partition(|it| it.ended_by == EndedBy::Running);

    print_session_list("Live sessions", &running, app)?;
    print_session_list(
        "Sessions that left no handoff; see one with `handoff resume --recovered ID`",
        &ended,
        app,
    )
}

/// Prints a title and a line for each session, unless there are none.
fn print_session_list(title: &str, sessions: &[&OtherSession], app: &mut App) -> Outcome {
    if sessions.is_empty() {
        return Ok(());
    }

    app.line(format!("\n{title}"))?;
    for session in sessions {
        let words = session.in_words(Timestamp::now());
        app.line(format!("  {}", one_line(&words)))?;
    }
    Ok(())
}

fn print_open_work(overview: &Overview, app: &mut App) -> Outcome {
    print_section("In the workflow", &overview.in_progress, workflow_row, app)?;
    print_section("Ready next", &overview.ready, ready::row, app)?;
    print_section("Open features", &overview.open_features, feature::row, app)?;
    print_section(
        "Open dispatches",
        &overview.open_dispatches,
        dispatch::row,
        app,
    )?;

    if overview.open_features.len() > 1
        && let Some(checked) = &overview.current_feature
    {
        app.line(format!(
            "\nOnly {checked} was checked for drift; \
             `handoff drift --feature NAME` checks another."
        ))?;
    }

    // A feature that was asked for by name is shown even if it is no longer open.
    let shows_no_feature = overview.open_features.is_empty() && overview.in_progress.is_empty();
    if shows_no_feature && let Some(name) = &app.globals.feature {
        let named = app.ledger.feature(name)?;
        print_section("Feature", named.as_slice(), feature::row, app)?;
    }

    if overview.truncated {
        app.line(
            "\nMore is open: see `handoff feature list`, and `handoff status --feature NAME`.",
        )?;
    }
    Ok(())
}

/// Prints a title and a table of the items, unless there are none.
fn print_section<T>(
    title: &str,
    items: &[T],
    row: fn(&T) -> Vec<String>,
    app: &mut App,
) -> Outcome {
    if items.is_empty() {
        return Ok(());
    }

    let mut rows: Vec<_> = items.iter().map(row).collect();
    for row in &mut rows {
        // An empty first column indents the table.
        row.insert(0, String::new());
    }

    app.line(format!("\n{title}"))?;
    app.table(rows)
}

fn workflow_row(feature: &FeatureStages) -> Vec<String> {
    let first_unfinished = feature
        .stages
        .iter()
        .find(|stage| !matches!(stage.state, StageState::Finished | StageState::Approved));
    let position = match first_unfinished {
        Some(stage) => format!("at {} ({})", stage.stage, stage.state.as_str()),
        None if feature.stages.is_empty() => "in progress".to_owned(),
        None => "past its stages, and not closed".to_owned(),
    };

    let gates: Vec<_> = feature
        .stages
        .iter()
        .filter(|stage| stage.gate)
        .map(|gate| format!("{} {}", gate.stage, gate.state.as_str()))
        .collect();

    vec![
        feature.feature.clone(),
        feature.title.clone(),
        position,
        gates.join(", "),
    ]
}
