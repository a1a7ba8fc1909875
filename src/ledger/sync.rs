//! Syncing with other machines: when asked, and unasked with remotes that were synced with by hand.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::Ledger;
use super::remotes::Located;
use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use crate::sync::peers::{self, Address, Progress};
use crate::sync::{Exchange, Remote, Synced};
use crate::text::{counted, listed};

/// How long a sync that nobody asked for may wait on its remote.
const UNASKED_WAIT: Duration = Duration::from_secs(3);
/// `status` counts unsent events up to this many.
const COUNTED: usize = 1000;

/// Which way events move.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum SyncDirection {
    /// Receive, then send.
    #[default]
    Both,
    /// Only receive.
    Pull,
    /// Only send.
    Push,
}

/// Which remote to sync with, and how.
#[derive(Clone, Default)]
#[must_use]
pub struct SyncRequest {
    remote: Option<String>,
    dir: Option<PathBuf>,
    direction: SyncDirection,
    confirmed: bool,
    is_unasked: bool,
}

impl SyncRequest {
    /// Both ways, with the configured remote, else git's `origin`.
    pub fn new() -> Self {
        Self::default()
    }

    /// Names a git remote, or gives a `nats://` URL. For NATS, the usual `NATS_*` variables are read.
    pub fn remote(self, remote: impl Into<String>) -> Self {
        Self {
            remote: Some(remote.into()),
            ..self
        }
    }

    /// Names a folder.
    pub fn dir(self, dir: impl Into<PathBuf>) -> Self {
        Self {
            dir: Some(dir.into()),
            ..self
        }
    }

    /// Goes only one way.
    pub fn direction(self, direction: SyncDirection) -> Self {
        Self { direction, ..self }
    }

    /// Says that a first push need not be [confirmed](crate::Observer::confirm).
    pub fn confirmed(self, confirmed: bool) -> Self {
        Self { confirmed, ..self }
    }
}

/// Events that a remote has yet to get.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Unsynced {
    /// The remote.
    pub remote: String,
    /// How many, counted up to 1,000. After a redaction or a repair all count until the next sync.
    pub events: usize,
    /// The command that sends them.
    pub command: String,
}

impl Ledger {
    /// Sends and receives, and erases what others have redacted. Refused chunks are part of the result.
    pub fn sync(&self, request: &SyncRequest) -> Result<Synced> {
        self.refuse_the_past()?;
        let located = self.locate_remote(request.remote.as_deref(), request.dir.as_deref())?;
        self.sync_by_hand(&located, &mut *self.connect(&located, None)?, request)
    }

    /// Syncs again and again, until `visit` breaks. After the first round, failures go to `visit` too.
    pub fn follow_sync(
        &self,
        request: &SyncRequest,
        mut visit: impl FnMut(Result<Synced>) -> ControlFlow<()>,
    ) -> Result<()> {
        self.refuse_the_past()?;
        let located = self.locate_remote(request.remote.as_deref(), request.dir.as_deref())?;
        let mut remote = self.connect(&located, None)?;
        let pause = Duration::from_millis(match located.address {
            Address::Nats(_) => 50,
            Address::Git { .. } => 10_000,
            _ => 500,
        });
        let mut round = Ok(self.sync_by_hand(&located, &mut *remote, request)?);
        while visit(round).is_continue() {
            std::thread::sleep(pause);
            round = self.sync_by_hand(&located, &mut *remote, request);
        }
        Ok(())
    }

    fn sync_by_hand(
        &self,
        located: &Located,
        remote: &mut dyn Remote,
        request: &SyncRequest,
    ) -> Result<Synced> {
        if request.direction != SyncDirection::Pull && self.store.exists() {
            self.look(|work| work.absorb_views())?;
        }
        self.refuse_a_missing_folder(located, request.direction)?;
        let mut synced = self.round(located, remote, request, limits::LOCK_WAIT)?;
        peers::remember(
            &self.store,
            &located.address,
            request.direction != SyncDirection::Pull,
            false,
        )?;
        synced.erased = self.erase_redacted()?;
        Ok(synced)
    }

