//! The writers' lock. The system drops it with its process, so it cannot go stale.

use std::fs::{File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use fs2::FileExt;

use super::Store;
use crate::disk;
use crate::error::{Error, ErrorKind, IoContext, Result};

pub struct Lock {
    file: File,
    path: PathBuf,
}

impl Lock {
    pub fn acquire(log_dir: &Path, wait: Duration) -> Result<Self> {
        Self::named(log_dir, "lock", wait)
    }

    fn named(log_dir: &Path, name: &str, wait: Duration) -> Result<Self> {
        let (path, started) = (log_dir.join(name), Instant::now());
        loop {
            disk::create_ignored_dir(log_dir).doing("create", log_dir)?;
            let file = OpenOptions::new()
                .write(true)
                .create(true)
                .truncate(false)
                .open(&path)
                .doing("open the lock", &path)?;
            let granted =
                lock_within(file, wait.saturating_sub(started.elapsed())).map_err(|error| {
                    let cause = format!(
                        "the file system refuses to lock {}: {error}",
                        path.display()
                    );
                    Error::new(
                        ErrorKind::Io,
                        cause,
                        "set HANDOFF_DIR to a folder on a local disk",
                    )
                })?;
            // The store may have been deleted while we waited, and a lock on a deleted file guards nothing.
            match granted.map(|file| Self {
                file,
                path: path.clone(),
            }) {
                Some(lock) if lock.is_in_place() => return Ok(lock),
                Some(_) if started.elapsed() < wait => {}
                _ => {
                    let cause = format!(
                        "waited {} s for the lock {}, the limit",
                        wait.as_secs(),
                        path.display()
                    );
                    return Err(Error::new(
                        ErrorKind::Io,
                        cause,
                        "another process holds it; let it finish, or end it, and try again",
                    ));
                }
            }
        }
    }

    pub fn can_open(log_dir: &Path) -> bool {
        disk::create_ignored_dir(log_dir)
            .and_then(|()| {
                OpenOptions::new()
                    .append(true)
                    .create(true)
                    .open(log_dir.join("lock"))
            })
            .is_ok()
    }

    pub fn is_in_place(&self) -> bool {
        disk::is_at(&self.file, &self.path)
    }
}

/// Shows that a process is at some work, for as long as that process lives.
pub struct Presence(Lock);

fn presence_name(work: &str) -> String {
    format!("{:.16}.lock", crate::event::Hash::of(work))
}

impl Store {
    /// `None` if another process is at that work.
    pub fn be_present(&self, work: &str) -> Option<Presence> {
        // Someone who only looks holds it for a moment.
        self.take_turn(work, Duration::from_millis(100)).ok()
    }

    pub fn take_turn(&self, work: &str, wait: Duration) -> Result<Presence> {
        Lock::named(&self.log_dir(), &presence_name(work), wait).map(Presence)
    }

    pub fn is_present(&self, work: &str) -> bool {
        File::open(self.log_dir().join(presence_name(work)))
            .is_ok_and(|file| FileExt::try_lock_shared(&file).is_err())
    }
}

impl Drop for Presence {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.0.path);
    }
}

/// Blocks in another thread, since polling starves some writers when there are many.
fn lock_within(file: File, wait: Duration) -> io::Result<Option<File>> {
    match FileExt::try_lock_exclusive(&file) {
        Ok(()) => return Ok(Some(file)),
        Err(error) if error.raw_os_error() != fs2::lock_contended_error().raw_os_error() => {
            return Err(error);
        }
        Err(_) if wait.is_zero() => return Ok(None),
        Err(_) => {}
    }
    let (sender, receiver) = mpsc::channel();
    // If we have given up by the time it is granted, the failed send drops the file and the lock.
    std::thread::Builder::new()
        .spawn(move || sender.send(FileExt::lock_exclusive(&file).map(|()| file)))?;
    receiver.recv_timeout(wait).ok().transpose()
}
