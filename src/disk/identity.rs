//! Telling a file from a copy of it, or from another file that has taken its name.

use std::fmt;
use std::fs::{self, File, Metadata};
use std::io;
use std::ops::Deref;
use std::path::Path;
use std::time::SystemTime;

use same_file::Handle;

/// Differs between a file and its copy, as far as the platform tells. Hard links share it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FileIdentity {
    inode: u64,
    created: Option<SystemTime>,
}

/// A file's metadata together with its identity, which on Windows only an open file tells.
pub struct FileFacts {
    metadata: Metadata,
    pub identity: FileIdentity,
}

#[cfg(unix)]
impl FileFacts {
    pub fn of(file: &File) -> io::Result<Self> {
        file.metadata().map(Self::from_metadata)
    }

    pub fn at(path: &Path) -> io::Result<Self> {
        fs::metadata(path).map(Self::from_metadata)
    }

    fn from_metadata(metadata: Metadata) -> Self {
        let identity = FileIdentity {
            inode: std::os::unix::fs::MetadataExt::ino(&metadata),
            created: metadata.created().ok(),
        };
        Self { metadata, identity }
    }
}

#[cfg(windows)]
impl FileFacts {
    pub fn of(file: &File) -> io::Result<Self> {
        // The time of creation says nothing: Windows gives a file that of the one which it replaces.
        let identity = FileIdentity {
            inode: winapi_util::file::information(file)?.file_index(),
            created: None,
        };
        let metadata = file.metadata()?;
        Ok(Self { metadata, identity })
    }

    pub fn at(path: &Path) -> io::Result<Self> {
        use std::os::windows::fs::OpenOptionsExt;

        /// Lets a folder be opened too.
        const BACKUP_SEMANTICS: u32 = 0x0200_0000;

        // A handle that may neither read nor write is in nobody's way.
        let mut options = fs::OpenOptions::new();
        options.access_mode(0).custom_flags(BACKUP_SEMANTICS);
        Self::of(&options.open(path)?)
    }
}

impl Deref for FileFacts {
    type Target = Metadata;

    fn deref(&self) -> &Metadata {
        &self.metadata
    }
}

impl FileIdentity {
    /// The identity of whatever is at `path` now.
    pub fn at(path: &Path) -> Option<Self> {
        Some(FileFacts::at(path).ok()?.identity)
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
