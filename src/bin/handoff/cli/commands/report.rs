//! `handoff report`

use std::path::{Path, PathBuf};

use handoff_ledger::{Report, Timestamp};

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
    let feature = app.globals.feature.as_deref();
    let report = app.ledger.report(feature, args.since)?;
    if args.out == Path::new("-") {
        return app.raw(&report.html);
    }

    // An earlier report may be replaced, but a slip of the hand must not cost a source file.
    if !has_html_extension(&args.out) && has_content(&app.path(&args.out)) {
        return Err(usage(
            &format!("{} exists, and is no HTML file", args.out.display()),
            "give a name that ends in .html",
        ));
    }

    app.write_file(&args.out, &report.html)?;
    app.result(&report, |app| app.line(summary(&report, &args.out)))
}

fn has_html_extension(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    extension.eq_ignore_ascii_case("html") || extension.eq_ignore_ascii_case("htm")
}

fn has_content(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|file| file.is_file() && file.len() > 0)
}

fn summary(report: &Report, path: &Path) -> String {
    let which = if report.truncated { "the latest " } else { "" };
    let events = counted(report.events, "event");

    let mut summary = format!("wrote {}, covering {which}{events}", path.display());
    if !report.verified {
        summary.push_str("; the ledger is damaged");
    }
    summary
}
