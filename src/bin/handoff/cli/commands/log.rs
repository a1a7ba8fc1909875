//! `handoff log`

use std::ops::ControlFlow;
use std::rc::Rc;

use handoff_ledger::{Event, LogFilter, Timestamp};

use crate::cli::app::{App, stop_on_failure};
use crate::cli::arguments::Text;
use crate::cli::failure::Outcome;
use crate::cli::globals::Globals;
use crate::cli::terminal::say;
use crate::event_line::{event_line, match_lines, one_line, repeats_note};

const DEFAULT_LIMIT: usize = 20;
const CSV_HEADING: &str = "hash,time,type,feature,actor,session,branch,commit,summary";
/// A spreadsheet runs a cell that starts with one of these, whether it is quoted or not.
const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Csv,
}

#[derive(clap::Args)]
pub struct Args {
    /// How many events to print [default: 20, or all as JSON or CSV]
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,
    /// Only this type, such as handoff.written, or this group, such as feature
    #[arg(long = "type", value_name = "TYPE")]
    kind: Option<Text>,
    /// Only those about this role, or by an actor of that name
    #[arg(long)]
    role: Option<Text>,
    /// Only those recorded on this branch
    #[arg(long)]
    branch: Option<Text>,
    /// Only those recorded at this commit
    #[arg(long)]
    commit: Option<Text>,
    /// Only those that mention this file, or something in this folder
    #[arg(long)]
    path: Option<Text>,
    /// Only those that hold all these words, in any script; as text, a carried item is shown once
    #[arg(long, value_name = "WORDS")]
    grep: Option<Text>,
    /// From this time, date or age, such as 2h or yesterday
    #[arg(long, value_name = "TIME", value_parser = Timestamp::parse)]
    since: Option<Timestamp>,
    /// Up to this time, date or age
    #[arg(long, value_name = "TIME", value_parser = Timestamp::parse_end)]
    until: Option<Timestamp>,
    /// Print the last ones oldest first, then each new one as it comes
    #[arg(long, short)]
    follow: bool,
    /// How to print them; json gives the stored lines
    #[arg(long, default_value = "text")]
    format: Format,
}

pub fn run(args: Args, app: &mut App) -> Outcome {
    let filter = filter(&args, &app.globals);
    let format = if app.globals.json {
        Format::Json
    } else {
        args.format
    };

    if format == Format::Csv {
        app.line(CSV_HEADING)?;
    }
    if args.follow {
        follow(&filter, args.limit.unwrap_or(DEFAULT_LIMIT), format, app)
    } else if args.grep.is_some() && format == Format::Text {
        grep(&filter, args.limit, app)
    } else {
        list(&filter, args.limit, format, app)
    }
}

fn filter(args: &Args, globals: &Globals) -> LogFilter {
    let owned = |flag: &Option<Text>| flag.clone().map(String::from);
    let mut filter = LogFilter::default();

    // Only flags filter: the variables that a session inherits must not hide the others' events.
    filter.feature = owned(&globals.feature);
    filter.actor = owned(&globals.actor);
    filter.session = owned(&globals.session_id);

    filter.kind = owned(&args.kind);
    filter.role = owned(&args.role);
    filter.branch = owned(&args.branch);
    filter.commit = owned(&args.commit);
    filter.path = owned(&args.path);
    filter.text = owned(&args.grep);
    filter.since = args.since;
    filter.until = args.until;
    filter
}

fn follow(filter: &LogFilter, earlier: usize, format: Format, app: &mut App) -> Outcome {
    let ledger = Rc::clone(&app.ledger);
    let mut print_at_once = |event: &Event| {
        print_event(event, format, app)?;
        app.flush()
    };

    let mut printed = Ok(());
    ledger.follow_log(filter, earlier, |event| {
        printed = print_at_once(&event);
        stop_on_failure(&printed)
    })?;
    printed
}

fn grep(filter: &LogFilter, given_limit: Option<usize>, app: &mut App) -> Outcome {
    let found = app
        .ledger
        .search_log(filter, given_limit.unwrap_or(DEFAULT_LIMIT))?;
    for line in found.matches.iter().flat_map(match_lines) {
        app.line(line)?;
    }
    app.flush()?;

    if let Some(note) = repeats_note(&found) {
        say("note", &format!("{note}; --format csv lists every event"));
    }
    if found.has_more {
        say("note", "there are earlier events; -n shows more");
    } else if found.matches.is_empty() {
        say("note", "no event matches");
    }
    Ok(())
}

fn list(filter: &LogFilter, given_limit: Option<usize>, format: Format, app: &mut App) -> Outcome {
    let limit = match given_limit {
        Some(limit) => limit,
        None if format == Format::Text => DEFAULT_LIMIT,
        None => usize::MAX,
    };

    let ledger = Rc::clone(&app.ledger);
    let mut found = 0;
    let mut printed = Ok(());
    ledger.log(filter, |event| {
        found += 1;
        if found > limit {
            return ControlFlow::Break(());
        }
        printed = print_event(&event, format, app);
        stop_on_failure(&printed)
    })?;
    printed?;

    if found > limit && given_limit.is_none() {
        app.flush()?;
        say("note", "there are earlier events; -n shows more");
    }
    if found == 0 && format == Format::Text {
        say("note", "no event matches");
    }
    Ok(())
}

fn print_event(event: &Event, format: Format, app: &mut App) -> Outcome {
    match format {
        Format::Text => app.line(event_line(event)),
        Format::Json => app.raw_line(event.line()),
        Format::Csv => app.line(csv_row(event)),
    }
}

fn csv_row(event: &Event) -> String {
    let header = event.header();
    let cells = [
        &event.hash().to_string(),
        &header.time.to_rfc3339_seconds(),
        &header.kind,
        header.feature.as_deref().unwrap_or_default(),
        &header.actor,
        header.session.as_deref().unwrap_or_default(),
        header.branch.as_deref().unwrap_or_default(),
        header.commit.as_deref().unwrap_or_default(),
        &event.summary(),
    ];
    cells.map(csv_cell).join(",")
}

fn csv_cell(text: &str) -> String {
    let text = one_line(text).replace('"', "\"\"");
    if text.starts_with(FORMULA_STARTS) {
        format!("\"'{text}\"")
    } else {
        format!("\"{text}\"")
    }
}
