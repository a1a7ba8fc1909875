//! Reading the ledger without the lock, and rehearsing writes on it.

use std::mem;
use std::time::Duration;

use super::load::{open_before, open_unlocked};
use super::lock::Lock;
use super::place::Store;
use super::snapshot::{Cut, Snapshot};
use super::spare::{Spare, SpareState};
use super::staging::{Staging, Unsealed};
use crate::error::{Error, ErrorKind, Result};
use crate::event::Hash;
use crate::seam;

/// More unread log than this goes into the cache before anything else is done.
const SHORT_TAIL_BYTES: u64 = 256 << 10;
/// Folding this many events again takes longer than a whole command should.
const MANY_EVENTS: usize = 200;
/// A reader that would wait longer than this for the lock does without.
const LONGEST_WAIT: Duration = Duration::from_secs(3);
/// About how much of the log is folded in a millisecond.
const FOLDED_BYTES_PER_MS: u64 = 50_000;
/// How often a read starts over because the log was rewritten under it.
pub(super) const ATTEMPTS: usize = 20;

/// The ledger at one moment, for reading.
pub struct Reader<'a> {
    store: &'a Store,
    snapshot: Snapshot,
}

/// A reader on which events can be staged. They stay in memory, and it cannot commit them.
pub struct Rehearsal<'a>(Reader<'a>);

impl Store {
    /// The ledger as it is now. It takes the lock only to recover or to catch the cache up, and
    /// does without both on a store that cannot be written.
    pub fn read(&self) -> Result<Reader<'_>> {
        let mut snapshot = fold_undisturbed(|| self.open_recovered())?;

        // Until a writer saves that fold, every command would have to do it again.
        if snapshot.refolded_events > MANY_EVENTS && self.is_free_to_write() {
            drop(snapshot);
            self.recover_within(Duration::ZERO);
            snapshot = fold_undisturbed(|| open_unlocked(self))?;
        }
        self.tidy_up_after(&snapshot);

        Ok(Reader {
            store: self,
            snapshot,
        })
    }

    /// The ledger as it was at `cut`. For the recent past this costs about what has happened since.
    pub fn read_at(&self, cut: Cut) -> Result<Reader<'_>> {
        Ok(Reader {
            store: self,
            snapshot: fold_undisturbed(|| open_before(self, cut))?,
        })
    }

    fn is_free_to_write(&self) -> bool {
        Lock::acquire(self.layout(), Duration::ZERO).is_ok()
    }

    /// The share of the log that the cache lacks, in percent, if that is enough to slow a command.
    pub fn percent_unindexed(&self) -> Option<u64> {
        let snapshot = open_unlocked(self).ok()?;
        let total: u64 = snapshot.log.files.iter().map(|file| file.length).sum();

        let unread = snapshot.unread_bytes();
        (unread > SHORT_TAIL_BYTES).then(|| (unread * 100).div_ceil(total))
    }

    /// The ledger folded from the log alone, up to `cut`.
    pub fn replay(&self, cut: Option<Cut>) -> Result<Reader<'_>> {
        let snapshot = fold_undisturbed(|| {
            let mut snapshot = Snapshot::empty(self.list_with_annexes()?);
            snapshot.cut = cut;
            Ok(snapshot)
        })?;

        Ok(Reader {
            store: self,
            snapshot,
        })
    }

    /// Brings in what was deleted, or waits somewhere else, if the store can be written.
    pub fn recover(&self) -> Result<()> {
        let listing = self.list_with_annexes()?;
        if listing.is_scattered || listing.spare != SpareState::Whole || self.has_postponed() {
            self.recover_within(LONGEST_WAIT);
        }
        Ok(())
    }

    /// Whether `git clean` would lose something, as the spare cannot be made or renewed from here.
    pub fn lacks_its_spare(&self) -> Result<bool> {
        let Some(spare) = self.spare() else {
            return Ok(false);
        };
        if self.list()?.spare == SpareState::Whole {
            return Ok(false);
        }

        // A writer may be about to renew it, and if not, perhaps we can.
        self.recover_within(LONGEST_WAIT);
        Ok(self.list()?.spare == SpareState::Diverged || spare.lacks_a_file())
    }

    fn open_recovered(&self) -> Result<Snapshot> {
        let snapshot = open_unlocked(self)?;
        let Some(wait) = self.worth_waiting_for_the_lock(&snapshot) else {
            return Ok(snapshot);
        };

        drop(snapshot);
        self.recover_within(wait);
        open_unlocked(self)
    }

    /// How long to wait for the lock, if a writer would give this reader a better snapshot.
    fn worth_waiting_for_the_lock(&self, snapshot: &Snapshot) -> Option<Duration> {
        // Whoever holds the lock is likely to be building the cache, but waiting for that must not
        // take longer than folding the log ourselves would.
        let unread = snapshot.unread_bytes();
        let wait = Duration::from_millis(unread / FOLDED_BYTES_PER_MS).min(LONGEST_WAIT);

        let may_gain_events = snapshot.log.spare == SpareState::Diverged
            && self.spare().is_some_and(Spare::looks_writable);
        let is_worth_it = unread > SHORT_TAIL_BYTES
            || snapshot.log.is_scattered
            || may_gain_events
            || self.has_postponed();
        is_worth_it.then_some(wait)
    }

    /// Sets a torn last line aside, or renews an outdated spare. Neither changes an answer, so they
    /// are done only if nobody holds the lock just now.
    fn tidy_up_after(&self, snapshot: &Snapshot) {
        let ends_unfinished = snapshot.unread_bytes() > 0;
        let needs_a_spare = snapshot.log.spare == SpareState::Outdated;
        if self.is_annexed() || !(ends_unfinished || needs_a_spare) {
            return;
        }
        let Ok(lock) = Lock::acquire(self.layout(), Duration::ZERO) else {
            return;
        };

        if ends_unfinished {
            // The lock was free, so the unfinished line is no other writer's work in progress.
            drop(lock);
            self.recover_within(Duration::ZERO);
        } else if let Some(spare) = self.spare()
            && self.list().is_ok_and(|listing| !listing.is_scattered)
        {
            spare.update();
        }
    }
}

