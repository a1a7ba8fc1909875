//! `handoff remember` and `handoff recall`

use handoff_ledger::{Memory, MemoryKind, NewMemory, Recall};

use crate::cli::app::App;
use crate::cli::arguments::{Text, strings};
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
    let mut memory = NewMemory::new(args.text).kind(args.kind).tags(args.tag);
    if let Some(feature) = &app.feature {
        memory = memory.feature(feature);
    }

    let remembered = app.ledger.remember(&memory)?;
    let done = format!("Remembered as {}", remembered.id);
    app.result(&remembered, |app| app.receipt(&done, &remembered.receipt))
}

pub fn recall(args: RecallArgs, app: &mut App) -> Outcome {
    let mut request = Recall::new(strings(args.query).join(" "));
    if let Some(limit) = args.limit {
        request = request.limit(limit);
    }
    if let Some(kind) = args.kind {
        request = request.kind(kind);
    }
    if let Some(tag) = args.tag {
        request = request.tag(tag);
    }

    let memories = app.ledger.recall(&request)?;
    app.result(&memories, |app| {
        if memories.is_empty() {
            return app.line("Nothing remembered matches.");
        }
        for memory in &memories {
            app.line(memory_line(memory))?;
        }
        Ok(())
    })
}

fn memory_line(memory: &Memory) -> String {
    let date = format!("{:.10}", memory.time.to_rfc3339_seconds());
    let text = one_line(&memory.text);

    let mut line = format!("{}  {}, {date}: {text}", memory.id, memory.kind.as_str());
    for tag in &memory.tags {
        line += &format!(" #{tag}");
    }
    if memory.truncated {
        line += &format!(" (all of it: handoff show {})", memory.hash.short());
    }
    line
}
