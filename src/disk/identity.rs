//! Telling a file from a copy of it, or from another file that has taken its name.

use std::fmt;
use std::fs::{self, File};
use std::path::Path;
use std::time::SystemTime;

use same_file::Handle;

/// Differs between a file and its copy, as far as the platform tells. Hard links share it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FileIdentity {
    inode: u64,
    created: Option<SystemTime>,
}

impl FileIdentity {
    pub fn of(metadata: &fs::Metadata) -> Self {
        #[cfg(unix)]
        let inode = std::os::unix::fs::MetadataExt::ino(metadata);
        #[cfg(not(unix))]
        let inode = 0;

        Self {
            inode,
            created: metadata.created().ok(),
        }
    }

    /// The identity of whatever is at `path` now.
    pub fn at(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().as_ref().map(Self::of)
    }
}

/// This text is part of what heads and peer records store, so its form must not change.
impl fmt::Display for FileIdentity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:?}", self.inode, self.created)
    }
}

/// Whether the open file is still the one at `path`.
pub fn is_at(file: &File, path: &Path) -> bool {
    let open = file.try_clone().and_then(Handle::from_file);
    match (open, Handle::from_path(path)) {
        (Ok(open), Ok(named)) => open == named,
        _ => false,
    }
}