/// Folds the snapshot that `open` gives, and starts over if the log was rewritten meanwhile.
fn fold_undisturbed(open: impl Fn() -> Result<Snapshot>) -> Result<Snapshot> {
    for _ in 0..ATTEMPTS {
        let mut snapshot = open()?;
        seam::pause("before folding the log");

        let folded = snapshot.fold_all();
        if snapshot.log.is_current() {
            return folded.map(|()| snapshot);
        }
    }
    Err(keeps_changing())
}

pub(super) fn keeps_changing() -> Error {
    Error::new(
        ErrorKind::Io,
        "the log kept being rewritten while it was read",
        "let the redaction or the repair finish, and try again",
    )
}

impl<'a> Reader<'a> {
    /// Runs a query, which must have no effects: it is run again if the cache lets it down, or if
    /// the lines that it reads have been moved.
    pub fn query<T>(&mut self, mut query: impl FnMut(&Snapshot) -> Result<T>) -> Result<T> {
        let mut has_dropped_the_cache = false;

        for _ in 0..ATTEMPTS {
            let answer = query(&self.snapshot);
            if !self.snapshot.is_faulty() {
                return answer;
            }

            if !self.snapshot.log.is_current() {
                self.reopen()?;
            } else if has_dropped_the_cache {
                return Err(Error::damaged("the log changed while it was being read"));
            } else {
                self.reopen_without_the_old_cache()?;
                has_dropped_the_cache = true;
            }
        }
        Err(keeps_changing())
    }

    pub(super) fn into_snapshot(self) -> Snapshot {
        self.snapshot
    }

    pub fn rehearse(self) -> Rehearsal<'a> {
        Rehearsal(self)
    }

    fn reopen(&mut self) -> Result<()> {
        self.snapshot.close();
        let fresh = match self.snapshot.cut {
            Some(cut) => self.store.replay(Some(cut))?,
            None => self.store.read()?,
        };

        self.continue_on(fresh.snapshot);
        Ok(())
    }

    fn reopen_without_the_old_cache(&mut self) -> Result<()> {
        self.snapshot.close();
        if self.snapshot.cut.is_some() || self.store.discard_cache().is_ok() {
            return self.reopen();
        }

        // The store cannot be written, so the bad cache stays and must be passed over.
        let fresh = self.store.replay(None)?;
        self.continue_on(fresh.snapshot);
        Ok(())
    }

    fn continue_on(&mut self, mut fresh: Snapshot) {
        fresh.fold_staged(mem::take(&mut self.snapshot.staged).into_values());
        self.snapshot = fresh;
    }
}

impl Staging for Rehearsal<'_> {
    fn query<T>(&mut self, query: impl FnMut(&Snapshot) -> Result<T>) -> Result<T> {
        self.0.query(query)
    }

    fn stage(&mut self, events: Vec<Unsealed>) -> Result<Vec<Hash>> {
        self.0.snapshot.stage(events)
    }
}
