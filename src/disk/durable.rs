//! Changes that survive a power cut once they have returned.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

use super::owner::{create_dir, open_or_create};
use super::read::unless_missing;

/// Makes a file's content and all that is known about it survive power loss.
pub fn sync_file(file: &File) -> io::Result<()> {
    or_plain_sync(file, file.sync_all())
}

/// As [`sync_file`], but its times may be lost.
fn sync_content(file: &File) -> io::Result<()> {
    or_plain_sync(file, file.sync_data())
}

/// On macOS the standard library syncs with `F_FULLFSYNC`, which a network share refuses. Nothing
/// has been tried then, so it is safe to ask again in the way that a share knows.
#[cfg(unix)]
fn or_plain_sync(file: &File, result: io::Result<()>) -> io::Result<()> {
    use rustix::io::Errno;

    let refusals = [Errno::NOTSUP, Errno::NOTTY];
    match result.as_ref().err().and_then(Errno::from_io_error) {
        Some(errno) if refusals.contains(&errno) => Ok(rustix::fs::fsync(file)?),
        _ => result,
    }
}

#[cfg(not(unix))]
fn or_plain_sync(_file: &File, result: io::Result<()>) -> io::Result<()> {
    result
}

/// Makes a new name in `dir` survive power loss.
pub fn sync_dir(dir: &Path) -> io::Result<()> {
    if cfg!(windows) {
        return Ok(());
    }

    let Err(error) = sync_file(&File::open(dir)?) else {
        return Ok(());
    };
    match error.kind() {
        // Some file systems cannot sync a folder, and there is nothing better to do on those.
        io::ErrorKind::InvalidInput | io::ErrorKind::Unsupported => Ok(()),
        _ => Err(error),
    }
}

pub fn sync_parent(path: &Path) -> io::Result<()> {
    match path.parent() {
        Some(parent) => sync_dir(parent),
        None => Ok(()),
    }
}

/// Makes a file that was written without a sync survive power loss.
pub fn sync_if_present(path: &Path) -> io::Result<()> {
    // Windows syncs only what is open for writing.
    let opened = OpenOptions::new()
        .read(true)
        .write(cfg!(windows))
        .open(path);
    let Some(file) = unless_missing(opened)? else {
        return Ok(());
    };

    sync_file(&file)?;
    sync_parent(path)
}

pub fn create_dir_durably(dir: &Path) -> io::Result<()> {
    if dir.is_dir() {
        return Ok(());
    }
    if let Some(parent) = dir.parent() {
        create_dir_durably(parent)?;
    }

    create_dir(dir)?;
    sync_parent(dir)
}

/// Creates a folder that git ignores.
pub fn create_ignored_dir(dir: &Path) -> io::Result<()> {
    // A crash may have left the file empty.
    let ignore = dir.join(".gitignore");
    if fs::symlink_metadata(&ignore).is_ok_and(|file| file.len() > 0) {
        return Ok(());
    }

    create_dir_durably(dir)?;
    open_or_create(&ignore, OpenOptions::new().write(true))?.write_all(b"*\n")
}

/// Appends and syncs, or else takes the bytes out again.
///
/// A failed sync is never tried again: the system may have dropped the data, and a second try would
/// then succeed with nothing written.
pub fn append_durably(path: &Path, bytes: &[u8]) -> io::Result<File> {
    let mut file = open_or_create(path, OpenOptions::new().append(true))?;
    let length = file.metadata()?.len();

    let mut append = || {
        file.write_all(bytes)?;
        sync_content(&file)?;
        if length == 0 {
            sync_parent(path)?;
        }
        Ok(())
    };
    if let Err(error) = append() {
        // Nobody must build on a line that may not have reached the disk.
        let _ = truncate_durably(path, length);
        return Err(error);
    }

    Ok(file)
}

pub fn truncate_durably(path: &Path, length: u64) -> io::Result<()> {
    let file = OpenOptions::new().write(true).open(path)?;
    file.set_len(length)?;
    sync_content(&file)
}
