//! What this store knows of each remote: that someone synced with it by hand, and how far that got.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::disk::{FileFacts, FileIdentity};
use crate::error::{IoContext, Result};
use crate::event::Hash;
use crate::store::{LogPosition, RecordFile, Store};
use crate::text::json;

/// Where a remote is. It holds no credentials.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Address {
    /// The remote's name, and a hash of its URLs.
    Git {
        name: String,
        urls: Hash,
    },
    Folder(PathBuf),
    /// `.handoff/shared` in whichever worktree is at hand.
    Shared,
    Nats(String),
}

/// What someone has agreed to by syncing with a remote by hand. Each includes those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Consent {
    /// To take events from it.
    Pull,
    /// To send it events, though none has been sent yet.
    Push,
    /// They have seen what a first push publishes.
    Published,
}

/// A remote that someone has synced with by hand.
#[derive(Clone, Serialize, Deserialize)]
pub struct Peer {
    pub address: Address,
    may_push: bool,
    has_pushed: bool,
    /// Binds the record to its file, so that one which a clone brought along counts for nothing.
    identity: String,
}

impl Peer {
    pub fn consent(&self) -> Consent {
        if self.has_pushed {
            Consent::Published
        } else if self.may_push {
            Consent::Push
        } else {
            Consent::Pull
        }
    }
}

fn file_of(store: &Store, address: &Address) -> RecordFile<Peer> {
    store.layout().peer(&json::to_line(address))
}

fn load(file: &RecordFile<Peer>) -> Option<Peer> {
    let peer = file.load()?;
    let identity = FileIdentity::at(file.path())?;
    (peer.identity == identity.to_string()).then_some(peer)
}

/// `None` if nobody has synced with the remote by hand.
pub fn consent(store: &Store, address: &Address) -> Option<Consent> {
    load(&file_of(store, address)).map(|peer| peer.consent())
}

pub fn all(store: &Store) -> Vec<Peer> {
    store.layout().peers().iter().filter_map(load).collect()
}

/// Notes the consent, unless as much was given before.
pub fn remember(store: &Store, address: &Address, given: Consent) -> Result<()> {
    if consent(store, address) >= Some(given) {
        return Ok(());
    }

    // The spare is only changed under the lock. Taking it may also turn the store to an annex.
    let writer = store.write()?;

    // Another process may have noted more while we waited for the lock.
    let given = match consent(store, address) {
        Some(known) => known.max(given),
        None => given,
    };

    let file = file_of(store, address);
    let facts = file.open().and_then(|opened| FileFacts::of(&opened));

    let peer = Peer {
        address: address.clone(),
        may_push: given >= Consent::Push,
        has_pushed: given == Consent::Published,
        identity: facts.doing("write", file.path())?.identity.to_string(),
    };
    file.save(&peer).doing("write", file.path())?;
    writer.keep_in_spare(file.path());
    Ok(())
}

/// How far a sync has got. Losing it costs one comparison of everything, and nothing else.
#[derive(Default, Serialize, Deserialize)]
pub struct Progress {
    /// How much of the remote has been read, in the remote's own terms.
    pub position: String,
    /// How much of our log the remote is known to hold.
    pub sent: LogPosition,
    /// The remote may hold some of what lies beyond `sent`.
    pub is_uncompared: bool,
}

impl Progress {
    pub fn load(store: &Store, key: &str) -> Self {
        store.layout().sync_progress(key).load().unwrap_or_default()
    }

    pub fn save(&self, store: &Store, key: &str) {
        let _ = store.layout().sync_progress(key).save(self);
    }
}
