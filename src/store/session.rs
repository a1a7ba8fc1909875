//! One use of the store, to read or, under the lock, to write.

use std::time::Duration;

use super::Store;
use super::cache::{Cache, Extent, Unusable};
use super::head::{Head, Tip};
use super::lock::Lock;
use super::log_files::{self, Cursor, LogFile, Place};
use super::snapshot::{Cut, Snapshot};
use crate::disk;
use crate::error::{Error, ErrorKind, IoContext, Result};
use crate::event::{ChainId, Event, FORMAT, Hash, Header, MAX_CLOCK, Timestamp, random_bytes};
use crate::limits;

/// More unread log than this goes into the cache before anything else is done.
const SHORT_TAIL: u64 = 256 << 10;
/// How much log is cached at a time. Other writers get the lock in between.
const BATCH: u64 = 24 << 20;
/// A reader that waits longer than this for the lock does without the cache.
const READER_WAIT: Duration = Duration::from_secs(3);

pub struct Session<'a> {
    pub(super) store: &'a Store,
    pub(super) snapshot: Snapshot,
    lock: Option<Lock>,
    /// The end of the chain that staged events extend.
    tip: Option<Tip>,
}

impl Store {
    /// The ledger as it is now. It takes the lock only to recover or to catch the cache up, and
    /// does without both on a store that cannot be written. What is staged on it stays in memory.
    pub fn read(&self) -> Result<Session<'_>> {
        let (mut snapshot, needs_restoring) = self.open_snapshot(false)?;
        if needs_restoring || snapshot.unread_bytes() > SHORT_TAIL {
            drop(snapshot);
            let _ = self.write_within(READER_WAIT).map(Session::finish);
            snapshot = self.open_snapshot(false)?.0;
        }
        snapshot.fold(u64::MAX)?;
        if snapshot.unread_bytes() > 0
            && !self.is_annexed()
            && let Ok(lock) = Lock::acquire(&self.log_dir(), Duration::ZERO)
        {
            // The lock was free, so the unfinished line is no other writer's work in progress.
            let _ = Session::locked(self, lock);
        }
        Ok(Session {
            store: self,
            snapshot,
            lock: None,
            tip: None,
        })
    }

    /// The ledger folded from the log alone, up to `cut`.
    pub fn replay(&self, cut: Option<Cut>) -> Result<Session<'_>> {
        let mut snapshot = Snapshot::without_cache(self.list_with_annexes()?);
        snapshot.cut = cut;
        snapshot.fold(u64::MAX)?;
        Ok(Session {
            store: self,
            snapshot,
            lock: None,
            tip: None,
        })
    }

    /// Brings in what was deleted or waits in an annex, where the store can be written.
    pub fn restore_if_deleted(&self) -> Result<()> {
        if self.list_with_annexes()?.needs_restoring {
            let _ = self.write_within(READER_WAIT).map(Session::finish);
        }
        Ok(())
    }

    /// Takes the lock, creating the store if need be.
    pub fn write_within(&self, wait: Duration) -> Result<Session<'_>> {
        let mut total = 0;
        loop {
            let lock = self.lock(wait)?;
            match self.catch_up_a_batch(&mut total)? {
                Some(snapshot) => {
                    let mut session = Session::recovered(self, lock, snapshot)?;
                    if let Err(error) = session.merge_annexes() {
                        self.observer.warning(&format!(
                            "another worktree's events are not merged yet: {error}"
                        ));
                    }
                    return Ok(session);
                }
                None => drop(lock),
            }
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    /// Gives a snapshot to go on with, or saves one batch of a long tail. The caller holds the lock.
    fn catch_up_a_batch(&self, total: &mut u64) -> Result<Option<Snapshot>> {
        let (mut snapshot, needs_restoring) = self.open_snapshot(true)?;
        if needs_restoring {
            drop(snapshot);
            self.restore_from_spare()?;
            snapshot = self.open_snapshot(true)?.0;
        }
        let unread = snapshot.unread_bytes();
        *total = unread.max(*total);
        if *total > BATCH {
            let done = if unread > BATCH {
                *total - unread
            } else {
                *total
            };
            self.observer.progress("indexing the ledger", done, *total);
        }
        if unread <= BATCH || snapshot.fold(BATCH)? {
            return Ok(Some(snapshot));
        }
        let faulty = snapshot.is_faulty();
        if snapshot.save() || (faulty && self.discard_cache().is_ok()) {
            return Ok(None);
        }
        Ok(Some(Snapshot::without_cache(self.list()?)))
    }

    /// A snapshot that is not folded yet, and whether the spare holds files that the log lacks.
    fn open_snapshot(&self, locked: bool) -> Result<(Snapshot, bool)> {
        // The cache comes first: opened later, it could be ahead of the files' lengths.
        let opened = Cache::open(&self.cache_dir(), locked);
        let listing = if locked {
            self.list()
        } else {
            self.list_with_annexes()
        }?;
        let needs_restoring = listing.needs_restoring;
        let mut snapshot = Snapshot::without_cache(listing);
        let settled = opened.map_or_else(
            |why| matches!(why, Unusable::Busy),
            |(cache, extent)| snapshot.adopt(cache, extent),
        );
        if !settled
            && locked
            && let Some(cache) = Cache::create(&self.cache_dir())
        {
            snapshot.adopt(cache, Extent::default());
        }
        Ok((snapshot, needs_restoring))
    }
}

