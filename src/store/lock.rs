//! The writers' lock. The system drops it with its process, so it cannot go stale.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use fs2::FileExt;

use super::layout::Layout;
use crate::disk;
use crate::error::{Error, ErrorKind, IoContext, Result};
use crate::seam;

pub struct Lock {
    file: File,
    path: PathBuf,
}

impl Lock {
    /// Takes the lock of a store, creating the store's log folder if need be.
    pub fn acquire(layout: &Layout, wait: Duration) -> Result<Self> {
        seam::pause("before the lock");
        Self::on_file(layout, layout.lock(), wait)
    }

    fn on_file(layout: &Layout, path: PathBuf, wait: Duration) -> Result<Self> {
        let wait = seam::lock_wait().map_or(wait, |shorter| shorter.min(wait));
        let started = Instant::now();
        let log_dir = layout.log_dir();

        loop {
            disk::create_ignored_dir(&log_dir).doing("create", &log_dir)?;
            let file = open(&path).doing("open the lock", &path)?;

            let remaining = wait.saturating_sub(started.elapsed());
            let granted = lock_within(file, remaining).map_err(|error| no_locks(&path, &error))?;
            let Some(file) = granted else {
                return Err(timed_out(&path, wait));
            };

            // While we waited, the file may have been deleted, by `git clean` for instance. Another
            // process can then create a new one at that path and lock it too, so a lock on a
            // deleted file guards nothing and we must start again.
            if disk::is_at(&file, &path) {
                return Ok(Self { file, path });
            }
            if started.elapsed() >= wait {
                return Err(timed_out(&path, wait));
            }
        }
    }

    /// Whether the lock's file can be opened at all. In a sandbox it may not be.
    pub fn can_open(layout: &Layout) -> bool {
        disk::create_ignored_dir(&layout.log_dir()).is_ok() && open(&layout.lock()).is_ok()
    }

    /// Whether the locked file is still the one that other processes would lock.
    pub fn is_in_place(&self) -> bool {
        disk::is_at(&self.file, &self.path)
    }
}

fn open(path: &Path) -> io::Result<File> {
    disk::open_or_create(path, OpenOptions::new().write(true))
}

fn no_locks(path: &Path, error: &io::Error) -> Error {
    let path = path.display();
    Error::new(
        ErrorKind::Io,
        format!("the file system refuses to lock {path}: {error}"),
        "set HANDOFF_DIR to a folder on a local disk",
    )
}

fn timed_out(path: &Path, wait: Duration) -> Error {
    let seconds = wait.as_secs();
    let path = path.display();
    Error::new(
        ErrorKind::Io,
        format!("waited {seconds} s for the lock {path}, the limit"),
        "another process holds it; let it finish, or end it, and try again",
    )
}

/// The locked file, or `None` if the lock was not granted in time.
fn lock_within(file: File, wait: Duration) -> io::Result<Option<File>> {
    let Err(error) = FileExt::try_lock_exclusive(&file) else {
        return Ok(Some(file));
    };
    if error.raw_os_error() != fs2::lock_contended_error().raw_os_error() {
        return Err(error);
    }
    if wait.is_zero() {
        return Ok(None);
    }

    // Polling starves some writers when there are many, so another thread blocks on the lock. If we
    // have given up by the time it is granted, the failed send drops the file, and the lock too.
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || {
        let granted = FileExt::lock_exclusive(&file).map(|()| file);
        let _ = sender.send(granted);
    })?;
    receiver.recv_timeout(wait).ok().transpose()
}

/// The sole right to do some work, such as running a feature's stage or syncing with one remote.
/// It ends with its process, so it also shows others that the process is alive.
pub struct Turn(Lock);

impl Turn {
    /// [`is_taken`](Self::is_taken) locks the file for a moment, and that must not pass for a turn.
    pub const BRIEF_WAIT: Duration = Duration::from_millis(100);

    pub fn take(layout: &Layout, work: &str, wait: Duration) -> Result<Self> {
        Lock::on_file(layout, layout.turn(work), wait).map(Self)
    }

    /// Whether a living process is at that work.
    pub fn is_taken(layout: &Layout, work: &str) -> bool {
        let Ok(file) = disk::open_regular(&layout.turn(work)) else {
            return false;
        };
        FileExt::try_lock_shared(&file).is_err()
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0.path);
    }
}
