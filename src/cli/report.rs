//! `handoff report`

use std::path::{Path, PathBuf};

use handoff_ledger::Timestamp;

use super::app::{App, Outcome, counted};

#[derive(clap::Args)]
pub struct Args {
    /// The HTML file to write (- for stdout)
    #[arg(long, short, value_name = "FILE", alias = "output")]
    out: PathBuf,
    /// From this time, date or age, such as 12h
    #[arg(long, value_name = "TIME", value_parser = Timestamp::parse)]
    since: Option<Timestamp>,
}

pub fn run(args: Args, app: &mut App) -> Outcome {
    let report = app.ledger.report(app.globals.feature.as_deref(), args.since)?;
    if args.out == Path::new("-") {
        return app.exactly(&report.html);
    }
    app.write_file(&args.out, &report.html)?;
    let (which, verdict) = (if report.truncated { "the latest " } else { "" }, if report.verified { "" } else { "; the ledger is damaged" });
    app.result(&report, |app| app.line(format!("wrote {}, covering {which}{}{verdict}", args.out.display(), counted(report.events, "event"))))
}
