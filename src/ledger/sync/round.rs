//! One round with one remote.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use super::remotes::Located;
use super::request::SyncDirection;
use crate::error::{Error, Result};
use crate::event::Event;
use crate::ledger::Ledger;
use crate::store::{Store, Turn};
use crate::sync::peers::{self, Consent};
use crate::sync::{Exchange, Remote, Synced};
use crate::text::{counted, listed};

/// Who wants a round, which decides what it may ask and do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Asker {
    /// Someone who is asked before a first push.
    Person,
    /// Someone who has agreed to a first push in advance.
    ConfirmingPerson,
    /// Nobody. The round only moves events, and records none of its own.
    Nobody,
}

pub struct Round<'a> {
    pub ledger: &'a Ledger,
    /// The ledger's store, or one that waits less long for the lock.
    pub store: &'a Store,
    pub located: &'a Located,
    pub direction: SyncDirection,
    pub asker: Asker,
}

/// What a first push would publish.
#[derive(Default)]
struct Publication {
    events: usize,
    features: BTreeSet<String>,
}

impl Round<'_> {
    pub fn run(&self, remote: &mut dyn Remote) -> Result<Synced> {
        let store = self.store;
        let key = &self.located.key;

        // Only taking the lock creates the store, and finds out if it must turn to an annex.
        if !store.exists() || store.is_in_a_linked_worktree() {
            store.write()?;
        }
        let _turn = Turn::take(store.layout(), key, store.lock_wait())?;

        let mut exchange = match self.direction {
            SyncDirection::Pull => Exchange::for_pull(store, remote, key)?,
            SyncDirection::Both | SyncDirection::Push => Exchange::for_push(store, remote, key)?,
        };
        match self.direction {
            SyncDirection::Both | SyncDirection::Pull => exchange.pull()?,
            SyncDirection::Push => exchange.compare_if_first()?,
        }

        // A copy of an event that was redacted elsewhere must be withdrawn before we push. That
        // records events, which a round that nobody asked for may not do.
        if self.asker != Asker::Nobody
            && (exchange.has_redactions || !self.ledger.hidden_events()?.is_empty())
        {
            self.ledger.redact_copies()?;
        }

        if self.direction != SyncDirection::Pull {
            self.confirm_if_first_push(&mut exchange)?;
            exchange.push()?;
        }
        Ok(Synced {
            remote: self.located.label.clone(),
            ..exchange.synced
        })
    }

    /// Says what a first push will publish, and has that confirmed.
    fn confirm_if_first_push(&self, exchange: &mut Exchange) -> Result<()> {
        let address = &self.located.address;
        if peers::consent(self.store, address) == Some(Consent::Published) {
            return Ok(());
        }

        let (publication, _) = exchange.gather_lacking(Publication::add)?;
        if publication.events == 0 {
            return Ok(());
        }

        let observer = self.ledger.observer();
        observer.note(&format!(
            "this first push will publish {} to {}, with their notes, paths and names, for all who \
             can read it. Features: {}",
            counted(publication.events, "event"),
            self.located.label,
            listed(publication.features)
        ));
        if self.asker == Asker::Person && !observer.confirm("Publish them?") {
            let hint = "run it again and answer yes, or give --pull";
            return Err(Error::refused("nothing was published", hint));
        }
        peers::remember(self.store, address, Consent::Published)
    }
}

impl Publication {
    fn add(&mut self, event: Event) -> ControlFlow<()> {
        self.events += 1;
        self.features.extend(event.header().feature.clone());
        ControlFlow::Continue(())
    }
}
