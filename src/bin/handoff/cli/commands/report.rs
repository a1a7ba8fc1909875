//! `handoff report`

use std::env;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use handoff_ledger::{Error, ErrorKind, Report, Timestamp};
use serde::Serialize;

use crate::cli::app::{App, counted};
use crate::cli::failure::{Outcome, usage};

#[derive(clap::Args)]
pub struct Args {
    /// The HTML file to write (- for stdout)
    #[arg(
        long,
        short,
        value_name = "FILE",
        alias = "output",
        required_unless_present = "open"
    )]
    out: Option<PathBuf>,
    /// Open it in your browser; without --out it is written to the temporary folder
    #[arg(long)]
    open: bool,
    /// From this time, date or age, such as 12h
    #[arg(long, value_name = "TIME", value_parser = Timestamp::parse)]
    since: Option<Timestamp>,
}

#[derive(Serialize)]
struct Written<'a> {
    #[serde(flatten)]
    report: &'a Report,
    path: PathBuf,
}

pub fn run(args: Args, app: &mut App) -> Outcome {
    let feature = app.globals.feature.as_deref();
    let report = app.ledger.report(feature, args.since)?;

    let path = match args.out {
        Some(out) if out == Path::new("-") && args.open => {
            return Err(usage("stdout cannot be opened", "give a file, or no --out"));
        }
        Some(out) if out == Path::new("-") => return app.raw(&report.html),
        Some(out) => write_to(out, &report, app)?,
        None => write_to_a_temporary_file(&report)?,
    };

    let written = Written {
        report: &report,
        path: app.path(&path),
    };
    app.result(&written, |app| app.line(summary(&report, &path)))?;
    if args.open {
        open_in_the_browser(&written.path)?;
    }
    Ok(())
}

fn write_to(out: PathBuf, report: &Report, app: &mut App) -> Outcome<PathBuf> {
    // An earlier report may be replaced, but a slip of the hand must not cost a source file.
    if !has_html_extension(&out) && has_content(&app.path(&out)) {
        return Err(usage(
            &format!("{} exists, and is no HTML file", out.display()),
            "give a name that ends in .html",
        ));
    }

    app.write_file(&out, &report.html)?;
    Ok(out)
}

/// Only its owner can read the file. It stays, since the browser reads it after we have ended.
fn write_to_a_temporary_file(report: &Report) -> Outcome<PathBuf> {
    let write = || -> io::Result<PathBuf> {
        let mut builder = tempfile::Builder::new();
        let mut file = builder
            .prefix("handoff-report-")
            .suffix(".html")
            .tempfile()?;
        file.write_all(report.html.as_bytes())?;
        Ok(file.into_temp_path().keep()?)
    };

    write().map_err(|error| {
        let cause = format!("cannot write to {}: {error}", env::temp_dir().display());
        Error::new(ErrorKind::Io, cause, "name a file with --out").into()
    })
}

fn open_in_the_browser(path: &Path) -> Outcome {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());

    opener::open_browser(&path).map_err(|error| {
        let cause = format!("cannot start a browser: {error}");
        let hint = format!("open {} yourself, or set BROWSER", path.display());
        Error::new(ErrorKind::Io, cause, hint).into()
    })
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
