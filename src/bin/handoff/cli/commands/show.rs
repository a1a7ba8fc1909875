//! `handoff show`

use handoff_ledger::Event;
use serde_json::json;
use serde_json::value::RawValue;

use crate::cli::app::App;
use crate::cli::arguments::Text;
use crate::cli::failure::Outcome;
use crate::event_line::{UNKNOWN_ACTOR, one_line};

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
        return app.result(&json!({"text": text}), |app| app.line(&text));
    }

    let event = app.ledger.event(&args.hash)?;
    if app.globals.json {
        return app.raw_line(event.line());
    }

    print_header(&event, app)?;
    app.line("")?;
    print_body(&event, app)
}

fn print_header(event: &Event, app: &mut App) -> Outcome {
    let header = event.header();
    let place = format!("{}, event {}", header.chain, header.seq);
    // That no actor was declared is worth a line only if nothing else says who it was.
    let is_named_otherwise = header.actor == UNKNOWN_ACTOR && header.who().is_some();
    let actor = (!is_named_otherwise).then(|| header.actor.clone());

    let facts = [
        ("event", Some(event.hash().to_string())),
        ("type", Some(header.kind.clone())),
        ("time", Some(header.time.to_string())),
        ("feature", header.feature.clone()),
        ("actor", actor),
        ("user", header.user.clone()),
        ("host", header.host.clone()),
        ("session", header.session.clone()),
        ("branch", header.branch.clone()),
        ("commit", header.commit.clone()),
        ("chain", Some(place)),
    ];

    for (name, value) in facts {
        if let Some(value) = value {
            app.line(format!("{name:8} {}", one_line(&value)))?;
        }
    }
    Ok(())
}

fn print_body(event: &Event, app: &mut App) -> Outcome {
    match event.body().map(serde_json::from_str::<&RawValue>) {
        Some(Ok(body)) => app.json(&body),
        _ => app.line("The body was redacted."),
    }
}
