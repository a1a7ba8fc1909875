//! `handoff redact`

use crate::cli::app::{App, counted};
use crate::cli::arguments::Text;
use crate::cli::failure::Outcome;

#[derive(clap::Args)]
pub struct Args {
    /// The event whose body is to go
    #[arg(
        required_unless_present = "text",
        conflicts_with = "text",
        requires = "reason"
    )]
    hash: Option<Text>,
    /// Redact every event that holds this text; - reads it from stdin, out of your shell's history
    #[arg(long)]
    text: Option<Text>,
    /// Why; it stays in the ledger
    #[arg(long)]
    reason: Option<Text>,
}

pub fn run(args: Args, app: &mut App) -> Outcome {
    let reason = args
        .reason
        .as_deref()
        .unwrap_or("it held text that had to go");
    let redaction = match args.text.as_deref() {
        Some("-") => app.ledger.redact_text(
            &String::from_utf8_lossy(&super::import::stdin()?)
                .trim_start_matches('\u{feff}')
                .replace("\r\n", "\n"),
            reason,
        )?,
        Some(text) => app.ledger.redact_text(text, reason)?,
        None => app
            .ledger
            .redact(args.hash.as_deref().unwrap_or_default(), reason)?,
    };
    app.result(&redaction, |app| {
        app.line(match redaction.redacted.len() {
            0 => "No event holds that text.".to_owned(),
            count => format!("Redacted {}.", counted(count, "event")),
        })?;
        redaction
            .may_remain
            .iter()
            .try_for_each(|place| app.line(format!("Copies may remain in {place}.")))
    })
}