impl<'a> Session<'a> {
    /// Loads the ledger without letting go of the lock.
    fn locked(store: &'a Store, lock: Lock) -> Result<Self> {
        let mut total = 0;
        loop {
            if let Some(snapshot) = store.catch_up_a_batch(&mut total)? {
                return Self::recovered(store, lock, snapshot);
            }
        }
    }

    /// Folds the rest, and sets aside whatever a crash left half written.
    fn recovered(store: &'a Store, lock: Lock, mut snapshot: Snapshot) -> Result<Self> {
        snapshot.fold(u64::MAX)?;
        for file in snapshot
            .files
            .iter_mut()
            .filter(|file| !file.unread().is_empty() && !file.cursor.name.starts_with("home/"))
        {
            let torn = file.unread();
            let opened = std::fs::File::open(&file.path);
            let bytes = opened
                .and_then(|log| disk::read_at(&log, torn.start, (torn.end - torn.start) as usize));
            let kept = store.set_aside(
                &format!("{}.torn", file.cursor.name),
                &bytes.doing("read", &file.path)?,
            )?;
            disk::truncate_durably(&file.path, torn.start)
                .doing("cut the torn line from", &file.path)?;
            file.length = torn.start;
            store.observer.note(&format!(
                "an unfinished last line was set aside in {}",
                kept.display()
            ));
        }
        Ok(Self {
            store,
            snapshot,
            lock: Some(lock),
            tip: None,
        })
    }

    pub fn is_locked(&self) -> bool {
        self.lock.is_some()
    }

