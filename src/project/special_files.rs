//! FIFOs, sockets and devices, where a file is expected.
//!
//! We open files with [`disk::open_regular`], which refuses these. The checks here are for a file
//! that git, `ssh-keygen` or a library will open for us, and would wait on for ever.

use std::io::ErrorKind;
use std::path::Path;

use crate::disk;
use crate::error::{Error, IoContext, Result};

/// Whether the path leads to something that is neither a regular file nor a folder.
pub fn is_special(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|found| !found.is_file() && !found.is_dir())
}

/// Refuses a special file by name. Anything else passes, and so does a missing file.
pub fn refuse_special(path: &Path) -> Result<()> {
    if is_special(path) {
        disk::open_regular(path).doing("read", path)?;
    }
    Ok(())
}

/// As [`refuse_special`], for a file that is only hashed. Hashing passes over a special file, which
/// would then be reported as missing. `role` says what the file is for, such as "input".
pub fn refuse_special_file(root: &Path, role: &str, path: &str) -> Result<()> {
    match disk::open_regular(&root.join(path)) {
        Err(error) if error.kind() == ErrorKind::InvalidInput => Err(Error::refused(
            format!("the {role} {path} cannot be read: {error}"),
            "put a regular file in its place",
        )),
        _ => Ok(()),
    }
}
