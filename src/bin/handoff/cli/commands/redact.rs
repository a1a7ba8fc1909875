//! `handoff redact`

use handoff_ledger::Redaction;

use crate::cli::app::{App, counted, read_stdin};
use crate::cli::arguments::Text;
use crate::cli::failure::Outcome;

const DEFAULT_REASON: &str = "it held text that had to go";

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
    let reason = args.reason.as_deref().unwrap_or(DEFAULT_REASON);

    let redaction = match args.text.as_deref() {
        Some("-") => app.ledger.redact_text(&text_from_stdin()?, reason)?,
        Some(text) => app.ledger.redact_text(text, reason)?,
        None => {
            // clap requires a hash when there is no text.
            let hash = args.hash.as_deref().unwrap_or_default();
            app.ledger.redact(hash, reason)?
        }
    };
    app.result(&redaction, |app| print_redaction(&redaction, app))
}

/// A Windows shell adds a byte order mark and its own line ends, which would keep the text from
/// matching.
fn text_from_stdin() -> Outcome<String> {
    let bytes = read_stdin()?;
    let text = String::from_utf8_lossy(&bytes);
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

fn print_redaction(redaction: &Redaction, app: &mut App) -> Outcome {
    match redaction.redacted.len() {
        0 => app.line("No event holds that text.")?,
        count => app.line(format!("Redacted {}.", counted(count, "event")))?,
    }
    if redaction.trails > 0 {
        app.line(format!(
            "Took it out of {}.",
            counted(redaction.trails, "session trail")
        ))?;
    }
    for place in &redaction.may_remain {
        app.line(format!("Copies may remain in {place}."))?;
    }
    Ok(())
}
