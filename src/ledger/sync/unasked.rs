//! Keeping in step with the shared folder, and with `sync.auto`, with the configured remote. This
//! happens beside another command, so it is brief, and never fails.

use std::time::{Duration, Instant};

use super::remotes::Located;
use super::request::{SyncDirection, SyncRequest};
use super::round::{Asker, Round};
use crate::error::Result;
use crate::ledger::Ledger;
use crate::sync::Synced;
use crate::sync::peers::{self, Address, Consent};
use crate::text::counted;

const REMOTE_WAIT: Duration = Duration::from_secs(3);
const LOCK_WAIT: Duration = Duration::from_secs(1);

impl Ledger {
    pub(in crate::ledger) fn pull_unasked(&self) {
        self.sync_shared_folder(SyncDirection::Pull);
        self.sync_configured_remote(SyncDirection::Pull);
    }

    pub(in crate::ledger) fn push_unasked(&self) {
        self.sync_shared_folder(SyncDirection::Push);
        self.sync_configured_remote(SyncDirection::Push);
    }

    pub(in crate::ledger) fn push_to_shared_folder(&self) {
        self.sync_shared_folder(SyncDirection::Push);
    }

    /// Starts syncing with a shared folder that is in the work tree, if this store has written
    /// nothing yet, as in a fresh clone.
    pub(in crate::ledger) fn join_shared_folder(&self) {
        if self.consent_to_shared_folder() {
            self.sync_shared_folder(SyncDirection::Pull);
        }
    }

    /// Notes consent to the shared folder, if this store is to join it. True means that it did so
    /// just now, and has yet to read the folder.
    pub(super) fn consent_to_shared_folder(&self) -> bool {
        let is_due = self.caller.at.is_none()
            && self.shared_dir().is_some()
            && peers::consent(&self.store, &Address::Shared).is_none()
            && !self.store.has_written();
        if !is_due {
            return false;
        }

        let remembered = peers::remember(&self.store, &Address::Shared, Consent::Push);
        if let Err(error) = &remembered {
            self.observer().warning(&format!(
                "the events in .handoff/shared are not taken in: {error}"
            ));
        }
        remembered.is_ok()
    }

    fn sync_shared_folder(&self, direction: SyncDirection) {
        if self.caller.at.is_none()
            && self.shared_dir().is_some()
            && self.has_consent(&Address::Shared, direction)
        {
            self.sync_unasked(&self.located(Address::Shared), direction);
        }
    }

    fn sync_configured_remote(&self, direction: SyncDirection) {
        if self.caller.at.is_some() || !self.project.config.sync.auto {
            return;
        }
        let Ok(located) = self.locate_remote(&SyncRequest::new()) else {
            return;
        };
        if located.address == Address::Shared {
            return;
        }

        // The config comes with the repository, so it alone must not make us talk to anyone.
        if self.has_consent(&located.address, direction) {
            self.sync_unasked(&located, direction);
        } else {
            self.observer().note(&format!(
                "sync.auto waits until you have run `handoff sync` with {} once",
                located.label
            ));
        }
    }

    fn has_consent(&self, address: &Address, direction: SyncDirection) -> bool {
        let needed = match direction {
            SyncDirection::Pull => Consent::Pull,
            SyncDirection::Both | SyncDirection::Push => Consent::Push,
        };
        peers::consent(&self.store, address) >= Some(needed)
    }

    fn sync_unasked(&self, located: &Located, direction: SyncDirection) {
        let observer = self.observer();
        let label = &located.label;
        let synced = match self.round_with_deadline(located, direction) {
            Ok(synced) => synced,
            Err(error) => {
                observer.warning(&format!("not synced with {label}: {}", error.cause()));
                return;
            }
        };

        for why in &synced.refused {
            observer.warning(&format!("refused from {label}: {why}"));
        }
        if synced.received > 0
            && let Ok(hidden) = self.hidden_events()
            && !hidden.is_empty()
        {
            observer.warning(&format!(
                "a redaction from {label} hides the text of {}; the next `handoff sync` erases it \
                 and passes it on",
                counted(hidden.len(), "event")
            ));
        }
    }

    fn round_with_deadline(&self, located: &Located, direction: SyncDirection) -> Result<Synced> {
        let deadline = Instant::now() + REMOTE_WAIT.min(self.store.lock_wait());
        let mut remote = self.connect(located, Some(deadline))?;

        let round = Round {
            ledger: self,
            store: &self.store.waiting_at_most(LOCK_WAIT),
            located,
            direction,
            asker: Asker::Nobody,
        };
        round.run(&mut *remote)
    }
}
