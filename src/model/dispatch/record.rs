//! What the state keeps of a dispatch.

use serde::{Deserialize, Serialize};

use crate::event::{Hash, Order, Timestamp};
use crate::model::duties::Identity;
use crate::model::guard::{Permission, Target};

/// How far a dispatch has got.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DispatchState {
    /// No agent has claimed it.
    #[default]
    Open,
    /// An agent works on it.
    Claimed,
    /// The work came back.
    Returned,
    /// The work came back, having changed what it must not.
    Violated,
    /// The verification agent approved.
    Verified,
    /// The verification agent did not.
    Rejected,
    /// It was called off.
    Cancelled,
}

impl DispatchState {
    /// The state's name, as in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Claimed => "claimed",
            Self::Returned => "returned",
            Self::Violated => "violated",
            Self::Verified => "verified",
            Self::Rejected => "rejected",
            Self::Cancelled => "cancelled",
        }
    }

    /// Whether its agent may still be at work.
    pub fn is_out(self) -> bool {
        matches!(self, Self::Open | Self::Claimed)
    }

    /// Whether it can be amended: it is out, or came back with a violation.
    pub(crate) fn is_unsettled(self) -> bool {
        self.is_out() || self == Self::Violated
    }

    /// Whether its work can come back, for the first time or again.
    pub(crate) fn is_returnable(self) -> bool {
        !matches!(self, Self::Verified | Self::Cancelled)
    }
}

/// A dispatch in a line.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DispatchSummary {
    /// The id that commands take: the start of its first event's hash.
    pub id: String,
    /// Its feature.
    pub feature: String,
    /// The kind of agent.
    pub agent: String,
    /// The start of its task.
    pub task: String,
    /// How far it has got.
    pub state: DispatchState,
    /// The estimated size of its reading list.
    pub estimated_tokens: u64,
    /// How many tokens it may read.
    pub token_budget: u64,
    /// When it was made.
    pub created: Timestamp,
    /// Who claimed it.
    pub claimed_by: Option<String>,
    /// The verification agent's word.
    pub verdict: Option<String>,
}

impl DispatchSummary {
    /// What a dispatch that is no longer out answers, whatever the path.
    pub(crate) fn allows_nothing(&self, target: Target) -> Permission {
        target.permission(Some(format!(
            "dispatch {} is {}, and allows nothing more",
            self.id,
            self.state.as_str()
        )))
    }
}

/// What the state keeps of a dispatch. Its long parts stay in the events that it points to.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Record {
    pub summary: DispatchSummary,
    /// The event that made it.
    pub first: Order,
    /// The event that holds its terms as they stand.
    pub terms: Hash,
    /// The event that holds the baseline of its worktree.
    pub baseline: Hash,
    /// The event of its latest return.
    pub returned: Option<Hash>,
    /// The event of the verdict on that return.
    pub verified: Option<Hash>,
    /// Where its agent works.
    pub worktree: String,
    /// The session that made it.
    pub made_in: Option<String>,
    /// The session that claimed it.
    pub session: Option<String>,
    /// The host's id for the subagent.
    pub agent_id: Option<String>,
    pub was_claimed: bool,
    /// Whether its latest return changed any file. A dispatch that only verifies changes none.
    pub has_changed_files: bool,
}

impl Record {
    /// Who did its work, as far as that can be told from anyone else. A subagent shares its session
    /// with whoever dispatched it.
    pub fn worker(&self) -> Identity {
        let is_a_subagent = self.agent_id.is_some() || self.session == self.made_in;
        Identity {
            actor: self.summary.claimed_by.clone(),
            session: if is_a_subagent {
                None
            } else {
                self.session.clone()
            },
        }
    }

    /// Whether someone in `worktree` can call it off. What has come back and is to be kept cannot
    /// be, unless it lies in another worktree and may never be merged.
    pub fn is_cancellable_from(&self, worktree: &str) -> bool {
        match self.summary.state {
            DispatchState::Cancelled => false,
            DispatchState::Returned | DispatchState::Verified => self.worktree != worktree,
            _ => true,
        }
    }
}

/// Whether two names are both known, and differ.
pub(super) fn names_differ(known: Option<&str>, given: Option<&str>) -> bool {
    known.is_some() && given.is_some() && known != given
}
