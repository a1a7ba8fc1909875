//! The little that the state keeps of a handoff, and the key of the branch that it is on.

use serde::{Deserialize, Serialize};

use super::Status;
use crate::event::{Order, Timestamp};

/// Enough of a handoff to choose it and list it. Its text is read from the log.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct HandoffMark {
    pub feature: String,
    /// Its place among handoffs: its event's, or for an import its original time.
    pub rank: Order,
    pub time: Timestamp,
    pub line: Option<String>,
    pub session: Option<String>,
    pub task: String,
    pub status: Status,
}

impl HandoffMark {
    pub const TASK_CHARS: usize = 120;

    pub fn branch(&self) -> Option<&str> {
        self.line.as_deref().filter(|line| !line.starts_with(':'))
    }
}

/// A line of work: a branch, or a working tree that has none. No branch's name holds a colon.
pub fn branch_key(branch: Option<&str>, worktree: Option<&str>) -> String {
    branch.map_or_else(
        || format!(":{}", worktree.unwrap_or_default()),
        str::to_owned,
    )
}