    /// A drive that is not mounted would otherwise pass for an empty remote.
    fn refuse_a_missing_folder(&self, located: &Located, direction: SyncDirection) -> Result<()> {
        let is_expected = direction == SyncDirection::Pull
            || peers::find(&self.store, &located.address).is_some_and(|peer| peer.has_pushed);
        match &located.address {
            Address::Folder(dir) if is_expected && !dir.is_dir() => Err(Error::not_found(
                format!("there is no folder {}", dir.display()),
                "check the path and that its drive is mounted, or create it to start anew",
            )),
            _ => Ok(()),
        }
    }

    fn round(
        &self,
        located: &Located,
        remote: &mut dyn Remote,
        request: &SyncRequest,
        wait: Duration,
    ) -> Result<Synced> {
        if !self.store.exists() || self.store.is_in_a_linked_worktree() {
            self.store.write_within(wait)?.finish();
        }
        let _turn = self.store.take_turn(&located.key, wait)?;
        let mut exchange = Exchange::begin(
            &self.store,
            remote,
            &located.key,
            request.direction != SyncDirection::Pull,
        )?;
        if request.direction != SyncDirection::Push || exchange.is_first() {
            exchange.pull(request.direction != SyncDirection::Push)?;
        }
        if !request.is_unasked && (exchange.has_redactions || !self.hidden_events()?.is_empty()) {
            self.redact_copies()?;
        }
        if request.direction != SyncDirection::Pull {
            let is_first =
                !peers::find(&self.store, &located.address).is_some_and(|peer| peer.has_pushed);
            if is_first && self.announce(&exchange, located, request.confirmed)? {
                peers::remember(&self.store, &located.address, true, true)?;
            }
            exchange.push()?;
        }
        Ok(Synced {
            remote: located.label.clone(),
            ..exchange.synced
        })
    }

    /// Says what a first push will publish, and has that confirmed. False if there is nothing.
    fn announce(&self, exchange: &Exchange, located: &Located, confirmed: bool) -> Result<bool> {
        let (mut count, mut features) = (0, BTreeSet::new());
        exchange.each_lacking(|event| {
            count += 1;
            features.extend(event.header().feature.clone());
            ControlFlow::Continue(())
        })?;
        if count == 0 {
            return Ok(false);
        }
        let (events, label) = (counted(count, "event"), &located.label);
        self.observer().note(&format!("this first push will publish {events} to {label}, with their notes, paths and names, for all who can read it. Features: {}", listed(features)));
        match confirmed || self.observer().confirm("Publish them?") {
            true => Ok(true),
            false => Err(Error::refused(
                "nothing was published",
                "run it again and answer yes, or give --pull",
            )),
        }
    }

    /// Keeps in step with the shared folder, and if `with_configured`, with the configured remote. It never fails.
    pub(super) fn sync_unasked(&self, direction: SyncDirection, with_configured: bool) {
        let shared = self.shared_dir().map(|_| self.located(Address::Shared));
        let configured = (with_configured && self.project.config.sync.auto)
            .then(|| self.locate_remote(None, None).ok())
            .flatten();
        for located in shared
            .into_iter()
            .chain(configured.filter(|remote| remote.address != Address::Shared))
            .filter(|_| self.at.is_none())
        {
            if !peers::find(&self.store, &located.address)
                .is_some_and(|peer| peer.may_push || direction == SyncDirection::Pull)
            {
                if located.address != Address::Shared {
                    self.observer().note(&format!(
                        "sync.auto waits until you have run `handoff sync` with {} once",
                        located.label
                    ));
                }
                continue;
            }
            let (request, deadline) = (
                SyncRequest {
                    direction,
                    confirmed: true,
                    is_unasked: true,
                    ..SyncRequest::new()
                },
                Instant::now() + UNASKED_WAIT.min(self.lock_wait),
            );
            match self
                .connect(&located, Some(deadline))
                .and_then(|mut remote| {
                    self.round(&located, &mut *remote, &request, Duration::from_secs(1))
                }) {
                Ok(synced) => {
                    synced.refused.iter().for_each(|why| {
                        self.observer()
                            .warning(&format!("refused from {}: {why}", located.label))
                    });
                    let hidden = if synced.received > 0 {
                        self.hidden_events().map_or(0, |hidden| hidden.len())
                    } else {
                        0
                    };
                    if hidden > 0 {
                        self.observer().warning(&format!("a redaction from {} hides the text of {}; the next `handoff sync` erases it and passes it on", located.label, counted(hidden, "event")));
                    }
                }
                Err(error) => self.observer().warning(&format!(
                    "not synced with {}: {}",
                    located.label,
                    error.cause()
                )),
            }
        }
    }

