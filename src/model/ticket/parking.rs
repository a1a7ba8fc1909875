//! Giving a ticket back to the backlog.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::event::Hash;

/// What became of a feature in an unattended run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RunOutcome {
    /// It passed its gates, and is closed.
    Done,
    /// A gate or a check sent it back once more than the retries allow.
    Rejected,
    /// Its runner failed, or did something that its stage may not.
    Failed,
    /// Its runner was ended at the timeout.
    TimedOut,
    /// A stage asked for a file or an answer.
    Blocked,
    /// It was not started, since it waits for something.
    Skipped,
}

impl RunOutcome {
    /// The outcome's name, as in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Done => "done",
            Self::Rejected => "rejected",
            Self::Failed => "failed",
            Self::TimedOut => "timed_out",
            Self::Blocked => "blocked",
            Self::Skipped => "skipped",
        }
    }

    pub(crate) fn in_words(self) -> String {
        self.as_str().replace('_', " ")
    }
}

/// How a feature that was in progress came to be given back.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Parking {
    /// What became of it, if an unattended run parked it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outcome: Option<RunOutcome>,
    /// The last lines that its runner or its failing check printed.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub output: String,
}

/// What the state keeps of that, until the ticket starts again.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Parked {
    pub event: Hash,
    pub outcome: Option<RunOutcome>,
    /// The start of the reason.
    pub reason: Option<String>,
}

impl Parked {
    /// Whether the work went wrong, so that the next try had better not build on it.
    pub fn went_wrong(&self) -> bool {
        self.outcome.is_some_and(|it| it != RunOutcome::Blocked)
    }

    pub fn in_words(&self) -> String {
        let mut text = "parked".to_owned();
        if let Some(outcome) = self.outcome {
            text += &format!(" ({})", outcome.in_words());
        }
        if let Some(reason) = &self.reason {
            text += &format!(": {reason}");
        }
        text
    }
}
