//! `handoff log`

use std::ops::ControlFlow;

use handoff_ledger::{Event, LogFilter, Timestamp};

use crate::cli::app::App;
use crate::cli::arguments::Text;
use crate::cli::failure::Outcome;
use crate::event_line::{event_line, one_line};

const SHOWN: usize = 20;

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
    /// Only those that hold all these words, in any script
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
    // Only flags filter: a session's variables must not hide the others' events.
    let (mut filter, globals) = (LogFilter::default(), &app.globals);
    [filter.feature, filter.actor, filter.session] =
        [&globals.feature, &globals.actor, &globals.session_id]
            .map(|text| text.clone().map(Into::into));
    [
        filter.kind,
        filter.role,
        filter.branch,
        filter.commit,
        filter.path,
        filter.text,
    ] = [
        args.kind,
        args.role,
        args.branch,
        args.commit,
        args.path,
        args.grep,
    ]
    .map(|text| text.map(Into::into));
    (filter.since, filter.until) = (args.since, args.until);
    let format = if globals.json {
        Format::Json
    } else {
        args.format
    };
    if format == Format::Csv {
        app.line("hash,time,type,feature,actor,session,branch,commit,summary")?;
    }
    let (ledger, mut printed) = (app.ledger.clone(), Ok(()));
    let mut room = args
        .limit
        .unwrap_or(if format == Format::Text || args.follow {
            SHOWN
        } else {
            usize::MAX
        });
    if args.follow {
        ledger.follow_log(&filter, room, |event| {
            printed = print(&event, format, app).and_then(|()| app.flush());
            if printed.is_ok() {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        })?;
        return printed;
    }
    let mut is_empty = true;
    ledger.log(&filter, |event| {
        is_empty = false;
        if room == 0 {
            if args.limit.is_none() {
                printed = app.flush().map(|()| {
                    crate::cli::terminal::say("note", "there are earlier events; -n shows more")
                });
            }
            return ControlFlow::Break(());
        }
        room -= 1;
        printed = print(&event, format, app);
        if printed.is_ok() {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    })?;
    if is_empty && format == Format::Text {
        crate::cli::terminal::say("note", "no event matches");
    }
    printed
}

fn print(event: &Event, format: Format, app: &mut App) -> Outcome {
    match format {
        Format::Text => app.line(event_line(event)),
        Format::Json => app.raw_line(event.line()),
        Format::Csv => app.line(csv_row(event)),
    }
}

fn csv_row(event: &Event) -> String {
    let header = event.header().clone();
    let [feature, session, branch, commit] =
        [header.feature, header.session, header.branch, header.commit]
            .map(Option::unwrap_or_default);
    let cells = [
        event.hash().to_string(),
        header.time.to_rfc3339_seconds(),
        header.kind,
        feature,
        header.actor,
        session,
        branch,
        commit,
        event.summary(),
    ];
    // A spreadsheet runs a cell that starts like a formula, quoted or not.
    let cell = |text: String| {
        format!(
            "\"{}{}\"",
            if text.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) {
                "'"
            } else {
                ""
            },
            text.replace('"', "\"\"")
        )
    };
    cells.map(|text| cell(one_line(&text))).join(",")
}
