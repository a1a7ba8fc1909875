//! `handoff drift`

use handoff_ledger::{Drift, ErrorKind, Resume};

use crate::cli::app::App;
use crate::cli::failure::{Failure, Outcome};

pub fn run(app: &mut App) -> Outcome {
    let mut request = Resume::new().bounded(true);
    if let Some(feature) = &app.feature {
        request = request.feature(feature);
    }

    let resumed = app.ledger.resume(&request)?;
    let drift = resumed.drift.unwrap_or_default();
    app.result(&drift, |app| {
        print_drift(&drift, &resumed.handoff.feature, app)
    })?;

    if drift.drifted {
        return Err(Failure::Check(ErrorKind::Refused));
    }
    Ok(())
}

fn print_drift(drift: &Drift, feature: &str, app: &mut App) -> Outcome {
    for line in drift.history() {
        app.line(line)?;
    }

    let mut rows = Vec::new();
    for file in &drift.files {
        rows.push(vec![file.path.clone(), file.outcome()]);
    }
    for search in drift.patterns.iter().chain(&drift.symbols) {
        rows.push(vec![search.query.clone(), search.outcome()]);
    }
    app.table(rows)?;

    let verdict = if drift.drifted {
        "has drifted from"
    } else {
        "still fits"
    };
    let caveat = if drift.cut_short {
        ", as far as it was checked before the search was cut short"
    } else {
        ""
    };
    app.line(format!(
        "The handoff of {feature} {verdict} the working tree{caveat}."
    ))
}
