//! The store as a place: its own folder, its spare, and the annexes of sandboxed worktrees.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::annex::{Annexes, Waiting};
use super::discard::discard_cache_of;
use super::head::Head;
use super::layout::{Area, Layout};
use super::listing::Listing;
use super::lock::Lock;
use super::spare::Spare;
use crate::disk;
use crate::error::{IoContext, Result};
use crate::observer::Observer;

/// Where a project keeps its ledger.
pub struct Location {
    /// The store's own folder, which all worktrees share.
    pub home: PathBuf,
    /// A folder that outlives `git clean`.
    pub spare: Option<PathBuf>,
    pub annexes: Option<Annexes>,
}

/// A ledger's folders. Nothing is created until something is written.
#[derive(Clone)]
pub struct Store {
    home: Layout,
    spare: Option<Spare>,
    annexes: Option<Arc<Annexes>>,
    own_annex: Option<Layout>,
    /// The longest that anything waits for the lock.
    lock_wait: Duration,
    observer: Arc<dyn Observer>,
}

impl Store {
    pub fn new(location: Location, lock_wait: Duration, observer: Arc<dyn Observer>) -> Self {
        let home = Layout::new(location.home);
        Self {
            spare: location.spare.map(|dir| Spare::new(home.clone(), dir)),
            own_annex: location.annexes.as_ref().and_then(Annexes::own),
            annexes: location.annexes.map(Arc::new),
            home,
            lock_wait,
            observer,
        }
    }

    /// The same store, for work that must not wait for the lock longer than this.
    pub fn waiting_at_most(&self, wait: Duration) -> Self {
        Self {
            lock_wait: self.lock_wait.min(wait),
            ..self.clone()
        }
    }

    pub fn lock_wait(&self) -> Duration {
        self.lock_wait
    }

    pub fn observer(&self) -> &Arc<dyn Observer> {
        &self.observer
    }

    /// The store's own folder, which all worktrees share.
    pub fn home(&self) -> &Path {
        self.home.dir()
    }

    /// The folder that is written to: the store's own, or else this worktree's annex.
    pub fn layout(&self) -> &Layout {
        match &self.own_annex {
            Some(annex) if self.is_annexed() => annex,
            _ => &self.home,
        }
    }

    pub fn is_in_a_linked_worktree(&self) -> bool {
        self.own_annex.is_some()
    }

    /// Whether a write has found the store's own folder out of reach, and turned to the annex.
    pub fn is_annexed(&self) -> bool {
        self.annexes.as_deref().is_some_and(Annexes::is_in_use)
    }

    pub(super) fn spare(&self) -> Option<&Spare> {
        if self.is_annexed() {
            return None;
        }
        self.spare.as_ref()
    }

    pub fn spare_dir(&self) -> Option<&Path> {
        self.spare().map(|spare| spare.layout().dir())
    }

    pub fn exists(&self) -> bool {
        self.layout().log_dir().is_dir()
            || self.spare_dir().is_some_and(Path::is_dir)
            || !self.waiting_annexes().is_empty()
    }

    /// Whether this store has ever written an event of its own.
    pub fn has_written(&self) -> bool {
        let Ok(listing) = self.list() else {
            return false;
        };
        listing.files.iter().any(|file| file.chain().is_some())
    }

    /// Where the annexes of all linked worktrees would be.
    pub(super) fn all_annexes(&self) -> Vec<Layout> {
        self.annexes
            .as_deref()
            .map(Annexes::all)
            .unwrap_or_default()
    }

    /// The annexes that hold events. From inside one, the others are not ours to merge.
    pub(super) fn waiting_annexes(&self) -> Vec<Waiting> {
        let mut waiting = match &self.annexes {
            Some(annexes) if !annexes.is_in_use() => annexes.waiting(),
            _ => Vec::new(),
        };
        waiting.retain(|annex| annex.layout != self.home);
        waiting
    }

    /// Takes the lock. If the shared one cannot even be opened, it turns to this worktree's annex.
    pub(super) fn lock(&self) -> Result<Lock> {
        let error = match Lock::acquire(self.layout(), self.lock_wait) {
            Ok(lock) => return Ok(lock),
            Err(error) => error,
        };
        let (Some(annexes), Some(annex)) = (&self.annexes, &self.own_annex) else {
            return Err(error);
        };
        if annexes.is_in_use() || Lock::can_open(&self.home) {
            return Err(error);
        }

        let lock = Lock::acquire(annex, self.lock_wait).map_err(|_| error)?;
        annexes.start_using();
        Ok(lock)
    }

    /// The log's files. One that has been deleted is read from the spare.
    pub(super) fn list(&self) -> Result<Listing> {
        let mut listing = Listing::begin(&self.home);
        let dir = self.layout().log_dir();
        let names = disk::files_below(&dir).doing("list", &dir)?;

        // Heads come first: read later, they could name an event beyond the lengths taken below.
        listing.heads = Head::read_all(self.layout(), &names);
        for name in &names {
            listing.add(name.clone(), dir.join(name))?;
        }

        if let Some(spare) = self.spare() {
            let spare_names = spare.log_names();
            listing.spare = spare.state(&listing.files, &names, &spare_names);
            for name in spare_names {
                if names.binary_search(&name).is_err() {
                    let path = spare.log_path(&name);
                    listing.add(name, path)?;
                    listing.is_scattered = true;
                }
            }
        }

        if self.is_annexed() {
            let shared = self.home.log_dir();
            for name in disk::files_below(&shared).doing("list", &shared)? {
                listing.add_borrowed("home", shared.join(name))?;
            }
        }
        Ok(listing)
    }

    /// The log's files, and those that wait in annexes.
    pub(super) fn list_with_annexes(&self) -> Result<Listing> {
        // The annexes come first. Should one be merged just now, its events are then in the log.
        let waiting = self.waiting_annexes();
        let mut listing = self.list()?;

        for path in waiting.into_iter().flat_map(|annex| annex.chain_files) {
            listing.add_borrowed("annex", path)?;
            listing.is_scattered = true;
        }
        Ok(listing)
    }

    /// Keeps bytes that are about to be replaced, and says where.
    pub(super) fn set_aside(&self, _lock: &Lock, origin: &str, bytes: &[u8]) -> Result<PathBuf> {
        let dir = self.layout().area(Area::Displaced);
        disk::create_ignored_dir(&dir).doing("create", &dir)?;

        let path = self.layout().displaced(origin, bytes);
        disk::replace_durably(&path, bytes).doing("write", &path)?;
        if let Some(spare) = self.spare() {
            spare.follow(&path);
        }
        Ok(path)
    }

    /// Removes all that was worked out from the log's lines. This is safe without the lock, as only
    /// a holder of the lock builds on the cache.
    pub fn discard_cache(&self) -> Result<()> {
        discard_cache_of(self.layout())
    }
}
