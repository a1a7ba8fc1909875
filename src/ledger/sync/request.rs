//! How a caller asks for a sync.

use std::path::PathBuf;

/// Which way events move.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum SyncDirection {
    /// Receive, then send.
    #[default]
    Both,
    /// Only receive.
    Pull,
    /// Only send.
    Push,
}

/// Which remote to sync with, and how.
#[derive(Clone, Default)]
#[must_use]
pub struct SyncRequest {
    pub(super) remote: Option<String>,
    pub(super) dir: Option<PathBuf>,
    pub(super) direction: SyncDirection,
    pub(super) confirmed: bool,
}

impl SyncRequest {
    /// Both ways, with the configured remote, else git's `origin`.
    pub fn new() -> Self {
        Self::default()
    }

    /// Names a git remote, or gives a `nats://` URL. For NATS, the usual `NATS_*` variables are read.
    pub fn remote(self, remote: impl Into<String>) -> Self {
        Self {
            remote: Some(remote.into()),
            ..self
        }
    }

    /// Names a folder.
    pub fn dir(self, dir: impl Into<PathBuf>) -> Self {
        Self {
            dir: Some(dir.into()),
            ..self
        }
    }

    /// Goes only one way.
    pub fn direction(self, direction: SyncDirection) -> Self {
        Self { direction, ..self }
    }

    /// Says that a first push need not be [confirmed](crate::Observer::confirm).
    pub fn confirmed(self, confirmed: bool) -> Self {
        Self { confirmed, ..self }
    }
}
