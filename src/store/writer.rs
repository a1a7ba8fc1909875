//! Writing to the log, under the lock.

use std::fs::File;
use std::io;
use std::mem;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::head::{Head, Tip};
use super::layout;
use super::load::load_locked;
use super::lock::Lock;
use super::log_file::{LogFile, Place};
use super::place::Store;
use super::snapshot::Snapshot;
use super::staging::{Staging, Unsealed};
use crate::disk::{self, FileIdentity};
use crate::error::{Error, ErrorKind, IoContext, Result};
use crate::event::{Event, Hash};

/// The store, locked. The lock is held for exactly as long as this exists.
pub struct Writer<'a> {
    pub(super) store: &'a Store,
    pub(super) snapshot: Snapshot,
    /// Last, so that the cache is closed before the next writer gets in.
    pub(super) lock: Lock,
}

/// An event that is synced to disk. Only [`Writer::commit`] makes one.
pub struct Durable {
    hash: Hash,
    feature: Option<String>,
}

impl Durable {
    pub fn hash(&self) -> Hash {
        self.hash
    }

    pub fn feature(&self) -> Option<&str> {
        self.feature.as_deref()
    }
}

impl Staging for Writer<'_> {
    fn query<T>(&mut self, mut query: impl FnMut(&Snapshot) -> Result<T>) -> Result<T> {
        let answer = query(&self.snapshot);
        if !self.snapshot.is_faulty() {
            return answer;
        }

        self.reload()?;
        let answer = query(&self.snapshot);
        if self.snapshot.is_faulty() {
            return Err(Error::damaged("the log changed while it was being read"));
        }
        answer
    }

    fn stage(&mut self, events: Vec<Unsealed>) -> Result<Vec<Hash>> {
        self.reload_if_closed()?;
        self.snapshot.stage(events)
    }
}

impl<'a> Writer<'a> {
    pub fn store(&self) -> &'a Store {
        self.store
    }

    /// Appends the staged events and syncs them to disk.
    pub fn commit(&mut self) -> Result<Vec<Durable>> {
        let Some(tip) = self.snapshot.staged.last().map(|(_, last)| Tip::of(last)) else {
            return Ok(Vec::new());
        };
        self.reload_if_closed()?;

        let position = self.position_of(&layout::chain_file_name(tip.chain));
        let file = &mut self.snapshot.log.files[position];
        let places = append(file, position, &self.lock, self.snapshot.staged.values())?;
        file.cursor.line = places.last().map_or(0, |last| last.offset)..file.length;
        file.cursor.tip = Some(tip);
        let path = file.path.clone();

        let committed = mem::take(&mut self.snapshot.staged);
        let mut durable = Vec::with_capacity(places.len());
        for ((hash, event), place) in committed.into_iter().zip(places) {
            if let Some(entry) = self.snapshot.tail.get_mut(&hash) {
                entry.place = Some(place);
            }
            let feature = event.header().feature.clone();
            durable.push(Durable { hash, feature });
        }

        self.acknowledge(tip);
        self.keep_in_spare(&path);
        self.warn_if_annexed();
        Ok(durable)
    }

    /// Notes the chain's new end, by which a cut tail is noticed later.
    fn acknowledge(&mut self, tip: Tip) {
        let layout = self.store.layout();
        match Head::acknowledge(layout, tip) {
            Ok(head) => {
                let heads = &mut self.snapshot.log.heads;
                heads.retain(|old| old.tip.chain != tip.chain);
                heads.insert(0, head);
                self.keep_in_spare(&layout.head(tip.chain));
            }
            Err(error) => self.store.observer().warning(&format!(
                "the event is recorded, but its chain's head could not be noted: {error}"
            )),
        }
    }

    fn warn_if_annexed(&self) {
        if self.store.is_annexed() {
            self.store.observer().warning(&format!(
                "{} cannot be written from here, so this is kept in the worktree until a command \
                 outside the sandbox merges it; run one, such as `handoff status`, before the \
                 worktree is removed or cleaned",
                self.store.home().display()
            ));
        }
    }

    /// Brings the spare of a file in the log's folder up to date.
    pub fn keep_in_spare(&self, path: &Path) {
        if let Some(spare) = self.store.spare() {
            spare.follow(path);
        }
    }

    /// Keeps bytes that are about to be replaced, and says where. `origin` is what they came from.
    pub fn set_aside(&self, origin: &str, bytes: &[u8]) -> Result<PathBuf> {
        self.store.set_aside(&self.lock, origin, bytes)
    }

    /// The position in the listing of a file of the log, which need not exist yet.
    pub(super) fn position_of(&mut self, name: &str) -> usize {
        let files = &mut self.snapshot.log.files;
        if let Some(position) = files.iter().position(|file| file.name() == name) {
            return position;
        }

        let path = self.store.layout().log_dir().join(name);
        files.push(LogFile::new(name.to_owned(), path, None));
        files.len() - 1
    }

    /// Drops the cache and folds the log again. The lock and the staged events are kept.
    pub fn reload(&mut self) -> Result<()> {
        // If this fails the snapshot stays closed, and nothing can be built on it.
        self.snapshot.close();

        let mut fresh = if self.store.discard_cache().is_ok() {
            load_locked(self.store, &self.lock)?
        } else {
            let mut uncached = Snapshot::empty(self.store.list()?);
            uncached.fold_all()?;
            uncached
        };

        fresh.fold_staged(mem::take(&mut self.snapshot.staged).into_values());
        self.snapshot = fresh;
        Ok(())
    }

    pub(super) fn reload_if_closed(&mut self) -> Result<()> {
        if self.snapshot.is_closed() {
            self.reload()?;
        }
        Ok(())
    }
}

