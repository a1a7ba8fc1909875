//! Refuses a FIFO, a socket or a device where a file is expected.
//!
//! Hashing passes over such a file, as reading it could block for ever. Without this check it would
//! be reported as missing, though the user can see that it is there.

use std::io::ErrorKind;

use crate::disk::open_regular;
use crate::error::{Error, Result};
use crate::project::Project;

/// `role` says what the file is for, such as "input". Nothing at all at the path is not refused.
pub(super) fn refuse_special_file(project: &Project, role: &str, path: &str) -> Result<()> {
    match open_regular(&project.root.join(path)) {
        Err(error) if error.kind() == ErrorKind::InvalidInput => Err(Error::refused(
            format!("the {role} {path} cannot be read: {error}"),
            "put a regular file in its place",
        )),
        _ => Ok(()),
    }
}
