//! `handoff sync` and `handoff checkpoint`

use std::ops::ControlFlow;
use std::path::PathBuf;

use handoff_ledger::{ErrorKind, SyncDirection, SyncRequest, Synced};

use crate::cli::app::{App, counted, with};
use crate::cli::arguments::Text;
use crate::cli::failure::{Failure, Outcome};
use crate::cli::terminal::say;

#[derive(clap::Args)]
pub struct Place {
    /// A git remote's name or a nats:// URL
    remote: Option<Text>,
    /// A folder, such as .handoff/shared
    #[arg(long = "dir", value_name = "PATH", conflicts_with = "remote")]
    folder: Option<PathBuf>,
}

impl Place {
    pub fn request(self) -> Option<SyncRequest> {
        (self.remote.is_some() || self.folder.is_some()).then(|| {
            with(
                with(SyncRequest::new(), self.remote, SyncRequest::remote),
                self.folder,
                SyncRequest::dir,
            )
        })
    }
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    place: Place,
    /// Only receive
    #[arg(long)]
    pull: bool,
    /// Only send
    #[arg(long)]
    push: bool,
    /// Keep syncing until interrupted
    #[arg(long)]
    follow: bool,
    /// Do not ask before the first push
    #[arg(long, short)]
    yes: bool,
}

pub fn run(args: Args, app: &mut App) -> Outcome {
    let direction = match (args.pull, args.push) {
        (true, false) => SyncDirection::Pull,
        (false, true) => SyncDirection::Push,
        _ => SyncDirection::Both,
    };
    let request = args
        .place
        .request()
        .unwrap_or_default()
        .direction(direction)
        .confirmed(args.yes);
    if args.follow {
        return follow(&request, app);
    }
    let synced = app.ledger.sync(&request)?;
    app.result(&synced, |app| app.line(summary(&synced)))?;
    if synced.refused.is_empty() {
        return Ok(());
    }
    app.flush()?;
    synced
        .refused
        .iter()
        .for_each(|why| say("error", &format!("refused {why}")));
    say(
        "hint",
        "all else has arrived. If it is still being copied, sync again; if not, remove it and sync on a machine that has its events",
    );
    Err(Failure::Check(ErrorKind::Damaged))
}

fn summary(synced: &Synced) -> String {
    let erased = if synced.erased > 0 {
        format!(
            "; erased the text of {}",
            counted(synced.erased, "redacted event")
        )
    } else {
        String::new()
    };
    format!(
        "{}: received {}, sent {}{erased}",
        synced.remote,
        counted(synced.received, "event"),
        synced.sent
    )
}

fn follow(request: &SyncRequest, app: &mut App) -> Outcome {
    let (mut printed, mut told, mut is_first) = (Ok(()), Vec::new(), true);
    app.ledger.clone().follow_sync(request, |round| {
        let faults = round.as_ref().map_or_else(
            |error| vec![error.to_string()],
            |synced| synced.refused.clone(),
        );
        faults
            .iter()
            .filter(|fault| !told.contains(*fault))
            .for_each(|fault| say("warning", fault));
        told = faults;
        if let Some(synced) = round
            .ok()
            .filter(|synced| std::mem::take(&mut is_first) || synced.received + synced.sent > 0)
        {
            printed = app
                .line(if app.globals.json {
                    serde_json::json!(synced).to_string()
                } else {
                    summary(&synced)
                })
                .and_then(|()| app.flush());
        }
        if printed.is_ok() {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    })?;
    printed
}

#[derive(clap::Args)]
pub struct CheckpointArgs {
    /// Sign it with this SSH key
    #[arg(long, value_name = "KEY")]
    sign: Option<PathBuf>,
    /// Write it to this file, and its signature to FILE.sig, as `ssh-keygen -Y verify` takes them
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub fn checkpoint(args: CheckpointArgs, app: &mut App) -> Outcome {
    let checkpoint = app.ledger.checkpoint(args.sign.as_deref())?;
    let signature = checkpoint.signature.as_deref();
    let Some(out) = args.out else {
        return app.result(&checkpoint, |app| {
            app.exactly(&[&checkpoint.statement, signature.unwrap_or_default()].concat())
        });
    };
    let files = [
        (out.clone(), Some(&*checkpoint.statement)),
        (out.with_added_extension("sig"), signature),
    ];
    for (path, text) in files
        .iter()
        .filter_map(|(path, text)| Some((path, (*text)?)))
    {
        app.write_file(path, text)?;
    }
    app.result(&checkpoint, |app| {
        app.line(format!("wrote {}", out.display()))
    })
}
