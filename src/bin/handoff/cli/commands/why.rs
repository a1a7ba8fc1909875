//! `handoff why`

use handoff_ledger::{FileState, Provenance, Timestamp};

use crate::cli::app::App;
use crate::cli::arguments::Text;
use crate::cli::failure::Outcome;
use crate::event_line::one_line;

#[derive(clap::Args)]
pub struct Args {
    /// The file
    path: Text,
}

pub fn run(args: Args, app: &mut App) -> Outcome {
    let file = app.ledger.why(&args.path)?;
    app.result(&file, |app| {
        app.line(described(&file))?;
        branches(&file, "", app)?;
        app.line(
            match (
                matches!(file.state, FileState::Changed | FileState::Missing),
                file.upstream_changed,
            ) {
                (true, true) => "The file has changed since, and so has something upstream.",
                (true, false) => "The file has changed since; nothing upstream has.",
                (false, true) => "Something upstream has changed since.",
                (false, false) => "Nothing upstream has changed.",
            },
        )
    })
}

fn described(file: &Provenance) -> String {
    let hash = file
        .content_hash
        .map(|hash| format!(" @{hash:.8}"))
        .unwrap_or_default();
    let state = match file.state {
        FileState::Unknown => String::new(),
        FileState::Unchanged => ", unchanged".to_owned(),
        altered => format!(", {} since", altered.as_str().to_uppercase()),
    };
    let producer = file.produced_by.as_ref().map(|step| {
        let place = step
            .stage
            .as_ref()
            .map(|stage| format!(" in stage {stage}"))
            .or(step
                .dispatch
                .as_ref()
                .map(|id| format!(" in dispatch {id}")));
        let aside = if file.truncated {
            "; its inputs are not repeated"
        } else if step.inputs_inferred && !file.inputs.is_empty() {
            "; inputs as the index routes them"
        } else {
            ""
        };
        format!(
            "; produced by {}{} of {}, {} (event {}{aside})",
            step.role,
            place.unwrap_or_default(),
            step.feature,
            step.time.age(Timestamp::now()),
            step.hash.short()
        )
    });
    one_line(&format!(
        "{}{hash}{state}{}",
        file.path,
        producer.unwrap_or_default()
    ))
}

fn branches(file: &Provenance, margin: &str, app: &mut App) -> Outcome {
    let gates = file.gates.iter().map(|gate| {
        let caveat = if gate.holds {
            ""
        } else {
            ", but not as it is now"
        };
        (
            one_line(&format!(
                "approved by {} in {} of {}{caveat} (event {})",
                gate.role,
                gate.stage,
                gate.feature,
                gate.hash.short()
            )),
            None,
        )
    });
    let mut lines = gates
        .chain(
            file.inputs
                .iter()
                .map(|input| (format!("from {}", described(input)), Some(input))),
        )
        .peekable();
    while let Some((line, input)) = lines.next() {
        let (twig, stem) = if lines.peek().is_some() {
            ("├─", "│ ")
        } else {
            ("└─", "  ")
        };
        app.line(format!("{margin}{twig} {line}"))?;
        input
            .into_iter()
            .try_for_each(|input| branches(input, &format!("{margin}{stem} "), app))?;
    }
    Ok(())
}
