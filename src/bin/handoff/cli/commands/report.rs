//! `handoff report`

use std::path::{Path, PathBuf};

use handoff_ledger::Timestamp;

use crate::cli::app::{App, counted};
use crate::cli::failure::{Outcome, usage};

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
    let report = app
        .ledger
        .report(app.globals.feature.as_deref(), args.since)?;
    if args.out == Path::new("-") {
        return app.exactly(&report.html);
    }
    let is_html = args.out.extension().is_some_and(|kind| {
        ["html", "htm"]
            .iter()
            .any(|html| kind.eq_ignore_ascii_case(html))
    });
    if !is_html
        && app
            .path(&args.out)
            .metadata()
            .is_ok_and(|file| file.is_file() && file.len() > 0)
    {
        return Err(usage(
            &format!("{} exists, and is no HTML file", args.out.display()),
            "give a name that ends in .html",
        ));
    }
    app.write_file(&args.out, &report.html)?;
    let (which, verdict) = (
        if report.truncated { "the latest " } else { "" },
        if report.verified {
            ""
        } else {
            "; the ledger is damaged"
        },
    );
    app.result(&report, |app| {
        app.line(format!(
            "wrote {}, covering {which}{}{verdict}",
            args.out.display(),
            counted(report.events, "event")
        ))
    })
}
