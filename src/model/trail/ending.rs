//! How a session ended, if it has.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::event::Timestamp;

/// What hosts and their services call a limit on use, in lower case and with spaces.
const LIMIT_WORDS: [&str; 9] = [
    "usage limit",
    "rate limit",
    "billing",
    "quota",
    "credit balance",
    "too many requests",
    "resource exhausted",
    "hit your limit",
    "429",
];

/// How a session ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum EndedBy {
    /// The model's service refused for a limit on use. The host may still be open.
    UsageLimit,
    /// The model's service failed in another way.
    Error,
    /// The host is gone, and did not say that it was ending.
    Killed,
    /// The host said that it was ending.
    Exit,
    /// It has not ended.
    Running,
}

impl EndedBy {
    /// Its name, as in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::UsageLimit => "usage_limit",
            Self::Error => "error",
            Self::Killed => "killed",
            Self::Exit => "exit",
            Self::Running => "running",
        }
    }

    /// The rest of a sentence about a session that was last active at this age. If no hook has
    /// watched it, only its transcript tells, and that does not show whether its host has ended.
    pub(crate) fn in_words(self, age: &str, was_watched: bool) -> String {
        match self {
            Self::UsageLimit => format!("hit a usage limit {age}"),
            Self::Error => format!("was stopped by an error {age}"),
            Self::Killed | Self::Exit if !was_watched => format!("was last active {age}"),
            Self::Killed => {
                format!("was last active {age}, and was then killed or lost its terminal")
            }
            Self::Exit => format!("was last active {age}, and was then closed"),
            Self::Running => format!("is still running, and was last active {age}"),
        }
    }
}

/// The last time that the model's service refused.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub time: Timestamp,
    pub is_a_limit: bool,
    pub message: String,
}

impl Failure {
    pub fn new(cause: &str, message: String, time: Timestamp) -> Self {
        let words = format!("{cause} {message}")
            .to_lowercase()
            .replace('_', " ");
        let is_said = |wanted: &&str| {
            // A number counts only by itself, and not inside a longer one or an id.
            let mut parts = words.split(|c: char| !c.is_alphanumeric());
            parts.any(|part| part == *wanted) || (wanted.contains(' ') && words.contains(wanted))
        };

        Self {
            time,
            is_a_limit: LIMIT_WORDS.iter().any(is_said),
            message,
        }
    }

    pub fn ended_by(&self) -> EndedBy {
        if self.is_a_limit {
            EndedBy::UsageLimit
        } else {
            EndedBy::Error
        }
    }
}

/// The process of a session's host. Ids are reused, so it is known by its id and its start.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HostProcess {
    pub id: u32,
    /// In seconds since 1970.
    pub started: u64,
    /// When the machine started. This lets `started` be recognised after the clock has been set.
    pub booted: u64,
    /// Stands for the machine and the container, outside which the id means nothing.
    pub place: String,
    /// If it is a daemon that terminals attach to, the top of the session's project.
    pub daemon_for: Option<PathBuf>,
}