    /// For a pass that cannot be run again, and that reads lines rather than the cache.
    pub fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }

    pub fn is_uncached(&self) -> bool {
        !self.snapshot.has_cache()
    }

    /// How many events are not in the chain that this store extends.
    pub fn events_of_other_chains(&self) -> u64 {
        let own = self.tip.or_else(|| self.own_tip()).map_or(0, |tip| tip.seq);
        (self.snapshot.event_count() as u64).saturating_sub(own)
    }

    /// Runs a query, and runs it again on a fresh fold if the cache let it down.
    pub fn ask<T>(&mut self, query: impl Fn(&Snapshot) -> Result<T>) -> Result<T> {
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

    /// Drops the cache and folds the log again. Staged events are kept.
    pub fn reload(&mut self) -> Result<()> {
        let Snapshot { staged, cut, .. } = std::mem::take(&mut self.snapshot);
        let fresh = match (
            cut.is_none() && self.store.discard_cache().is_ok(),
            self.lock.take(),
        ) {
            (true, Some(lock)) => Self::locked(self.store, lock)?,
            (true, None) => self.store.read()?,
            (false, lock) => Self {
                lock,
                ..self.store.replay(cut)?
            },
        };
        (self.snapshot, self.lock) = (fresh.snapshot, fresh.lock);
        self.snapshot.stage(staged.into_values());
        Ok(())
    }

    /// Folds sealed events in. They reach the disk with the next [`commit`](Self::commit).
    pub fn stage(&mut self, events: impl IntoIterator<Item = Event>) {
        self.snapshot.stage(events);
    }

    /// Makes the chain's next event, which must then be staged. Its place and clocks are set here.
    pub fn seal(&mut self, mut header: Header, body: &str) -> Result<Event> {
        let tip = match self.tip.or_else(|| self.own_tip()) {
            Some(tip) => tip,
            None => Tip {
                chain: ChainId(random_bytes(format_args!("chain"))?),
                seq: 0,
                hash: Hash::default(),
            },
        };
        (header.v, header.chain, header.seq) = (FORMAT, tip.chain, tip.seq + 1);
        header.prev = (tip.seq > 0).then_some(tip.hash);
        header.time = Timestamp::now();
        // However wrong this machine's time is, later events must have room to follow.
        let wall = u64::try_from(header.time.micros())
            .unwrap_or(0)
            .min(MAX_CLOCK / 2);
        header.clock = wall.max(self.snapshot.highest_clock + 1).min(MAX_CLOCK);
        let salt = random_bytes(format_args!("salt {}", header.seq))?;
        let event = Event::seal(header, body, salt)?;
        self.tip = Some(Tip::of(&event));
        self.snapshot.highest_clock = event.header().clock;
        Ok(event)
    }

    /// The end of this store's chain, unless the store is a copy or the chain is damaged.
    fn own_tip(&self) -> Option<Tip> {
        self.snapshot
            .heads
            .iter()
            .filter(|head| head.is_ours())
            .find_map(|head| {
                let file = self
                    .snapshot
                    .files
                    .iter()
                    .find(|file| file.chain() == Some(head.tip.chain))?;
                file.cursor
                    .tip
                    .filter(|tip| tip.covers(&head.tip) && file.cursor.damaged_lines == 0)
            })
    }

    /// The place of a log file among the snapshot's, which need not exist yet.
    pub(super) fn file_named(&mut self, name: &str) -> usize {
        let files = &mut self.snapshot.files;
        files
            .iter()
            .position(|file| file.cursor.name == name)
            .unwrap_or_else(|| {
                files.push(LogFile {
                    path: self.store.log_dir().join(name),
                    length: 0,
                    cursor: Cursor {
                        name: name.to_owned(),
                        ..Cursor::default()
                    },
                });
                files.len() - 1
            })
    }

    /// Appends lines and syncs them to disk, and says where each is.
    pub(super) fn append<'e>(
        &mut self,
        id: usize,
        events: impl Iterator<Item = &'e Event>,
    ) -> Result<Vec<(Hash, Place)>> {
        let file = &mut self.snapshot.files[id];
        let mut bytes = if lacks_newline(file).doing("read", &file.path)? {
            vec![b'\n']
        } else {
            Vec::new()
        };
        let mut places = Vec::new();
        for event in events {
            let (offset, length) = (file.length + bytes.len() as u64, event.line().len() as u32);
            places.push((
                event.hash(),
                Place {
                    file: id as u32,
                    offset,
                    length,
                },
            ));
            bytes.extend(event.line().bytes().chain([b'\n']));
        }
        let log = disk::append_durably(&file.path, &bytes).map_err(|error| {
            let cause = format!(
                "cannot append to {} and sync it to disk: {error}",
                file.path.display()
            );
            Error::new(
                ErrorKind::Io,
                cause,
                "the event may not have been recorded; see to the disk, then check `handoff log`",
            )
        })?;
        if !disk::is_at(&log, &file.path) || !self.lock.as_ref().is_some_and(Lock::is_in_place) {
            let cause = format!(
                "{} was deleted or replaced during the write",
                self.store.log_dir().display()
            );
            return Err(Error::new(
                ErrorKind::Io,
                cause,
                "the event may not have been recorded; check `handoff log`",
            ));
        }
        file.length += bytes.len() as u64;
        Ok(places)
    }

    /// Appends the staged events and syncs them to disk. Without the lock it does nothing.
    pub fn commit(&mut self) -> Result<()> {
        let Some(tip) = self
            .tip
            .filter(|_| self.lock.is_some() && !self.snapshot.staged.is_empty())
        else {
            return Ok(());
        };
        let (id, staged) = (
            self.file_named(&log_files::file_name(tip.chain)),
            std::mem::take(&mut self.snapshot.staged),
        );
        let appended = self.append(id, staged.values());
        let places = appended.inspect_err(|_| self.snapshot.staged = staged)?;
        let observer = &self.store.observer;
        if let Err(error) = Head::acknowledge(&self.store.log_dir(), tip) {
            observer.warning(&format!(
                "the event is recorded, but its chain's head could not be noted: {error}"
            ));
        }
        self.store.renew_spare();
        if self.store.is_annexed() {
            observer.warning(&format!("{} cannot be written from here, so this is kept in the worktree until a command outside the sandbox merges it; run one, such as `handoff status`, before the worktree is removed or cleaned", self.store.home().display()));
        }
        let file = &mut self.snapshot.files[id];
        file.cursor.line = places.last().map_or(0, |(_, place)| place.offset)..file.length;
        file.cursor.tip = Some(tip);
        places
            .into_iter()
            .for_each(|(hash, place)| self.snapshot.place(hash, place));
        Ok(())
    }

    /// Commits, and gives waiting writers a turn before it goes on.
    pub fn let_others_in(&mut self) -> Result<()> {
        self.commit()?;
        if self.lock.is_some() {
            std::mem::take(&mut self.snapshot).save();
            self.lock = None;
            std::thread::sleep(Duration::from_millis(1));
            *self = self.store.write_within(limits::LOCK_WAIT)?;
        }
        Ok(())
    }

    /// Ends the session, bringing the cache up to date if that is due.
    pub fn finish(self) {
        if self.lock.is_some() && self.snapshot.is_worth_saving() {
            // A cache that cannot be saved costs time, never an answer.
            self.snapshot.save();
        }
    }
}

fn lacks_newline(file: &LogFile) -> std::io::Result<bool> {
    Ok(file.length > 0
        && disk::read_at(&std::fs::File::open(&file.path)?, file.length - 1, 1)? != b"\n")
}
