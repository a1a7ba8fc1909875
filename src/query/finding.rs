//! Something for a person to see to.

use serde::Serialize;

use crate::error::Error;
use crate::event::Timestamp;

/// Something that waits for a person, or is wrong with how a project is set up.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// What is wrong.
    pub message: String,
    /// What puts it right.
    pub fix: String,
    /// In a list of what needs attention, its sort, such as `question`, `blocked` or `check`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<&'static str>,
    /// When it arose, if that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<Timestamp>,
    /// The feature that it is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub feature: Option<String>,
}

impl Finding {
    /// A finding.
    pub fn new(message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            fix: fix.into(),
            kind: None,
            time: None,
            feature: None,
        }
    }

    /// One whose message starts with the feature's name.
    pub(crate) fn about(feature: &str, what: &str, fix: impl Into<String>) -> Self {
        Self {
            feature: Some(feature.to_owned()),
            ..Self::new(format!("{feature}: {what}"), fix)
        }
    }

    pub(crate) fn of_kind(self, kind: &'static str) -> Self {
        Self {
            kind: Some(kind),
            ..self
        }
    }

    pub(crate) fn at(self, time: impl Into<Option<Timestamp>>) -> Self {
        Self {
            time: time.into(),
            ..self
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
