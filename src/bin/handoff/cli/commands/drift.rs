//! `handoff drift`

use handoff_ledger::{ErrorKind, Resume};

use crate::cli::app::{App, with};
use crate::cli::failure::{Failure, Outcome};

pub fn run(app: &mut App) -> Outcome {
    let resumed = app.ledger.resume(&with(
        Resume::new().bounded(true),
        app.feature.clone(),
        Resume::feature,
    ))?;
    let drift = resumed.drift.unwrap_or_default();
    app.result(&drift, |app| {
        drift.history().iter().try_for_each(|line| app.line(line))?;
        let files = drift
            .files
            .iter()
            .map(|file| vec![file.path.clone(), file.outcome()]);
        app.table(
            files.chain(
                drift
                    .patterns
                    .iter()
                    .chain(&drift.symbols)
                    .map(|search| vec![search.query.clone(), search.outcome()]),
            ),
        )?;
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
            "The handoff of {} {verdict} the working tree{caveat}.",
            resumed.handoff.feature
        ))
    })?;
    if drift.drifted {
        Err(Failure::Check(ErrorKind::Refused))
    } else {
        Ok(())
    }
}
