//! `handoff show`

use serde_json::value::RawValue;

use crate::cli::app::App;
use crate::cli::arguments::Text;
use crate::cli::failure::Outcome;
use crate::event_line::one_line;

#[derive(clap::Args)]
pub struct Args {
    /// The event's hash, or at least its first four digits
    hash: Text,
    /// Print the document that it was read from, with secrets masked
    #[arg(long)]
    source: bool,
}

pub fn run(args: Args, app: &mut App) -> Outcome {
    if args.source {
        let text = app.ledger.source(&args.hash)?;
        return app.result(&serde_json::json!({"text": text}), |app| app.line(&text));
    }
    let event = app.ledger.event(&args.hash)?;
    if app.globals.json {
        return app.raw_line(event.line());
    }
    let header = event.header();
    let facts = [
        ("event", Some(event.hash().to_string())),
        ("type", Some(header.kind.clone())),
        ("time", Some(header.time.to_string())),
        ("feature", header.feature.clone()),
        ("actor", Some(header.actor.clone())),
        ("session", header.session.clone()),
        ("branch", header.branch.clone()),
        ("commit", header.commit.clone()),
        (
            "chain",
            Some(format!("{}, event {}", header.chain, header.seq)),
        ),
    ];
    for (name, value) in facts {
        value
            .iter()
            .try_for_each(|value| app.line(format!("{name:8} {}", one_line(value))))?;
    }
    app.line("")?;
    match event
        .body()
        .and_then(|body| serde_json::from_str::<&RawValue>(body).ok())
    {
        Some(body) => app.json(&body),
        None => app.line("The body was redacted."),
    }
}
