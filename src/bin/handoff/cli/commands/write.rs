//! `handoff write`

use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, FromArgMatches, value_parser};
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
    #[command(flatten)]
    lists: Lists,
    /// Free-form context, a paragraph for each use; it replaces the earlier notes unless --add is
    /// given
    #[arg(long, value_name = "TEXT")]
    notes: Option<Vec<Text>>,
    /// Read the handoff from Markdown or JSON (- for stdin); flags override it
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    /// Start from what was seen of a session, the user's words included: the one that resume
    /// recovers, or the one named
    #[arg(long, value_name = "SESSION", conflicts_with = "from")]
    recovered: Option<Option<Text>>,
    /// With --from, record nothing if the ledger has that text already
    #[arg(long, requires = "from")]
    if_new: bool,
    /// Keep all of the feature's handoff, and append what is given
    #[arg(long, conflicts_with = "update")]
    add: bool,
    /// Move next steps or items in progress to Accomplished, by words, number or id; implies --add
    #[arg(long, value_name = "TEXT|ID", num_args = 1..)]
    done: Vec<Text>,
    /// Remove items of any list, by words, number or id; implies --add
    #[arg(long, value_name = "TEXT|ID", num_args = 1..)]
    drop: Vec<Text>,
    /// End the decisions or constraints that those given here supersede
    #[arg(long, value_name = "ID", num_args = 1..)]
    replaces: Vec<Text>,
    /// Replace the lists that are given, and keep the rest; a list flag with no value empties its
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

/// The lists that the command line gives. It has a flag for each of [`Field::ALL`].
struct Lists(Vec<(Field, Vec<Text>)>);

impl clap::Args for Lists {
    fn augment_args(command: clap::Command) -> clap::Command {
        command.args(Field::ALL.iter().copied().map(list_flag))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Lists {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut lists = Vec::new();
        for &field in Field::ALL {
            if let Some(items) = matches.get_many(field.key()) {
                lists.push((field, items.cloned().collect()));
            }
        }
        Ok(Self(lists))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

fn list_flag(field: Field) -> Arg {
    let (value_name, help) = match field {
        Field::Accomplished => ("TEXT", "What was finished"),
        Field::InProgress => ("TEXT", "What is partly done"),
        Field::NextSteps => ("TEXT", "What to do next, in order"),
        Field::KeyFiles => ("PATH", "Files to read first, each as \"path — why\""),
        Field::KeyDirs => ("PATH", "Folders worth exploring"),
        Field::GrepPatterns => ("PATTERN", "Patterns to search for"),
        Field::Symbols => ("NAME", "Names in the code to look up"),
        Field::OpenQuestions => ("TEXT", "What nobody has settled yet; see `handoff answer`"),
        Field::Artifacts => ("PATH", "Files created or changed"),
        Field::Decisions => ("TEXT", "Choices made; they stand until `handoff forget`"),
        Field::Constraints => ("TEXT", "Rules to keep; they stand until `handoff forget`"),
        Field::FailedApproaches => ("TEXT", "Dead ends; they stand until `handoff forget`"),
        Field::Blockers => ("TEXT", "What stops the work"),
        Field::Verification => ("TEXT", "How the work was, or can be, checked"),
        // A new list has a working flag even before it is given its own words here.
        _ => ("TEXT", field.title()),
    };

    Arg::new(field.key())
        .long(field.flag())
        .value_name(value_name)
        .help(help)
        .value_parser(value_parser!(Text))
        .num_args(0..)
        .action(ArgAction::Append)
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

    let recovered = args.recovered.clone();
    let amend = |handoff| {
        let handoff = override_with_flags(handoff, args);
        match feature {
            Some(feature) => handoff.feature(feature),
            None => handoff,
        }
    };

    let receipt = match recovered {
        Some(session) => app.ledger.write_recovered(session.as_deref(), amend)?,
        None => app.ledger.write(&amend(document))?,
    };
    app.receipt("Handoff recorded", &receipt)
}

fn override_with_flags(mut handoff: NewHandoff, args: Args) -> NewHandoff {
    for (field, items) in args.lists.0 {
        handoff = handoff.list(field, items);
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

    // A handoff that is made from a trail has settled these already, unless a flag says otherwise.
    if args.add || args.new {
        handoff = handoff.append(args.add).new_feature(args.new);
    }

    handoff
        .done(args.done)
        .drop_items(args.drop)
        .replaces(args.replaces)
        .update(args.update)
        .progress_row(args.also_progress_log)
}
