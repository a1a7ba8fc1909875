//! Getting a snapshot: from the cache where it can be used, and rebuilding it where it cannot.

use std::time::Duration;

use super::cache::{self, Cache, Unusable};
use super::extent::Extent;
use super::fold::Folded;
use super::lock::Lock;
use super::place::Store;
use super::restore_points;
use super::snapshot::{Cut, Snapshot};
use crate::disk;
use crate::error::{IoContext, Result};
use crate::text::counted;

/// How much of the log is folded and cached at a time, which bounds a rebuild's memory.
const BATCH_BYTES: u64 = 24 << 20;
/// A batch also ends after this long, so that a hook saves some progress however slow the machine.
const BATCH_TIME: Duration = Duration::from_secs(1);
/// Towards the log's end each batch leaves an eighth of what there is, down to this. Each save makes
/// a restore point, and those are wanted most near the end.
const LAST_BATCH_BYTES: u64 = 256 << 10;

/// A snapshot for someone without the lock. Its tail is yet to be folded.
pub fn open_unlocked(store: &Store) -> Result<Snapshot> {
    // The cache comes first: opened later, it could be ahead of the files' lengths.
    let opened = Cache::open_to_read(store.layout());
    let mut snapshot = Snapshot::empty(store.list_with_annexes()?);

    if let Ok((cache, extent)) = opened
        && snapshot.can_start_from(&extent)
    {
        snapshot.start_from(cache, extent);
    }
    Ok(snapshot)
}

/// A snapshot that starts from the cache as it last was before the cut, or else from nothing. The
/// rest is yet to be folded.
pub fn open_before(store: &Store, cut: Cut) -> Result<Snapshot> {
    let opened = Cache::open_to_read(store.layout());
    let mut snapshot = Snapshot::empty(store.list_with_annexes()?);
    snapshot.cut = Some(cut);

    let Ok((mut cache, extent)) = opened else {
        return Ok(snapshot);
    };
    if !snapshot.can_start_from(&extent) {
        return Ok(snapshot);
    }

    let is_early_enough = |extent: &Extent| cut.keeps_all_up_to(extent.highest_clock);
    if is_early_enough(&extent) {
        snapshot.start_from(cache, extent);
    } else if let Ok(Some((earlier, restored))) =
        restore_points::latest(&cache.connection, is_early_enough)
    {
        cache.restored = Some(restored);
        snapshot.start_from(cache, earlier);
    }
    Ok(snapshot)
}

/// A snapshot that can be saved. Its tail is yet to be folded.
fn open_locked(store: &Store, lock: &Lock) -> Result<Snapshot> {
    let mut listing = store.list()?;
    if listing.is_scattered {
        restore_from_spare(store, lock)?;
        listing = store.list()?;
    }
    let mut snapshot = Snapshot::empty(listing);

    match Cache::open_to_write(store.layout()) {
        Ok((cache, extent)) if snapshot.can_start_from(&extent) => {
            snapshot.start_from(cache, extent);
        }
        Err(Unusable::Busy) => {}
        unusable => {
            // It must be closed before its file is removed.
            drop(unusable);
            if let Some(cache) = Cache::create(store.layout()) {
                snapshot.start_from(cache, Extent::default());
            }
        }
    }
    Ok(snapshot)
}

fn restore_from_spare(store: &Store, _lock: &Lock) -> Result<()> {
    let Some(spare) = store.spare() else {
        return Ok(());
    };

    let restored = spare.restore()?;
    if restored > 0 {
        store.observer().note(&format!(
            "restored {} of {} from the spare; to start afresh, delete {} as well",
            counted(restored, "deleted file"),
            store.home().display(),
            spare.layout().dir().display(),
        ));
    }
    Ok(())
}

/// Brings the cache up to date, a batch at a time, so that the lock can be given up in between.
#[derive(Default)]
pub struct CatchUp {
    /// How many bytes there were to do at the start.
    total: u64,
}

impl CatchUp {
    /// The whole ledger, or `None` if this step has only put one batch of it into the cache.
    pub fn step(&mut self, store: &Store, lock: &Lock) -> Result<Option<Snapshot>> {
        let mut snapshot = open_locked(store, lock)?;
        let unread = snapshot.unread_bytes();
        self.report(store, unread);

        let budget = BATCH_BYTES.min(unread - unread / 8);
        if unread > LAST_BATCH_BYTES && snapshot.fold_at_most(budget, BATCH_TIME)? == Folded::Part {
            let was_faulty = snapshot.is_faulty();
            if snapshot.save_and_close(cache::BUSY_WAIT) {
                return Ok(None);
            }
            if was_faulty && store.discard_cache().is_ok() {
                return Ok(None);
            }
            // The cache cannot be added to, so the rest is folded in memory.
            snapshot = open_locked(store, lock)?;
        }

        snapshot.fold_all()?;
        set_torn_lines_aside(store, lock, &mut snapshot)?;
        Ok(Some(snapshot))
    }

    fn report(&mut self, store: &Store, unread: u64) {
        self.total = self.total.max(unread);
        if self.total <= BATCH_BYTES {
            return;
        }

        let is_last_batch = unread <= LAST_BATCH_BYTES;
        let done = if is_last_batch {
            self.total
        } else {
            self.total - unread
        };
        store
            .observer()
            .progress("indexing the ledger", done, self.total);
    }
}

/// The whole ledger, without giving up the lock on the way.
pub fn load_locked(store: &Store, lock: &Lock) -> Result<Snapshot> {
    let mut catch_up = CatchUp::default();
    loop {
        if let Some(snapshot) = catch_up.step(store, lock)? {
            return Ok(snapshot);
        }
    }
}

/// Under the lock, whatever a fold leaves unread is torn: a crash left it there,
/// and it was never acknowledged.
fn set_torn_lines_aside(store: &Store, lock: &Lock, snapshot: &mut Snapshot) -> Result<()> {
    for file in &mut snapshot.log.files {
        let torn = file.unread();
        if torn.is_empty() || file.is_borrowed {
            continue;
        }

        let bytes = disk::read_span(&file.path, &torn).doing("read", &file.path)?;
        let kept = store.set_aside(lock, &format!("{}.torn", file.name()), &bytes)?;
        disk::truncate_durably(&file.path, torn.start)
            .doing("cut the torn line from", &file.path)?;
        file.length = torn.start;

        let kept = kept.display();
        let note = format!("an unfinished last line was set aside in {kept}");
        store.observer().note(&note);
    }
    Ok(())
}
