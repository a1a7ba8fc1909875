//! Dispatches: a manifest handed to a subagent, and what came back.

pub mod amend;
mod bodies;
pub mod decide;
mod manifest;
pub mod returns;
pub mod terms;

pub use bodies::{
    DispatchAmended, DispatchCancelled, DispatchClaimed, DispatchCreated, DispatchReturned,
    DispatchVerified, Terms,
};
pub use manifest::{Manifest, ManifestFiles, default_budget};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::guard::{Access, Permission, Target, WriteRules};
use super::{Key, State};
use crate::error::{Error, Result};
use crate::event::{Hash, Order, Timestamp};
use crate::text::shell_word;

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

    /// Whether it can be amended or cancelled: it is out, or came back with a violation.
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

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Record {
    pub summary: DispatchSummary,
    pub first: Order,
    /// The events that hold its manifest, its baseline and its return.
    pub terms: Hash,
    pub baseline: Hash,
    pub returned: Option<Hash>,
    pub worktree: String,
    /// The sessions that made it, and that claimed it.
    pub made_in: Option<String>,
    pub session: Option<String>,
    /// The host's id for the subagent.
    pub agent_id: Option<String>,
}

/// What a manifest lets its agent do, with the targets of symlinks listed beside them.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Allowance {
    /// What it may read.
    pub reads: Vec<String>,
    /// Where it may write.
    pub writes: WriteRules,
}

/// All that the guard needs of a dispatch that is out.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct DispatchGuard {
    pub id: String,
    pub feature: String,
    pub agent: String,
    pub skills: Vec<String>,
    pub token_budget: u64,
    pub allowance: Allowance,
    /// A file that is younger than this may be the agent's own.
    pub since: Timestamp,
}

impl DispatchGuard {
    /// Why the access is refused, and what would allow it. `born` is when the file was created.
    pub fn refusal(
        &self,
        access: Access,
        target: &Target,
        session_flag: &str,
        born: impl FnOnce() -> Option<Timestamp>,
    ) -> Option<String> {
        let (id, path) = (&self.id, shell_word(&target.real));
        let ending = format!("`handoff dispatch cancel {id}{session_flag}` ends it");
        if access == Access::Write {
            let why = self.allowance.writes.refusal(target)?;
            let widen = if target.is_inside && !target.is_reserved {
                format!(
                    "`handoff dispatch amend {id} --allow-write {path}{session_flag}` widens the manifest, and "
                )
            } else {
                String::new()
            };
            return Some(format!(
                "dispatch {id} may not write {path}: it {why}. {widen}{ending}"
            ));
        }
        let is_listed = target.is_covered_by(&self.allowance.reads)
            || target.is_covered_by(&self.allowance.writes.own)
            || self.allowance.reads.contains(&target.real);
        let is_own = || {
            self.allowance.writes.refusal(target).is_none()
                && born().is_some_and(|born| born >= self.since)
        };
        (!is_listed && !self.is_instruction(target) && !is_own()).then(|| {
            format!("dispatch {id} may not read {path}: it is not in the manifest. `handoff dispatch amend {id} --reference-only {path}{session_flag}` widens it, and {ending}")
        })
    }

    /// Whether it is the agent's definition or part of one of its skills, in any host's folder.
    fn is_instruction(&self, target: &Target) -> bool {
        let parts: Vec<_> = target.real.split('/').collect();
        let is_named_below = |folder: &str, name: &String| {
            let start = parts.iter().enumerate().position(|(at, part)| {
                *part == folder && (at == 0 || parts[..at].iter().any(|part| part.starts_with('.')))
            });
            start.is_some_and(|start| {
                parts[start + 1..]
                    .iter()
                    .any(|part| part.trim_end_matches(".md") == name)
            })
        };
        is_named_below("agents", &self.agent)
            || self
                .skills
                .iter()
                .any(|skill| is_named_below("skills", skill))
    }
}

fn records() -> Key<Record> {
    Key::table("dispatch")
}

fn guard_key(id: &str) -> Key<DispatchGuard> {
    Key::table("dispatch-guard").and(id)
}

/// The ids of those that are out, by feature.
fn out_key() -> Key<String> {
    Key::table("dispatch-out")
}

/// The ids of those that ended in a worktree, by when.
fn ended_key(worktree: &str) -> Key<String> {
    Key::table("dispatch-ended").and(worktree)
}

fn bound_key(session: &str, agent_id: Option<&str>) -> Key<String> {
    Key::table("dispatch-bound")
        .and(session)
        .and(agent_id.unwrap_or_default())
}

fn dispatcher_key(session: &str) -> Key<bool> {
    Key::table("dispatcher").and(session)
}

pub fn has_dispatched(state: &State, session: &str) -> bool {
    state.last(&dispatcher_key(session)).is_some()
}

pub fn id_of(hash: Hash) -> String {
    format!("{hash:.8}")
}

/// The dispatch whose id starts with `id`, or whose first event's hash does.
pub fn require(state: &State, id: &str) -> Result<Record> {
    let start: String = id.trim().to_lowercase().chars().take(8).collect();
    let mut found = state.scan(&records().starting(&start), super::Direction::Ascending, 2);
    found
        .pop()
        .filter(|_| found.is_empty() && start.len() >= 4)
        .ok_or_else(|| {
            Error::not_found(
                format!("`{id}` names no one dispatch"),
                "copy an id from `handoff dispatch list`",
            )
        })
}

pub fn guard(state: &State, id: &str) -> Option<DispatchGuard> {
    state.last(&guard_key(id))
}

/// The guard of the dispatch that this agent of this session has claimed last.
pub fn guard_of_agent(
    state: &State,
    session: &str,
    agent_id: Option<&str>,
) -> Option<DispatchGuard> {
    guard(state, &state.last(&bound_key(session, agent_id))?)
}

/// Every dispatch, the oldest first.
pub fn all(state: &State) -> Vec<Record> {
    let mut all = state.all(&records());
    all.sort_by_key(|record| record.first);
    all
}

pub fn out(state: &State, feature: Option<&str>, limit: usize) -> Vec<Record> {
    let ids = state.scan(
        &feature.into_iter().fold(out_key(), Key::and),
        super::Direction::Ascending,
        limit,
    );
    ids.iter()
        .filter_map(|id| require(state, id).ok())
        .collect()
}

fn violated_key() -> Key<String> {
    Key::table("dispatch-violated")
}

pub fn violated(state: &State, feature: Option<&str>) -> Vec<Record> {
    state
        .all(&feature.into_iter().fold(violated_key(), Key::and))
        .iter()
        .filter_map(|id| require(state, id).ok())
        .collect()
}

/// The others that were out in its worktree at some time since it was made.
pub fn overlapping(state: &State, record: &Record) -> Vec<Record> {
    let ended = state.after(
        &ended_key(&record.worktree),
        &ended_key(&record.worktree).order(record.first),
        usize::MAX,
    );
    let others = ended
        .iter()
        .filter_map(|id| require(state, id).ok())
        .chain(out(state, None, usize::MAX));
    others
        .filter(|other| other.worktree == record.worktree && other.first != record.first)
        .collect()
}
