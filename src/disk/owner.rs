//! Creating files that belong to the project's owner.
//!
//! When root runs a command in someone's project, as happens in containers and under `sudo`, a file
//! that it left as its own would lock that person out. So what we create goes to the owner of its
//! folder, and what we replace keeps its owner. Only root may give a file away, which is why a
//! failure here is no error.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::path::Path;

use super::read::{require_regular, unless_missing};

/// Gives the file at `path` the owner and the group of `model`.
#[cfg(unix)]
pub(super) fn copy_owner(model: &fs::Metadata, path: &Path) {
    use std::os::unix::fs::{MetadataExt, lchown};

    let Ok(file) = fs::symlink_metadata(path) else {
        return;
    };
    if file.uid() == model.uid() && file.gid() == model.gid() {
        return;
    }

    if lchown(path, Some(model.uid()), Some(model.gid())).is_err() {
        // A member of the group may still keep the file in that group.
        let _ = lchown(path, None, Some(model.gid()));
    }
}

#[cfg(not(unix))]
pub(super) fn copy_owner(_model: &fs::Metadata, _path: &Path) {}

/// Gives a file that was just created to the owner of its folder.
#[cfg(unix)]
pub(super) fn inherit_owner(path: &Path) {
    use std::os::unix::fs::{MetadataExt, lchown};

    let folder = path.parent().and_then(|parent| fs::metadata(parent).ok());
    let (Some(folder), Ok(file)) = (folder, fs::symlink_metadata(path)) else {
        return;
    };
    if file.uid() != folder.uid() {
        let _ = lchown(path, Some(folder.uid()), Some(folder.gid()));
    }
}

#[cfg(not(unix))]
pub(super) fn inherit_owner(_path: &Path) {}

/// Opens a regular file with `options`, creating it first if it is missing.
pub fn open_or_create(path: &Path, options: &OpenOptions) -> io::Result<File> {
    let existing = unless_missing(fs::metadata(path))?;
    if let Some(existing) = &existing {
        require_regular(existing)?;
    }

    let file = options.clone().create(true).truncate(false).open(path)?;
    if existing.is_none() {
        inherit_owner(path);
    }
    Ok(file)
}

/// Creates a file that must not exist yet.
pub fn create_new(path: &Path) -> io::Result<File> {
    let file = File::create_new(path)?;
    inherit_owner(path);
    Ok(file)
}

/// Creates one folder. It is no error if another process has just done the same.
pub(super) fn create_dir(dir: &Path) -> io::Result<()> {
    match fs::create_dir(dir) {
        Ok(()) => {
            inherit_owner(dir);
            Ok(())
        }
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists && dir.is_dir() => Ok(()),
        Err(error) => Err(error),
    }
}

/// Creates a folder and those above it, without waiting for the disk.
pub fn create_dirs(dir: &Path) -> io::Result<()> {
    if dir.is_dir() {
        return Ok(());
    }
    if let Some(parent) = dir.parent() {
        create_dirs(parent)?;
    }

    create_dir(dir)
}
