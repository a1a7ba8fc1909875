//! `handoff write`

use std::path::PathBuf;

use handoff_ledger::{Field, NewHandoff, Status};
use serde_json::json;

use crate::cli::app::App;
use crate::cli::arguments::{Text, strings};
use crate::cli::failure::Outcome;

#[derive(clap::Args)]
pub struct Args {
    /// The whole task, in a line; a known feature keeps its own
    #[arg(long)]
    task: Option<Text>,
    /// in_progress (the default), blocked, or done, which closes the feature
    #[arg(long)]
    status: Option<Status>,
    /// What was finished
    #[arg(long, num_args = 0.., value_name = "TEXT")]
    accomplished: Option<Vec<Text>>,
    /// What is partly done
    #[arg(long, num_args = 0.., value_name = "TEXT")]
    in_progress: Option<Vec<Text>>,
    /// What to do next, in order
    #[arg(long, num_args = 0.., value_name = "TEXT")]
    next_steps: Option<Vec<Text>>,
    /// Files to read first, each as "path — why"
    #[arg(long, num_args = 0.., value_name = "PATH")]
    key_files: Option<Vec<Text>>,
    /// Folders worth exploring
    #[arg(long, num_args = 0.., value_name = "PATH")]
    key_dirs: Option<Vec<Text>>,
    /// Patterns to search for
    #[arg(long, num_args = 0.., value_name = "PATTERN")]
    grep: Option<Vec<Text>>,
    /// Names in the code to look up
    #[arg(long, num_args = 0.., value_name = "NAME")]
    symbols: Option<Vec<Text>>,
    /// What nobody has settled yet; see `handoff answer`
    #[arg(long, num_args = 0.., value_name = "TEXT")]
    open_questions: Option<Vec<Text>>,
    /// Files created or changed
    #[arg(long, num_args = 0.., value_name = "PATH")]
    artifacts: Option<Vec<Text>>,
    /// Choices made; they stand until `handoff forget`
    #[arg(long, num_args = 0.., value_name = "TEXT")]
    decisions: Option<Vec<Text>>,
    /// Rules to keep; they stand until `handoff forget`
    #[arg(long, num_args = 0.., value_name = "TEXT")]
    constraints: Option<Vec<Text>>,
    /// Dead ends; they stand until `handoff forget`
    #[arg(long, num_args = 0.., value_name = "TEXT")]
    failed_approaches: Option<Vec<Text>>,
    /// What stops the work
    #[arg(long, num_args = 0.., value_name = "TEXT")]
    blockers: Option<Vec<Text>>,
    /// How the work was, or can be, checked
    #[arg(long, num_args = 0.., value_name = "TEXT")]
    verification: Option<Vec<Text>>,
    /// Free-form context; each use adds a paragraph
    #[arg(long, value_name = "TEXT")]
    notes: Option<Vec<Text>>,
    /// Read the handoff from Markdown or JSON (- for stdin); flags override it
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    /// With --from, record nothing if the ledger has that text already
    #[arg(long, requires = "from")]
    if_new: bool,
    /// Keep from the feature's handoff whatever is not given; a list flag with no value empties its
    /// list
    #[arg(long)]
    update: bool,
    /// Start another feature, whatever this session wrote last
    #[arg(long, conflicts_with = "update")]
    new: bool,
    /// Also add a row to the progress table
    #[arg(long)]
    also_progress_log: bool,
    /// Render the handoff to this file in the project
    #[arg(long, value_name = "PATH")]
    md_path: Option<Text>,
    /// Append the handoff to this JSONL file in the project
    #[arg(long, value_name = "PATH")]
    jsonl_path: Option<Text>,
}

pub fn run(args: Args, app: &mut App) -> Outcome {
    let document = match &args.from {
        Some(path) => {
            let input = app.input(path)?;
            app.ledger.read_handoff(input.name, input.reader)?
        }
        None => NewHandoff::new(),
    };

    if args.if_new
        && let Some(hash) = app.ledger.recorded_as(&document)?
    {
        return app.result(&json!({"hash": hash}), |app| {
            app.line(format!("Recorded already (event {})", hash.short()))
        });
    }

    // `--new` is more deliberate than a variable that the session inherited, so only the flag can
    // name the new feature.
    let feature = if args.new {
        app.globals.feature.as_deref()
    } else {
        app.feature.as_deref()
    };

    let mut handoff = override_with_flags(document, args);
    if let Some(feature) = feature {
        handoff = handoff.feature(feature);
    }

    let receipt = app.ledger.write(&handoff)?;
    app.receipt("Handoff recorded", &receipt)
}

fn override_with_flags(mut handoff: NewHandoff, args: Args) -> NewHandoff {
    let lists = [
        (Field::Accomplished, args.accomplished),
        (Field::InProgress, args.in_progress),
        (Field::NextSteps, args.next_steps),
        (Field::KeyFiles, args.key_files),
        (Field::KeyDirs, args.key_dirs),
        (Field::GrepPatterns, args.grep),
        (Field::Symbols, args.symbols),
        (Field::OpenQuestions, args.open_questions),
        (Field::Artifacts, args.artifacts),
        (Field::Decisions, args.decisions),
        (Field::Constraints, args.constraints),
        (Field::FailedApproaches, args.failed_approaches),
        (Field::Blockers, args.blockers),
        (Field::Verification, args.verification),
    ];
    for (field, items) in lists {
        if let Some(items) = items {
            handoff = handoff.list(field, items);
        }
    }

    if let Some(task) = args.task {
        handoff = handoff.task(task);
    }
    if let Some(status) = args.status {
        handoff = handoff.status(status);
    }
    if let Some(paragraphs) = args.notes {
        handoff = handoff.notes(strings(paragraphs).join("\n\n"));
    }
    if let Some(path) = args.md_path {
        handoff = handoff.md_path(path);
    }
    if let Some(path) = args.jsonl_path {
        handoff = handoff.jsonl_path(path);
    }

    handoff
        .update(args.update)
        .new_feature(args.new)
        .progress_row(args.also_progress_log)
}
