//! The files of the cache's SQLite databases.

use std::fs::{self, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, OpenFlags};

use super::page_checksums;
use crate::disk;

/// Opens a database that exists. A query waits up to `wait` for other processes.
pub fn open(path: &Path, access: OpenFlags, wait: Duration) -> rusqlite::Result<Connection> {
    // SQLite would wait for ever on a FIFO.
    if !path.is_file() {
        return Err(rusqlite::Error::InvalidPath(path.to_owned()));
    }

    let connection = page_checksums::open(path, access | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    connection.busy_timeout(wait)?;
    Ok(connection)
}

/// Creates an empty database. We do this ourselves so that it belongs to the store's owner.
pub fn create_if_missing(path: &Path) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        disk::create_ignored_dir(folder)?;
    }

    // Closing any handle on a file drops this process's SQLite locks on it, so one that exists is
    // left alone.
    if fs::symlink_metadata(path).is_err() {
        disk::open_or_create(path, OpenOptions::new().write(true))?;
    }
    Ok(())
}

pub fn remove(path: &Path) -> io::Result<()> {
    let mut journal = path.as_os_str().to_owned();
    journal.push("-journal");

    disk::remove_if_present(path)?;
    disk::remove_if_present(&PathBuf::from(journal))
}