impl Drop for Writer<'_> {
    fn drop(&mut self) {
        // A cache that is not saved costs time, never an answer. So this does not wait for a slow
        // reader, which would keep every other writer waiting too.
        if self.snapshot.is_worth_saving() && !std::thread::panicking() {
            self.snapshot.save_and_close(Duration::ZERO);
        }
    }
}

/// Appends the events' lines to the file at `position`, syncs them, and says where each is.
pub(super) fn append<'e>(
    file: &mut LogFile,
    position: usize,
    lock: &Lock,
    events: impl Iterator<Item = &'e Event>,
) -> Result<Vec<Place>> {
    let mut bytes = Vec::new();
    if lacks_line_end(file).doing("read", &file.path)? {
        bytes.push(b'\n');
    }

    let mut places = Vec::new();
    for event in events {
        places.push(Place {
            file: position as u32,
            offset: file.length + bytes.len() as u64,
            length: event.line().len() as u32,
        });
        bytes.extend(event.line().as_bytes());
        bytes.push(b'\n');
    }

    let appended = disk::append_durably(&file.path, &bytes);
    let appended = appended.map_err(|error| not_synced(&file.path, &error))?;
    // An append to a file that has been deleted succeeds, and is lost.
    if !disk::is_at(&appended, &file.path) || !lock.is_in_place() {
        return Err(deleted_meanwhile(&file.path));
    }

    file.length += bytes.len() as u64;
    if file.identity.is_none() {
        file.identity = FileIdentity::at(&file.path);
    }
    Ok(places)
}

fn lacks_line_end(file: &LogFile) -> io::Result<bool> {
    if file.length == 0 {
        return Ok(false);
    }

    let last_byte = disk::read_at(&File::open(&file.path)?, file.length - 1, 1)?;
    Ok(last_byte != b"\n")
}

fn not_synced(path: &Path, error: &io::Error) -> Error {
    let path = path.display();
    Error::new(
        ErrorKind::Io,
        format!("cannot append to {path} and sync it to disk: {error}"),
        "the event may not have been recorded; see to the disk, then check `handoff log`",
    )
}

fn deleted_meanwhile(path: &Path) -> Error {
    let folder = path.parent().unwrap_or(path).display();
    Error::new(
        ErrorKind::Io,
        format!("{folder} was deleted or replaced during the write"),
        "the event may not have been recorded; check `handoff log`",
    )
}
