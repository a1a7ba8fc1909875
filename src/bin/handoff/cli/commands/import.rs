//! `handoff import`

use std::io::Read;
use std::path::{Path, PathBuf};

use handoff_ledger::{Error, ErrorKind, Handoff, Import, ImportKind, ImportedFile};
use serde_json::json;

use crate::cli::app::{App, counted, with};
use crate::cli::failure::{Failure, Outcome};
use crate::cli::terminal::say;
use crate::event_line::one_line;

/// A file can be wrong on a million lines.
const PROBLEMS_SHOWN: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    /// Files or folders (- for stdin); with none, the usual names are looked for
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Show how each file is read, and record nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: Args, app: &mut App) -> Outcome {
    let mut import = with(
        Import::new().dry_run(args.dry_run),
        app.globals.feature.clone(),
        Import::feature,
    );
    for path in args.paths {
        import = if path == Path::new("-") {
            import.content("stdin", stdin()?)
        } else {
            import.path(path)
        };
    }
    let files = app.ledger.import(&import)?;
    let (imported, ok) = (
        files.iter().map(|file| file.imported).sum::<usize>(),
        files.iter().all(|file| file.problems.is_empty()),
    );
    app.result(
        &json!({"ok": ok, "dry_run": args.dry_run, "imported": imported, "files": files}),
        |app| {
            files
                .iter()
                .try_for_each(|file| report(file, args.dry_run, app))?;
            if files.is_empty() {
                app.line("Found nothing to import; name a file with `handoff import PATH`.")
            } else {
                Ok(())
            }
        },
    )?;
    app.flush()?;
    for ImportedFile { path, problems, .. } in &files {
        let named = |problem: &String| {
            if problem.contains(path) {
                problem.clone()
            } else {
                format!("{path}: {problem}")
            }
        };
        problems
            .iter()
            .take(PROBLEMS_SHOWN)
            .for_each(|problem| say("error", &named(problem)));
        if problems.len() > PROBLEMS_SHOWN {
            say(
                "error",
                &format!(
                    "{path}: and {} more, which --json lists",
                    problems.len() - PROBLEMS_SHOWN
                ),
            );
        }
    }
    if ok {
        Ok(())
    } else {
        Err(Failure::Check(ErrorKind::Refused))
    }
}

pub fn stdin() -> Outcome<Vec<u8>> {
    const MOST: u64 = 256 << 20;
    let mut bytes = Vec::new();
    let read = std::io::stdin().take(MOST + 1).read_to_end(&mut bytes);
    read.map_err(|error| {
        Error::new(
            ErrorKind::Io,
            format!("cannot read stdin: {error}"),
            "give a file instead",
        )
    })?;
    if bytes.len() as u64 > MOST {
        return Err(Error::new(
            ErrorKind::Refused,
            "stdin is over the limit of 256 MiB",
            "give a file instead",
        )
        .into());
    }
    Ok(bytes)
}

fn report(file: &ImportedFile, dry_run: bool, app: &mut App) -> Outcome {
    let noun = match file.kind {
        _ if file.imported + file.known == 0 && !file.problems.is_empty() => return Ok(()),
        Some(ImportKind::ProgressTable) => "row",
        Some(ImportKind::ContextIndex) => "context index",
        Some(ImportKind::Journal) => "journal",
        Some(ImportKind::RoleContext) => "role context",
        _ => "handoff",
    };
    let verb = if dry_run { "would import" } else { "imported" };
    let parts = [
        Some(if file.imported > 0 {
            format!("{verb} {}", counted(file.imported, noun))
        } else {
            "nothing new".to_owned()
        }),
        file.feature
            .as_ref()
            .map(|feature| format!(" into feature {feature}")),
        file.hash.map(|hash| format!(" (event {})", hash.short())),
        (file.known > 0).then(|| format!("; {} known already", counted(file.known, noun))),
    ];
    app.line(format!(
        "{}: {}",
        file.path,
        parts.into_iter().flatten().collect::<String>()
    ))?;
    file.handoff
        .iter()
        .filter(|_| dry_run)
        .try_for_each(|handoff| show_reading(handoff, app))
}

fn show_reading(handoff: &Handoff, app: &mut App) -> Outcome {
    app.line(format!(
        "  task: {}\n  status: {}\n  time: {}",
        one_line(&handoff.task),
        one_line(&handoff.status),
        handoff.timestamp
    ))?;
    let (lists, hints) = (json!(handoff), json!(handoff.search_hints));
    for (name, value) in [&lists, &hints]
        .into_iter()
        .filter_map(|object| object.as_object())
        .flatten()
    {
        let items = value
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|item| item.as_str())
            .filter(|_| name != "follows");
        items
            .into_iter()
            .try_for_each(|item| app.line(format!("  {name}: {:.100}", one_line(item))))?;
    }
    Some(&handoff.notes)
        .iter()
        .filter(|notes| !notes.is_empty())
        .try_for_each(|notes| app.line(format!("  notes: {:.100}", one_line(notes))))?;
    handoff.sections.iter().try_for_each(|section| {
        app.line(format!(
            "  kept as written: {:.100}",
            one_line(&format!("{} {}", section.heading, section.text))
        ))
    })
}
