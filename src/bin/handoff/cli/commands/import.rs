//! `handoff import`

use std::path::{Path, PathBuf};

use handoff_ledger::{ErrorKind, Handoff, Import, ImportKind, ImportedFile, ImportedSession};
use serde_json::{Value, json};

use crate::cli::app::{App, counted, read_stdin};
use crate::cli::failure::{Failure, Outcome};
use crate::cli::terminal::say;
use crate::event_line::one_line;

/// A file can be wrong on a million lines, so only its first problems are printed.
const PROBLEMS_SHOWN: usize = 20;
/// How many characters of each text a dry run shows.
const PREVIEW_CHARS: usize = 100;

#[derive(clap::Args)]
pub struct Args {
    /// Files or folders (- for stdin); with none, the usual names are looked for
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Make trails from this project's latest transcripts in each agent host's usual folder
    #[arg(long, conflicts_with = "paths")]
    sessions: bool,
    /// Show how each file is read, and record nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: Args, app: &mut App) -> Outcome {
    if args.sessions {
        return import_sessions(args.dry_run, app);
    }

    let looks_for_files = args.paths.is_empty();
    let mut import = Import::new().dry_run(args.dry_run);
    if let Some(feature) = app.globals.feature.as_deref() {
        import = import.feature(feature);
    }
    for path in args.paths {
        import = if path == Path::new("-") {
            import.content("stdin", read_stdin()?)
        } else {
            import.path(path)
        };
    }

    let files = app.ledger.import(&import)?;
    let imported: usize = files.iter().map(|file| file.imported).sum();
    let ok = files.iter().all(|file| file.problems.is_empty());

    let mut candidates = Vec::new();
    if looks_for_files {
        candidates = app.ledger.likely_notes()?;
    }

    let result = json!({
        "ok": ok,
        "dry_run": args.dry_run,
        "imported": imported,
        "files": files,
        "candidates": candidates,
    });
    app.result(&result, |app| {
        if files.is_empty() {
            app.line("Found nothing to import; name a file with `handoff import PATH`.")?;
        }
        for file in &files {
            print_file(file, args.dry_run, app)?;
        }
        if !candidates.is_empty() {
            let names = one_line(&candidates.join(", "));
            app.line(format!(
                "These may be notes too, and come in if you name them: {names}"
            ))?;
        }
        Ok(())
    })?;

    app.flush()?;
    for file in &files {
        report_problems(file);
    }

    if !ok {
        return Err(Failure::Check(ErrorKind::Refused));
    }
    Ok(())
}

fn import_sessions(dry_run: bool, app: &mut App) -> Outcome {
    let sessions = app.ledger.import_sessions(dry_run)?;

    let result = json!({"dry_run": dry_run, "sessions": sessions});
    app.result(&result, |app| print_sessions(&sessions, dry_run, app))
}

fn print_sessions(sessions: &[ImportedSession], dry_run: bool, app: &mut App) -> Outcome {
    if sessions.is_empty() {
        return app.line("Found no transcript of this project from the last 30 days.");
    }

    let verb = if dry_run { "would take in" } else { "took in" };
    for session in sessions {
        let outcome = if session.known {
            "known already".to_owned()
        } else if session.requests == 0 {
            "passed over, as no request could be read in it".to_owned()
        } else {
            format!("{verb} {}", counted(session.requests, "request"))
        };
        let id = one_line(&session.session_id);
        app.line(format!("{} session {id}: {outcome}", session.host))?;
    }

    if !dry_run {
        app.line("Their trails stay on this machine. `handoff resume` tells of the latest work.")?;
    }
    Ok(())
}

fn report_problems(file: &ImportedFile) {
    let path = &file.path;
    for problem in file.problems.iter().take(PROBLEMS_SHOWN) {
        if problem.contains(path) {
            say("error", problem);
        } else {
            say("error", &format!("{path}: {problem}"));
        }
    }

    let more = file.problems.len().saturating_sub(PROBLEMS_SHOWN);
    if more > 0 {
        say(
            "error",
            &format!("{path}: and {more} more, which --json lists"),
        );
    }
}

fn print_file(file: &ImportedFile, dry_run: bool, app: &mut App) -> Outcome {
    let has_only_problems = file.imported + file.known == 0 && !file.problems.is_empty();
    if has_only_problems {
        return Ok(());
    }

    let noun = match file.kind {
        Some(ImportKind::ProgressTable) => "row",
        Some(ImportKind::ContextIndex) => "context index",
        Some(ImportKind::Journal) => "journal",
        Some(ImportKind::RoleContext) => "role context",
        Some(ImportKind::Tickets) => "ticket",
        _ => "handoff",
    };
    let verb = if dry_run { "would import" } else { "imported" };

    let mut summary = match file.imported {
        0 => "nothing new".to_owned(),
        count => format!("{verb} {}", counted(count, noun)),
    };
    if let Some(feature) = &file.feature {
        summary += &format!(" into feature {feature}");
    }
    if let Some(hash) = file.hash {
        summary += &format!(" (event {})", hash.short());
    }
    if file.known > 0 {
        summary += &format!("; {} known already", counted(file.known, noun));
    }
    app.line(format!("{}: {summary}", file.path))?;

    if dry_run && let Some(handoff) = &file.handoff {
        print_preview(handoff, app)?;
    }
    Ok(())
}

/// Shows how a document was understood, so that its author can check that before it is recorded.
fn print_preview(handoff: &Handoff, app: &mut App) -> Outcome {
    app.line(format!("  task: {}", one_line(&handoff.task)))?;
    app.line(format!("  status: {}", one_line(&handoff.status)))?;
    app.line(format!("  time: {}", handoff.timestamp))?;

    print_lists(&json!(handoff), app)?;
    print_lists(&json!(handoff.search_hints), app)?;

    if !handoff.notes.is_empty() {
        print_start("notes", &handoff.notes, app)?;
    }
    for section in &handoff.sections {
        let text = format!("{} {}", section.heading, section.text);
        print_start("kept as written", &text, app)?;
    }
    Ok(())
}

/// Prints every list of texts in a JSON object, each item under the list's key.
fn print_lists(object: &Value, app: &mut App) -> Outcome {
    let Value::Object(members) = object else {
        return Ok(());
    };

    for (key, value) in members {
        // These are the hashes of earlier events, and nothing that the document said.
        if key == "follows" {
            continue;
        }
        let Value::Array(items) = value else {
            continue;
        };
        for item in items.iter().filter_map(Value::as_str) {
            print_start(key, item, app)?;
        }
    }
    Ok(())
}

fn print_start(label: &str, text: &str, app: &mut App) -> Outcome {
    app.line(format!("  {label}: {:.PREVIEW_CHARS$}", one_line(text)))
}
