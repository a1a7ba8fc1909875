//! What this store knows of each remote: that someone synced with it by hand, and how far that got.

use std::fs::OpenOptions;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::disk;
use crate::error::{IoContext, Result};
use crate::event::Hash;
use crate::store::exchange::Sent;
use crate::store::{PEER_EXTENSION, Store};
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

/// A remote that someone has synced with by hand.
#[derive(Clone, Serialize, Deserialize)]
pub struct Peer {
    pub address: Address,
    pub may_push: bool,
    pub has_pushed: bool,
    /// Binds the record to its file, so that one which a clone brought along counts for nothing.
    identity: String,
}

fn path_of(store: &Store, address: &Address) -> PathBuf {
    store.log_dir().join(format!(
        "{:.16}{PEER_EXTENSION}",
        Hash::of(json::to_line(address))
    ))
}

fn read(path: &std::path::Path) -> Option<Peer> {
    let peer: Peer = serde_json::from_str(&disk::read_checked(path)?).ok()?;
    (peer.identity == disk::file_identity(&path.metadata().ok()?)).then_some(peer)
}

pub fn find(store: &Store, address: &Address) -> Option<Peer> {
    read(&path_of(store, address))
}

pub fn all(store: &Store) -> Vec<Peer> {
    let names = disk::files_below(&store.log_dir()).unwrap_or_default();
    names
        .iter()
        .filter(|name| name.ends_with(PEER_EXTENSION))
        .filter_map(|name| read(&store.log_dir().join(name)))
        .collect()
}

pub fn remember(store: &Store, address: &Address, may_push: bool, has_pushed: bool) -> Result<()> {
    let (path, known) = (
        path_of(store, address),
        find(store, address).map(|peer| (peer.may_push, peer.has_pushed)),
    );
    let (may_push, has_pushed) = known.map_or((may_push, has_pushed), |known| {
        (known.0 || may_push, known.1 || has_pushed)
    });
    if known != Some((may_push, has_pushed)) {
        let file = OpenOptions::new()
            .write(true)
            .create(true)
            .truncate(false)
            .open(&path)
            .doing("write", &path)?;
        let identity = disk::file_identity(&file.metadata().doing("read", &path)?);
        disk::write_checked(
            &file,
            &json::to_line(&Peer {
                address: address.clone(),
                may_push,
                has_pushed,
                identity,
            }),
        )
        .doing("write", &path)?;
        store.renew_spare();
    }
    Ok(())
}

/// How far a sync has got. Losing it costs one comparison of everything, and nothing else.
#[derive(Default, Serialize, Deserialize)]
pub struct Progress {
    pub position: String,
    pub sent: Sent,
    /// The remote may hold some of what lies beyond `sent`.
    pub is_uncompared: bool,
}

impl Progress {
    fn path(store: &Store, key: &str) -> PathBuf {
        store
            .cache_dir()
            .join("sync")
            .join(format!("{:.16}", Hash::of(key)))
    }

    pub fn load(store: &Store, key: &str) -> Self {
        disk::read_checked(&Self::path(store, key))
            .and_then(|record| serde_json::from_str(&record).ok())
            .unwrap_or_default()
    }

    pub fn save(&self, store: &Store, key: &str) {
        let open = || {
            OpenOptions::new()
                .write(true)
                .create(true)
                .truncate(false)
                .open(Self::path(store, key))
        };
        let file = open()
            .or_else(|_| std::fs::create_dir(store.cache_dir().join("sync")).and_then(|()| open()));
        let _ = file.and_then(|file| disk::write_checked(&file, &json::to_line(self)));
    }
}
