//! Syncing when someone asks for it.

use std::ops::ControlFlow;
use std::time::Duration;

use super::remotes::Located;
use super::request::{SyncDirection, SyncRequest};
use super::round::{Asker, Round};
use crate::disk;
use crate::error::{Error, ErrorKind, IoContext, Result};
use crate::ledger::{Inputs, Ledger};
use crate::operation::Context;
use crate::query::overview::Unsynced;
use crate::store::{LogPosition, Scanned, Snapshot};
use crate::sync::peers::{self, Address, Consent, Progress};
use crate::sync::{Remote, Synced};
use crate::text::{shell_command, shell_flag};

/// `status` counts unsent events up to this many.
const MOST_COUNTED: usize = 1000;

impl Ledger {
    /// Sends and receives, and erases what others have redacted. Refused chunks are part of the
    /// result.
    pub fn sync(&self, request: &SyncRequest) -> Result<Synced> {
        self.refuse_the_past()?;
        let located = self.locate_remote(request)?;
        let mut remote = self.connect(&located, None)?;

        self.sync_by_hand(&located, &mut *remote, request)
    }

    /// Syncs again and again, until `visit` breaks. After the first round, failures go to `visit`
    /// too.
    pub fn follow_sync(
        &self,
        request: &SyncRequest,
        mut visit: impl FnMut(Result<Synced>) -> ControlFlow<()>,
    ) -> Result<()> {
        self.refuse_the_past()?;
        let located = self.locate_remote(request)?;
        let mut remote = self.connect(&located, None)?;

        let mut outcome = Ok(self.sync_by_hand(&located, &mut *remote, request)?);
        while visit(outcome).is_continue() {
            std::thread::sleep(pause_between_rounds(&located.address));
            outcome = self.sync_by_hand(&located, &mut *remote, request);
        }
        Ok(())
    }

    fn sync_by_hand(
        &self,
        located: &Located,
        remote: &mut dyn Remote,
        request: &SyncRequest,
    ) -> Result<Synced> {
        let sends = request.direction != SyncDirection::Pull;
        // The round creates the store. One that is new has rendered no view that could be edited.
        let had_a_store = self.store.exists();
        self.refuse_a_missing_folder(located, request.direction)?;

        // That the folder exists is what keeps it in step from now on, even with no event to send yet.
        if located.address == Address::Shared && sends {
            let folder = self.shared_path();
            disk::create_dir_durably(&folder).doing("create", &folder)?;
        }

        // Consent is noted before the round. Otherwise a query within it would join the folder, and
        // wait for the turn that the round itself holds.
        if located.address == Address::Shared {
            self.consent_to_shared_folder();
        }

        let asker = if request.confirmed {
            Asker::ConfirmingPerson
        } else {
            Asker::Person
        };
        let round = Round {
            ledger: self,
            store: &self.store,
            located,
            direction: request.direction,
            asker,
        };
        let mut synced = round.run(remote)?;

        let consent = if sends { Consent::Push } else { Consent::Pull };
        peers::remember(&self.store, &located.address, consent)?;

        let events_before = self.query(|snapshot| Ok(snapshot.event_count()))?;
        synced.erased = self.erase_redacted()?;
        if !sends || !had_a_store {
            return Ok(synced);
        }

        // Edits to views are recorded only now that others' redactions have arrived. An edited copy
        // of a redacted event is then recognised, and is not published.
        let count_events = |cx: &Context| Ok(cx.snapshot.event_count());
        let events_after = self.inspect_after_edits(&Inputs::everyday(), count_events)?;
        if events_after > events_before {
            let second = round.run(remote)?;
            synced.sent += second.sent;
            synced.received += second.received;
            synced.erased += self.erase_redacted()?;
        }
        Ok(synced)
    }

    /// A drive that is not mounted would otherwise pass for an empty remote.
    fn refuse_a_missing_folder(&self, located: &Located, direction: SyncDirection) -> Result<()> {
        let Address::Folder(dir) = &located.address else {
            return Ok(());
        };
        let is_expected = direction == SyncDirection::Pull
            || peers::consent(&self.store, &located.address) == Some(Consent::Published);

        if is_expected && !dir.is_dir() {
            return Err(Error::not_found(
                format!("there is no folder {}", dir.display()),
                "check the path and that its drive is mounted, or create it to start anew",
            ));
        }
        Ok(())
    }

    /// Pulls from the start of the named remote, or else of every known one, whatever was pulled
    /// before. Says how many events were new.
    pub(in crate::ledger) fn refill(&self, named: Option<&SyncRequest>) -> Result<usize> {
        let remotes = match named {
            Some(request) => vec![self.locate_remote(request)?],
            None => peers::all(&self.store)
                .into_iter()
                .map(|peer| self.located(peer.address))
                .collect(),
        };

        let mut received = 0;
        for located in remotes {
            if let Err(error) = self.refuse_a_missing_folder(&located, SyncDirection::Pull) {
                self.observer()
                    .warning(&format!("nothing was refilled: {error}"));
                continue;
            }

            match self.pull_everything(&located) {
                Ok(synced) => received += synced.received,
                Err(error) if error.kind() == ErrorKind::Usage => return Err(error),
                Err(error) => {
                    let warning = format!("nothing was refilled from {}: {error}", located.label);
                    self.observer().warning(&warning);
                }
            }
        }
        Ok(received)
    }

    fn pull_everything(&self, located: &Located) -> Result<Synced> {
        Progress::default().save(&self.store, &located.key);

        let round = Round {
            ledger: self,
            store: &self.store,
            located,
            direction: SyncDirection::Pull,
            asker: Asker::Person,
        };
        let mut remote = self.connect(located, None)?;
        round.run(&mut *remote)
    }

    /// For each remote that this store pushes to, what it has yet to get.
    pub(in crate::ledger) fn unsynced(&self, snapshot: &Snapshot) -> Result<Vec<Unsynced>> {
        let mut all = Vec::new();

        for peer in peers::all(&self.store) {
            if peer.consent() == Consent::Pull {
                continue;
            }
            let located = self.located(peer.address);
            let sent = Progress::load(&self.store, &located.key).sent;

            let command = match located.address {
                Address::Folder(_) | Address::Shared => {
                    format!("handoff sync {}", shell_flag("--dir", &located.label))
                }
                Address::Git { .. } | Address::Nats(_) => {
                    shell_command("sync", &[&located.label], "")
                }
            };

            let counted = count_after(snapshot, &sent)?;
            all.push(Unsynced {
                events: counted.unwrap_or(snapshot.event_count().min(MOST_COUNTED)),
                is_exact: counted.is_some(),
                command,
                remote: located.label,
            });
        }
        Ok(all)
    }
}

/// How many events follow the position. After a rewrite that is not known.
fn count_after(snapshot: &Snapshot, position: &LogPosition) -> Result<Option<usize>> {
    let mut count = 0;
    let scanned = snapshot.read_after(position, |_| {
        count += 1;
        if count < MOST_COUNTED {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    })?;

    match scanned {
        Scanned::Reached(_) => Ok(Some(count)),
        Scanned::Rewritten => Ok(None),
    }
}

/// A round costs NATS a message, a folder a listing, and git a fetch.
fn pause_between_rounds(address: &Address) -> Duration {
    match address {
        Address::Nats(_) => Duration::from_millis(50),
        Address::Folder(_) | Address::Shared => Duration::from_millis(500),
        Address::Git { .. } => Duration::from_secs(10),
    }
}
