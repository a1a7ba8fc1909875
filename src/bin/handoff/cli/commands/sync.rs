//! `handoff sync`

use std::path::PathBuf;
use std::rc::Rc;

use handoff_ledger::{ErrorKind, SyncDirection, SyncRequest, Synced};
use serde_json::json;

use crate::cli::app::{App, counted, stop_on_failure};
use crate::cli::arguments::Text;
use crate::cli::failure::{Failure, Outcome};
use crate::cli::terminal::say;

#[derive(clap::Args)]
pub struct RemoteArgs {
    /// A git remote's name or a nats:// URL
    remote: Option<Text>,
    /// A folder, such as .handoff/shared
    #[arg(long = "dir", value_name = "PATH", conflicts_with = "remote")]
    folder: Option<PathBuf>,
}

impl RemoteArgs {
    /// A request for the remote or folder that is named, if one is.
    pub fn request(self) -> Option<SyncRequest> {
        // clap allows only one of the two.
        if let Some(remote) = self.remote {
            return Some(SyncRequest::new().remote(remote));
        }
        self.folder.map(|folder| SyncRequest::new().dir(folder))
    }
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    place: RemoteArgs,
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
    let request = args.place.request().unwrap_or_default();
    let request = request.direction(direction).confirmed(args.yes);

    if args.follow {
        return follow(&request, app);
    }

    let synced = app.ledger.sync(&request)?;
    app.result(&synced, |app| app.line(summary(&synced)))?;
    if synced.refused.is_empty() {
        return Ok(());
    }

    app.flush()?;
    for refusal in &synced.refused {
        say("error", &format!("refused {refusal}"));
    }
    say(
        "hint",
        "all else has arrived. If it is still being copied, sync again; \
         if not, remove it and sync on a machine that has its events",
    );
    Err(Failure::Check(ErrorKind::Damaged))
}

fn summary(synced: &Synced) -> String {
    let received = counted(synced.received, "event");
    let mut summary = format!(
        "{}: received {received}, sent {}",
        synced.remote, synced.sent
    );

    if synced.erased > 0 {
        let erased = counted(synced.erased, "redacted event");
        summary += &format!("; erased the text of {erased}");
    }
    summary
}

fn follow(request: &SyncRequest, app: &mut App) -> Outcome {
    let ledger = Rc::clone(&app.ledger);
    let mut follower = Follower::default();

    let mut printed = Ok(());
    ledger.follow_sync(request, |round| {
        printed = follower.report(round, app);
        stop_on_failure(&printed)
    })?;
    printed
}

/// Reports the rounds of `sync --follow`, and keeps quiet about those that bring no news.
#[derive(Default)]
struct Follower {
    last_faults: Vec<String>,
    has_synced: bool,
}

impl Follower {
    fn report(&mut self, round: handoff_ledger::Result<Synced>, app: &mut App) -> Outcome {
        let synced = match round {
            Ok(synced) => synced,
            Err(error) => {
                self.warn_if_new(vec![error.to_string()]);
                return Ok(());
            }
        };
        self.warn_if_new(synced.refused.clone());

        if self.has_synced && synced.received + synced.sent == 0 {
            return Ok(());
        }
        self.has_synced = true;

        if app.globals.json {
            app.line(json!(synced).to_string())?;
        } else {
            app.line(summary(&synced))?;
        }
        app.flush()
    }

    fn warn_if_new(&mut self, faults: Vec<String>) {
        for fault in &faults {
            if !self.last_faults.contains(fault) {
                say("warning", fault);
            }
        }
        self.last_faults = faults;
    }
}
