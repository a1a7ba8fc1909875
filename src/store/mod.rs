//! The ledger on disk: chains, the lock, recovery, verification and the disposable cache.

mod annex;
mod cache;
pub mod erase;
pub mod exchange;
mod head;
pub mod lines;
mod lock;
mod log_files;
pub mod lookup;
mod page_checksums;
mod rewrite;
pub mod search;
mod session;
mod snapshot;
mod spare;
pub mod verify;

pub use annex::Annexes;
pub use cache::Selection;
pub use session::Session;
pub use snapshot::{Cut, Snapshot};

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::disk;
use crate::error::{Error, IoContext, Result};
use crate::event::{Hash, Timestamp};
use crate::observer::Observer;

/// Marks the files in the log's folder that say which remotes were synced with by hand.
pub const PEER_EXTENSION: &str = ".peer";

/// Where a ledger is kept. Nothing is created until something is written.
#[derive(Clone)]
pub struct Store {
    home: PathBuf,
    /// A folder of hard links that outlives `git clean`.
    spare: Option<PathBuf>,
    annexes: Arc<Annexes>,
    pub observer: Arc<dyn Observer>,
}

impl Store {
    pub fn new(
        home: PathBuf,
        spare: Option<PathBuf>,
        annexes: Annexes,
        observer: Arc<dyn Observer>,
    ) -> Self {
        Self {
            home,
            spare,
            annexes: Arc::new(annexes),
            observer,
        }
    }

    /// The store deletes its folders at times, so it must not move in with someone's files.
    pub fn refuse_foreign_folders(home: &Path) -> Result<()> {
        let is_foreign = |dir: &PathBuf| {
            let names: Vec<_> = fs::read_dir(dir)
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.file_name())
                .collect();
            let is_ours = |name: &str| {
                [".gitignore", ".jsonl", ".sqlite"]
                    .iter()
                    .any(|end| name.ends_with(end))
            };
            !names.is_empty() && !names.iter().any(|name| is_ours(&name.to_string_lossy()))
        };
        ["log", "cache"]
            .map(|name| home.join(name))
            .into_iter()
            .find(is_foreign)
            .map_or(Ok(()), |dir| {
                Err(Error::refused(
                    format!("{} holds files that are not a ledger's", dir.display()),
                    "name an empty folder as the store",
                ))
            })
    }

    /// The store's own folder, which all worktrees share.
    pub fn home(&self) -> &Path {
        &self.home
    }

    /// The folder that is written to.
    pub fn dir(&self) -> &Path {
        self.annexes.in_use().unwrap_or(&self.home)
    }

    pub fn spare_dir(&self) -> Option<&Path> {
        self.spare.as_deref().filter(|_| !self.is_annexed())
    }

    pub fn log_dir(&self) -> PathBuf {
        self.dir().join("log")
    }

    pub fn cache_dir(&self) -> PathBuf {
        self.dir().join("cache")
    }

    pub fn displaced_dir(&self) -> PathBuf {
        self.dir().join("displaced")
    }

    pub fn exists(&self) -> bool {
        self.log_dir().is_dir()
            || self.spare_dir().is_some_and(Path::is_dir)
            || !self.annexes.waiting().is_empty()
    }

    /// Keeps bytes that are about to be replaced, and says where. The same bytes are kept once.
    pub fn set_aside(&self, name: &str, bytes: &[u8]) -> Result<PathBuf> {
        let dir = self.displaced_dir();
        disk::create_ignored_dir(&dir).doing("create", &dir)?;
        let name: String = name
            .chars()
            .map(|c| {
                if c.is_alphanumeric() || ".-_".contains(c) {
                    c
                } else {
                    '_'
                }
            })
            .collect();
        let name = &name[name.ceil_char_boundary(name.len().saturating_sub(120))..];
        let day = &Timestamp::now().to_rfc3339_seconds()[..10];
        let path = dir.join(format!("{day}-{:.12}-{name}", Hash::of(bytes)));
        disk::replace_durably(&path, bytes).doing("write", &path)?;
        self.renew_spare();
        Ok(path)
    }

    /// Removes the cache. It is safe without the lock, as only a holder of the lock makes a new one.
    pub fn discard_cache(&self) -> std::io::Result<()> {
        disk::unless_missing(fs::remove_dir_all(self.cache_dir())).map(drop)
    }
}
