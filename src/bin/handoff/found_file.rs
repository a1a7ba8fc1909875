//! Reads the files that we find by ourselves, as opposed to those that the user names.
//!
//! Anything may lie at such a name. Opening a FIFO waits for its writer, and a device may never
//! end, so both are refused unopened.

use std::path::Path;
use std::{fs, io};

pub const NOT_REGULAR: &str = "it is a FIFO, a socket or a device, not a regular file";

/// Whether the path leads to a FIFO, a socket or a device.
pub fn is_special(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir())
}

pub fn read(path: &Path) -> io::Result<String> {
    if is_special(path) {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, NOT_REGULAR));
    }
    fs::read_to_string(path)
}
