//! The one error type: a kind, a cause and the next step.

use std::fmt;
use std::io;
use std::path::Path;

/// The result of a ledger operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What sort of failure an [`Error`] is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A rule or a limit forbids the action, which was not recorded.
    Refused,
    /// What was asked for is not in the ledger.
    NotFound,
    /// The request is incomplete or malformed.
    Usage,
    /// The answer lies in a damaged part of the ledger.
    Damaged,
    /// A file operation failed, or the lock was not granted in time.
    Io,
}

/// A failure, with its cause and what to do about it.
#[derive(Debug, Clone)]
pub struct Error {
    kind: ErrorKind,
    cause: String,
    hint: String,
}

impl Error {
    /// An error of `kind`. `hint` tells the user what to do next.
    pub fn new(kind: ErrorKind, cause: impl Into<String>, hint: impl Into<String>) -> Self {
        Self {
            kind,
            cause: cause.into(),
            hint: hint.into(),
        }
    }

    pub(crate) fn refused(cause: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(ErrorKind::Refused, cause, hint)
    }

    pub(crate) fn not_found(cause: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(ErrorKind::NotFound, cause, hint)
    }

    pub(crate) fn usage(cause: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(ErrorKind::Usage, cause, hint)
    }

    pub(crate) fn damaged(cause: impl Into<String>) -> Self {
        Self::new(
            ErrorKind::Damaged,
            cause,
            "run `handoff verify` to see the damage, then `handoff repair`",
        )
    }

    /// A failed file operation. `action` is a verb that follows "cannot", such as "read".
    pub(crate) fn io(action: &str, path: &Path, source: &io::Error) -> Self {
        let hint = match source.kind() {
            io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => {
                "check the permissions, or set HANDOFF_DIR to a folder that you can write to"
            }
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                "free some disk space and try again"
            }
            _ => "check the path and the disk, then try again",
        };

        Self::new(
            ErrorKind::Io,
            format!("cannot {action} {}: {source}", path.display()),
            hint,
        )
    }

    /// Names the file or record that the error is about.
    pub(crate) fn within(mut self, place: impl fmt::Display) -> Self {
        self.cause = format!("{place}: {}", self.cause);
        self
    }

    pub(crate) fn with_hint(self, hint: impl Into<String>) -> Self {
        Self {
            hint: hint.into(),
            ..self
        }
    }

    /// What sort of failure this is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What went wrong.
    pub fn cause(&self) -> &str {
        &self.cause
    }

    /// What to do next.
    pub fn hint(&self) -> &str {
        &self.hint
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; {}", self.cause, self.hint)
    }
}

impl std::error::Error for Error {}

/// Adds the failed action and its path to an I/O error.
pub(crate) trait IoContext<T> {
    fn doing(self, action: &str, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn doing(self, action: &str, path: &Path) -> Result<T> {
        self.map_err(|source| Error::io(action, path, &source))
    }
}
