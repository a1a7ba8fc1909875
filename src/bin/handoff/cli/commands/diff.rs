//! `handoff diff`

use crate::cli::app::App;
use crate::cli::arguments::Text;
use crate::cli::failure::Outcome;
use crate::event_line::one_line;

#[derive(clap::Args)]
pub struct Args {
    /// An event's hash, a time or an age [default: the handoff before the last]
    #[arg(value_name = "A")]
    from: Option<Text>,
    /// The same [default: now, or without A, the last handoff]
    #[arg(value_name = "B")]
    to: Option<Text>,
}

pub fn run(args: Args, app: &mut App) -> Outcome {
    let diff = app.ledger.diff(
        args.from.as_deref(),
        args.to.as_deref(),
        app.globals.feature.as_deref(),
    )?;
    app.result(&diff, |app| {
        let [from, to] = [diff.from, diff.to]
            .map(|hash| hash.map_or_else(|| "the start".to_owned(), |hash| hash.short()));
        app.line(format!(
            "From {from} to {to}{}",
            if diff.changes.is_empty() {
                ": nothing changed."
            } else {
                ""
            }
        ))?;
        for feature in diff
            .changes
            .chunk_by(|one, other| one.feature == other.feature)
        {
            app.line(format!(
                "\n{}",
                one_line(feature[0].feature.as_deref().unwrap_or("Across features"))
            ))?;
            for part in feature.chunk_by(|one, other| one.part == other.part) {
                app.line(format!("  {}", one_line(&part[0].part)))?;
                let sides = part
                    .iter()
                    .flat_map(|change| [('-', &change.before), ('+', &change.after)]);
                sides
                    .filter_map(|(sign, text)| Some((sign, text.as_ref()?)))
                    .try_for_each(|(sign, text)| {
                        app.line(format!("    {sign} {}", one_line(text)))
                    })?;
            }
        }
        Ok(())
    })
}
