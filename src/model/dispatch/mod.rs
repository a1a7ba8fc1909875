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
use strum::IntoStaticStr;

use super::guard::{Access, Permission, Target, WriteRules};
use super::{Direction, Key, State};
use crate::error::{Error, Result};
use crate::event::{Hash, Order, Timestamp};
use crate::text::shell_word;

/// How far a dispatch has got.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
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
        self.into()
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
    /// Where its agent works.
    pub worktree: String,
    /// The session that made it.
    pub made_in: Option<String>,
    /// The session that claimed it.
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
    /// Why the access is refused, and what would allow it. `session_flag` is added to the commands
    /// that it suggests, and `born` tells when the file was created.
    pub fn refusal(
        &self,
        access: Access,
        target: &Target,
        session_flag: &str,
        born: impl FnOnce() -> Option<Timestamp>,
    ) -> Option<String> {
        match access {
            Access::Write => {
                let why = self.allowance.writes.refusal(target)?;
                Some(self.write_refusal(target, &why, session_flag))
            }
            Access::Read if self.may_read(target, born) => None,
            Access::Read => Some(self.read_refusal(target, session_flag)),
        }
    }

    fn may_read(&self, target: &Target, born: impl FnOnce() -> Option<Timestamp>) -> bool {
        let Allowance { reads, writes } = &self.allowance;

        // A listed symlink may lead out of the project, where only the exact path counts.
        let is_listed = target.is_covered_by(reads)
            || target.is_covered_by(&writes.own)
            || reads.contains(&target.real);
        if is_listed || self.is_instruction(target) {
            return true;
        }

        // The agent may read back a file that it could have created.
        writes.refusal(target).is_none() && born().is_some_and(|born| born >= self.since)
    }

    /// Whether it is the agent's definition or part of one of its skills, in any host's folder.
    fn is_instruction(&self, target: &Target) -> bool {
        let path = &target.real;
        let mut skills = self.skills.iter();

        is_named_below(path, "agents", &self.agent)
            || skills.any(|skill| is_named_below(path, "skills", skill))
    }

    fn write_refusal(&self, target: &Target, why: &str, session_flag: &str) -> String {
        let id = &self.id;
        let path = shell_word(&target.real);

        let mut refusal = format!("dispatch {id} may not write {path}: it {why}. ");
        if target.is_inside && !target.is_reserved {
            refusal.push_str(&format!(
                "`handoff dispatch amend {id} --allow-write {path}{session_flag}` widens the \
                 manifest, and "
            ));
        }
        refusal + &self.how_to_cancel(session_flag)
    }

    fn read_refusal(&self, target: &Target, session_flag: &str) -> String {
        let id = &self.id;
        let path = shell_word(&target.real);

        format!(
            "dispatch {id} may not read {path}: it is not in the manifest. \
             `handoff dispatch amend {id} --reference-only {path}{session_flag}` widens it, and {}",
            self.how_to_cancel(session_flag)
        )
    }

    fn how_to_cancel(&self, session_flag: &str) -> String {
        format!(
            "`handoff dispatch cancel {}{session_flag}` ends it",
            self.id
        )
    }
}

/// Whether the path leads through a host's `folder`, and below that through a folder or Markdown
/// file called `name`. A host's folder is at the project's top, or inside a hidden one.
fn is_named_below(path: &str, folder: &str, name: &str) -> bool {
    let mut parts = path.split('/');
    let mut is_at_top = true;
    let mut is_hidden = false;

    while let Some(part) = parts.next() {
        if part == folder && (is_at_top || is_hidden) {
            return parts.any(|below| below.trim_end_matches(".md") == name);
        }
        is_at_top = false;
        is_hidden |= part.starts_with('.');
    }
    false
}

/// How many digits of its first event's hash make a dispatch's id.
const ID_DIGITS: usize = 8;
/// How few of them a command accepts.
const FEWEST_ID_DIGITS: usize = 4;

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

/// The ids of those that came back with a violation, by feature.
fn violated_key() -> Key<String> {
    Key::table("dispatch-violated")
}

/// The ids of those that ended in a worktree, by when.
fn ended_key(worktree: &str) -> Key<String> {
    Key::table("dispatch-ended").and(worktree)
}

/// The ids of those that are out, by the agent that claimed them.
fn bound_key(session: &str, agent_id: Option<&str>) -> Key<String> {
    Key::table("dispatch-bound")
        .and(session)
        .and(agent_id.unwrap_or_default())
}

/// Present for a session that has made a dispatch.
fn dispatcher_key(session: &str) -> Key<bool> {
    Key::table("dispatcher").and(session)
}

pub fn has_dispatched(state: &State, session: &str) -> bool {
    state.last(&dispatcher_key(session)).is_some()
}

pub fn id_of(hash: Hash) -> String {
    format!("{hash:.ID_DIGITS$}")
}

/// The dispatch whose id starts with `id`, or whose first event's hash does.
pub fn require(state: &State, id: &str) -> Result<Record> {
    let start: String = id.trim().to_lowercase().chars().take(ID_DIGITS).collect();

    // A second match is looked for only to tell that the id is ambiguous.
    let mut found = state.scan(&records().starting(&start), Direction::Ascending, 2);
    match found.pop() {
        Some(record) if found.is_empty() && start.len() >= FEWEST_ID_DIGITS => Ok(record),
        _ => Err(Error::not_found(
            format!("`{id}` names no one dispatch"),
            "copy an id from `handoff dispatch list`",
        )),
    }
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
    let id = state.last(&bound_key(session, agent_id))?;
    guard(state, &id)
}

/// Every dispatch, the oldest first.
pub fn all(state: &State) -> Vec<Record> {
    let mut all = state.all(&records());
    all.sort_by_key(|record| record.first);
    all
}

/// The first `limit` dispatches that are out, of one feature or of all.
pub fn out(state: &State, feature: Option<&str>, limit: usize) -> Vec<Record> {
    listed_in(state, out_key(), feature, limit)
}

/// The dispatches that came back with a violation, of one feature or of all.
pub fn violated(state: &State, feature: Option<&str>) -> Vec<Record> {
    listed_in(state, violated_key(), feature, usize::MAX)
}

fn listed_in(
    state: &State,
    mut list: Key<String>,
    feature: Option<&str>,
    limit: usize,
) -> Vec<Record> {
    if let Some(feature) = feature {
        list = list.and(feature);
    }
    with_ids(state, &state.scan(&list, Direction::Ascending, limit))
}

fn with_ids(state: &State, ids: &[String]) -> Vec<Record> {
    ids.iter()
        .filter_map(|id| require(state, id).ok())
        .collect()
}

/// The others that were out in its worktree at some time since it was made.
pub fn overlapping(state: &State, record: &Record) -> Vec<Record> {
    let made = ended_key(&record.worktree).order(record.first);
    let ended_since = state.after(&ended_key(&record.worktree), &made, usize::MAX);

    let mut others = with_ids(state, &ended_since);
    others.extend(out(state, None, usize::MAX));
    others.retain(|other| other.worktree == record.worktree && other.first != record.first);
    others
}
