//! Something for a person to see to.

use serde::Serialize;

use crate::error::Error;

/// Something that is wrong with how a project is set up.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// What is wrong.
    pub message: String,
    /// What puts it right.
    pub fix: String,
}

impl Finding {
    /// A finding.
    pub fn new(message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            fix: fix.into(),
        }
    }
}

impl From<Error> for Finding {
    fn from(error: Error) -> Self {
        Self::new(error.cause(), error.hint())
    }
}

/// Says that `git clean` would lose events, and what ends that.
pub fn spare_is_missing() -> Finding {
    Finding::new(
        "The log has no whole spare, as the git folder cannot be written from here, so \
         `git clean -x` would lose events. Any command outside the sandbox makes one.",
        "handoff status",
    )
}
