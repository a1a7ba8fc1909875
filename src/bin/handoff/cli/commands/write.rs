//! `handoff write`

use std::path::PathBuf;

use handoff_ledger::{Field, NewHandoff, Status};

use crate::cli::app::{App, with};
use crate::cli::arguments::Text;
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
    /// Keep from the feature's handoff whatever is not given; a list flag with no value empties its list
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
    let mut new = match &args.from {
        Some(path) => app
            .input(path)
            .and_then(|(name, reader)| Ok(app.ledger.read_handoff(name, reader)?))?,
        None => NewHandoff::new(),
    };
    if let Some(hash) = args
        .if_new
        .then(|| app.ledger.recorded_as(&new))
        .transpose()?
        .flatten()
    {
        return app.result(&serde_json::json!({"hash": hash}), |app| {
            app.line(format!("Recorded already (event {})", hash.short()))
        });
    }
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
        new = with(new, items, |new, items| new.list(field, items));
    }
    let notes = args.notes.map(|notes| {
        notes
            .iter()
            .map(|note| &**note)
            .collect::<Vec<_>>()
            .join("\n\n")
    });
    // `--new` is more deliberate than a variable that the session inherited.
    let feature = app
        .feature
        .clone()
        .filter(|_| !args.new || app.globals.feature.is_some());
    new = with(new, args.task, NewHandoff::task);
    new = with(new, args.status, NewHandoff::status);
    new = with(new, notes, NewHandoff::notes);
    new = with(new, feature, NewHandoff::feature);
    new = with(new, args.md_path, NewHandoff::md_path);
    new = with(new, args.jsonl_path, NewHandoff::jsonl_path);
    let receipt = app.ledger.write(
        &new.update(args.update)
            .new_feature(args.new)
            .progress_row(args.also_progress_log),
    )?;
    app.receipt("Handoff recorded", &receipt)
}
