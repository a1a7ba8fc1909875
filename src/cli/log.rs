//! `handoff log`

use std::ops::ControlFlow;

use handoff_ledger::{Event, LogFilter, Timestamp};

use super::app::{App, Outcome, one_line};
use super::arguments::Text;

const SHOWN: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    /// How many events to print [default: 20, or all with --json]
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,
    /// Only this type, such as handoff.written, or this group, such as feature
    #[arg(long = "type", value_name = "TYPE")]
    kind: Option<Text>,
    /// From this time, date or age, such as 2h
    #[arg(long, value_name = "TIME", value_parser = Timestamp::parse)]
    since: Option<Timestamp>,
    /// Up to this time, date or age
    #[arg(long, value_name = "TIME", value_parser = Timestamp::parse_end)]
    until: Option<Timestamp>,
}

pub fn run(args: Args, app: &mut App) -> Outcome {
    // Only flags filter: a session's variables must not hide the others' events.
    let mut filter = LogFilter::default();
    [filter.feature, filter.actor, filter.session, filter.kind] =
        [&app.globals.feature, &app.globals.actor, &app.globals.session_id, &args.kind]
            .map(|text| text.clone().map(Into::into));
    (filter.since, filter.until) = (args.since, args.until);
    let json = app.globals.json;
    let mut room = args.limit.unwrap_or(if json { usize::MAX } else { SHOWN });
    let mut printed = Ok(());
    app.ledger.clone().log(&filter, |event| {
        if room == 0 {
            if args.limit.is_none() {
                printed = app.flush().map(|()| super::terminal::say("note", "there are earlier events; -n shows more"));
            }
            return ControlFlow::Break(());
        }
        room -= 1;
        printed = if json { app.raw_line(event.line()) } else { app.line(summary(&event)) };
        if printed.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    printed
}

fn summary(event: &Event) -> String {
    let header = event.header();
    let feature = header.feature.as_ref().map(|feature| format!("[{feature}] ")).unwrap_or_default();
    let what = one_line(&format!("{feature}{} {}", header.actor, event.summary()));
    format!("{}  {}  {}  {what}", event.hash().short(), header.time.to_seconds(), one_line(&header.kind))
}
