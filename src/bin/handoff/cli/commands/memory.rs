//! `handoff remember` and `handoff recall`

use handoff_ledger::{ItemKind, Memory, MemoryKind, NewMemory, Recall};

use crate::cli::app::App;
use crate::cli::arguments::{Text, strings};
use crate::cli::failure::{Outcome, usage};
use crate::event_line::one_line;

#[derive(clap::Args)]
#[command(override_usage = "handoff remember <TEXT> [OPTIONS]")]
pub struct RememberArgs {
    /// What to remember
    text: Option<Text>,
    /// decision, fix, discovery, convention, gotcha or environment
    #[arg(long, default_value = "discovery")]
    kind: MemoryKind,
    /// More words to find it by
    #[arg(long, num_args = 1..)]
    tag: Vec<Text>,
    /// Make it a project rule, which every agent is told until `handoff forget`
    #[arg(long)]
    pin: bool,
    /// The files, folders or globs that the rule is about, from the project's top; implies --pin
    #[arg(long, num_args = 1.., value_name = "GLOB")]
    path: Vec<Text>,
}

#[derive(clap::Args)]
pub struct RecallArgs {
    /// The words to look for
    #[arg(required_unless_present = "pinned")]
    query: Vec<Text>,
    /// How many hits to print [default: 5]
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,
    /// Only this kind; a constraint is a convention, a dead end a gotcha, an answer a discovery
    #[arg(long)]
    kind: Option<MemoryKind>,
    /// Only memories with this tag
    #[arg(long)]
    tag: Option<Text>,
    /// List all the project's rules instead
    #[arg(long, conflicts_with_all = ["query", "limit", "kind", "tag"])]
    pinned: bool,
}

pub fn remember(args: RememberArgs, app: &mut App) -> Outcome {
    let Some(text) = args.text else {
        return Err(usage(
            "there is no text to remember; --tag and --path take all the words that follow them",
            "give the text first, as in `handoff remember 'No tabs' --path src`",
        ));
    };

    let mut memory = NewMemory::new(text)
        .kind(args.kind)
        .tags(args.tag)
        .pin(args.pin)
        .paths(args.path);
    if let Some(feature) = &app.feature {
        memory = memory.feature(feature);
    }

    let remembered = app.ledger.remember(&memory)?;
    let done = if remembered.pinned {
        format!("Pinned as {}, a rule until it is forgotten", remembered.id)
    } else {
        format!("Remembered as {}", remembered.id)
    };
    app.result(&remembered, |app| app.receipt(&done, &remembered.receipt))
}

pub fn recall(args: RecallArgs, app: &mut App) -> Outcome {
    if args.pinned {
        return list_rules(app);
    }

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

fn list_rules(app: &mut App) -> Outcome {
    let rules = app.ledger.rules()?;

    app.result(&rules, |app| {
        if rules.is_empty() {
            return app.line("No rule is pinned.");
        }
        for rule in &rules {
            app.line(rule.in_a_line())?;
        }
        Ok(())
    })
}

fn sort_of(memory: &Memory) -> &'static str {
    match memory.item_kind {
        ItemKind::Constraint => "constraint",
        ItemKind::FailedApproach => "dead end",
        ItemKind::Answer => "answer",
        _ if memory.pinned => "rule",
        _ => memory.kind.as_str(),
    }
}

fn memory_line(memory: &Memory) -> String {
    let date = format!("{:.10}", memory.time.to_rfc3339_seconds());
    let text = one_line(&memory.text);

    let mut about = format!("{}, {date}", sort_of(memory));
    if let Some(feature) = &memory.feature {
        about += &format!(", feature {}", one_line(feature));
    }
    if !memory.stands {
        about += ", no longer stands";
    } else if memory.item_kind != ItemKind::Memory {
        about += ", stands";
    }

    let mut line = format!("{}  {about}: {text}", memory.id);
    for tag in &memory.tags {
        line += &format!(" #{tag}");
    }
    if memory.truncated {
        line += &format!(" (all of it: handoff show {})", memory.hash.short());
    }
    line
}