    /// A store that has written nothing yet takes to a shared folder that it finds in the work tree.
    pub(super) fn join_shared_folder(&self) {
        if self.at.is_none()
            && self.shared_dir().is_some()
            && peers::find(&self.store, &Address::Shared).is_none()
            && !self.store.has_written()
        {
            let joined = self
                .store
                .write_within(self.lock_wait)
                .and_then(|_lock| peers::remember(&self.store, &Address::Shared, true, false));
            match joined {
                Ok(()) => self.sync_unasked(SyncDirection::Pull, false),
                Err(error) => self.observer().warning(&format!(
                    "the events in .handoff/shared are not taken in: {error}"
                )),
            }
        }
    }

    /// Takes all that the known remotes hold, whatever was taken before. Says how many events were new.
    pub(super) fn refill(&self, named: Option<&SyncRequest>) -> Result<usize> {
        let named = named
            .map(|request| self.locate_remote(request.remote.as_deref(), request.dir.as_deref()))
            .transpose()?;
        let known = peers::all(&self.store)
            .into_iter()
            .map(|peer| self.located(peer.address));
        let mut received = 0;
        for located in named.map_or_else(|| known.collect(), |named| vec![named]) {
            if let Err(error) = self.refuse_a_missing_folder(&located, SyncDirection::Pull) {
                self.observer()
                    .warning(&format!("nothing was refilled: {error}"));
                continue;
            }
            Progress::default().save(&self.store, &located.key);
            let request = SyncRequest::new().direction(SyncDirection::Pull);
            match self.connect(&located, None).and_then(|mut remote| {
                self.round(&located, &mut *remote, &request, limits::LOCK_WAIT)
            }) {
                Ok(synced) => received += synced.received,
                Err(error) if error.kind() == ErrorKind::Usage => return Err(error),
                Err(error) => self.observer().warning(&format!(
                    "nothing was refilled from {}: {error}",
                    located.label
                )),
            }
        }
        Ok(received)
    }

    pub(super) fn unsynced(&self, snapshot: &crate::store::Snapshot) -> Result<Vec<Unsynced>> {
        let count = |located: Located| {
            let (sent, mut events) = (
                Some(Progress::load(&self.store, &located.key).sent)
                    .filter(|sent| snapshot.continues(sent)),
                0,
            );
            snapshot.each_unsent(&sent.unwrap_or_default(), |_| {
                events += 1;
                if events < COUNTED {
                    ControlFlow::Continue(())
                } else {
                    ControlFlow::Break(())
                }
            })?;
            let flag = if matches!(located.address, Address::Folder(_) | Address::Shared) {
                "--dir "
            } else {
                ""
            };
            Ok(Unsynced {
                command: format!(
                    "handoff sync {flag}{}",
                    crate::text::shell_word(&located.label)
                ),
                remote: located.label,
                events,
            })
        };
        peers::all(&self.store)
            .into_iter()
            .filter(|peer| peer.may_push)
            .map(|peer| count(self.located(peer.address)))
            .collect()
    }
}
