//! The little that the state keeps of a handoff, and the key of the branch that it is on.

use serde::{Deserialize, Serialize};

use super::Status;
use crate::event::{Hash, Order, Timestamp};
use crate::text::excerpt;

/// Starts the key of a worktree that is on no branch. Git allows no colon in a branch's name.
const WORKTREE_SIGN: char = ':';

/// Enough of a handoff to choose it and list it. Its text is read from the log.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct HandoffMark {
    pub feature: String,
    /// Its place among handoffs: its event's, or for an import its original time.
    pub rank: Order,
    pub time: Timestamp,
    /// The [`branch_key`] of where it was written; none for an import that names no branch.
    #[serde(rename = "line")]
    pub branch_key: Option<String>,
    pub session: Option<String>,
    /// The start of its task.
    pub task: String,
    /// The [`hash_of_long_task`](Self::hash_of_long_task), which tells apart two that start alike.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task_hash: Option<Hash>,
    pub status: Status,
    /// Whether it says that it is blocked, or names a blocker.
    pub is_held_up: bool,
}

impl HandoffMark {
    pub const TASK_CHARS: usize = 120;

    /// `None` for a task that a mark holds whole.
    pub fn hash_of_long_task(task: &str) -> Option<Hash> {
        let line = excerpt(task, usize::MAX);
        (line.chars().count() > Self::TASK_CHARS).then(|| Hash::of(line))
    }

    /// Whether this is its task, word for word.
    pub fn has_task(&self, task: &str) -> bool {
        self.task == excerpt(task, Self::TASK_CHARS)
            && self.task_hash == Self::hash_of_long_task(task)
    }

    /// The name of the branch that it was written on, if that was a real one.
    pub fn branch(&self) -> Option<&str> {
        branch_name(self.branch_key.as_deref()?)
    }
}

/// The branch that a [`branch_key`] names, if it is a real one.
pub(super) fn branch_name(key: &str) -> Option<&str> {
    (!key.starts_with(WORKTREE_SIGN)).then_some(key)
}

/// The key under which handoffs are listed by branch. A worktree that is on no branch, or outside
/// git, counts as a branch of its own. Wherever the model takes a `branch`, it takes such a key.
pub fn branch_key(branch: Option<&str>, worktree: Option<&str>) -> String {
    match branch {
        Some(branch) => branch.to_owned(),
        None => format!("{WORKTREE_SIGN}{}", worktree.unwrap_or_default()),
    }
}
