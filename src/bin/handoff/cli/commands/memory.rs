//! `handoff remember` and `handoff recall`

use handoff_ledger::{MemoryKind, NewMemory, Recall};

use crate::cli::app::{App, with};
use crate::cli::arguments::Text;
use crate::cli::failure::Outcome;
use crate::event_line::one_line;

#[derive(clap::Args)]
pub struct RememberArgs {
    /// What to remember
    text: Text,
    /// decision, fix, discovery, convention, gotcha or environment
    #[arg(long, default_value = "discovery")]
    kind: MemoryKind,
    /// More words to find it by
    #[arg(long, num_args = 1..)]
    tag: Vec<Text>,
}

#[derive(clap::Args)]
pub struct RecallArgs {
    /// The words to look for
    #[arg(required = true)]
    query: Vec<Text>,
    /// How many hits to print [default: 5]
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,
    /// Only memories of this kind
    #[arg(long)]
    kind: Option<MemoryKind>,
    /// Only memories with this tag
    #[arg(long)]
    tag: Option<Text>,
}

pub fn remember(args: RememberArgs, app: &mut App) -> Outcome {
    let new = with(
        NewMemory::new(args.text).kind(args.kind).tags(args.tag),
        app.feature.clone(),
        NewMemory::feature,
    );
    let remembered = app.ledger.remember(&new)?;
    app.result(&remembered, |app| {
        app.receipt(
            &format!("Remembered as {}", remembered.id),
            &remembered.receipt,
        )
    })
}

pub fn recall(args: RecallArgs, app: &mut App) -> Outcome {
    let recall = Recall::new(
        args.query
            .iter()
            .map(|word| &**word)
            .collect::<Vec<_>>()
            .join(" "),
    );
    let hits = app.ledger.recall(&with(
        with(
            with(recall, args.limit, Recall::limit),
            args.kind,
            Recall::kind,
        ),
        args.tag,
        Recall::tag,
    ))?;
    app.result(&hits, |app| {
        for hit in &hits {
            let tags: String = hit.tags.iter().map(|tag| format!(" #{tag}")).collect();
            let more = if hit.truncated {
                format!(" (all of it: handoff show {})", hit.hash.short())
            } else {
                String::new()
            };
            app.line(format!(
                "{}  {}, {:.10}: {}{tags}{more}",
                hit.id,
                hit.kind.as_str(),
                hit.time.to_rfc3339_seconds(),
                one_line(&hit.text)
            ))?;
        }
        if hits.is_empty() {
            app.line("Nothing remembered matches.")
        } else {
            Ok(())
        }
    })
}
