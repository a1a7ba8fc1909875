//! The id by which events name the working tree that they were recorded in.
//!
//! An id is first made from the project's path. So that it outlasts a move, it is then remembered
//! in git's folder, in a file named after the file identity of the project's folder. A move within
//! one file system keeps that identity. A copy or a clone has another, finds nothing remembered,
//! and makes an id from its own path.
//!
//! Whenever nothing can be remembered or read back, the id is made from the path again. For a
//! project that has not moved, that is the same id.

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::git::Repository;
use crate::disk::{self, FileFacts};
use crate::error::{IoContext, Result};
use crate::event::Hash;
use crate::store::Layout;

const VERBATIM: &str = r"\\?\";

#[derive(Serialize, Deserialize)]
struct Remembered {
    id: String,
    /// Where the project was when the id was made.
    root: PathBuf,
}

/// The id of the working tree at `root`. `store` gives the folder of the project's store.
pub(super) fn id_of(
    root: &Path,
    repository: Option<&Repository>,
    store: impl FnOnce() -> PathBuf,
) -> String {
    let Some(file) = repository.and_then(|repository| record_path(root, repository)) else {
        return id_from_path(root, repository);
    };

    if let Some(remembered) = read_record(&file)
        && !is_taken_over(&remembered, root)
    {
        return remembered.id;
    }

    let fresh = Remembered {
        id: id_from_path(root, repository),
        root: root.to_owned(),
    };
    // A project with no log has no event that names it, and must be left as it is. A failure, as
    // in a read-only repository, costs only the ability to move.
    if Layout::new(store()).has_log() {
        let _ = write_record(&file, &fresh);
    }
    fresh.id
}

/// Removes what is remembered of the working tree at `root`, and the folder too once it is empty.
pub(super) fn forget(root: &Path, repository: &Repository) -> Result<()> {
    let Some(file) = record_path(root, repository) else {
        return Ok(());
    };

    disk::unless_missing(fs::remove_file(&file)).doing("remove", &file)?;
    if let Some(folder) = file.parent() {
        let _ = fs::remove_dir(folder);
    }
    Ok(())
}

/// Stored events hold ids that were made this way, so it must never change. Clones at the same
/// path on two machines differ in when they were made.
fn id_from_path(root: &Path, repository: Option<&Repository>) -> String {
    let made = repository
        .and_then(Repository::creation_seconds)
        .unwrap_or(0);

    // On Windows it is made from the verbatim form of the path.
    let is_plain_on_windows = cfg!(windows) && !root.to_string_lossy().starts_with(VERBATIM);
    let mut bytes = Vec::new();
    if is_plain_on_windows {
        bytes.extend(VERBATIM.as_bytes());
    }

    bytes.extend(root.as_os_str().as_encoded_bytes());
    bytes.extend(made.to_be_bytes());
    Hash::of(bytes).short()
}

/// `None` where the file system does not say when a folder was created. The identity is then only
/// an inode number, which a new folder may inherit from one that was removed.
fn folder_identity(folder: &Path) -> Option<String> {
    let facts = FileFacts::at(folder).ok()?;
    facts.created().ok()?;
    Some(facts.identity.to_string())
}

fn record_path(root: &Path, repository: &Repository) -> Option<PathBuf> {
    let name = Hash::of(folder_identity(root)?).short();
    Some(repository.common_dir.join("handoff/worktrees").join(name))
}

/// Whether the project has moved, and a copy at its old path now makes the same id. The copy cannot
/// be told from a restored backup, which must keep the id, so the one that moved gives it up.
fn is_taken_over(remembered: &Remembered, root: &Path) -> bool {
    let old_root = &remembered.root;
    if old_root == root {
        return false;
    }

    // A symlink or a mount at the old path may lead to this very folder.
    let Some(at_old_path) = folder_identity(old_root) else {
        return false;
    };
    if Some(at_old_path) == folder_identity(root) {
        return false;
    }

    let repository = old_root.ancestors().find_map(Repository::at);
    id_from_path(old_root, repository.as_ref()) == remembered.id
}

fn read_record(file: &Path) -> Option<Remembered> {
    let mut text = String::new();
    disk::open_regular(file)
        .ok()?
        .read_to_string(&mut text)
        .ok()?;
    serde_json::from_str(&text).ok()
}

/// It needs no lock: processes that race write the same record, and one that reads it half written
/// makes the same id from the path.
fn write_record(file: &Path, record: &Remembered) -> io::Result<()> {
    let text = serde_json::to_string(record)?;
    if let Some(folder) = file.parent() {
        disk::create_dirs(folder)?;
    }

    // Opening what is there for writing would block if it were a FIFO.
    disk::unless_missing(fs::remove_file(file))?;
    disk::create_new(file)?.write_all(text.as_bytes())
}
