//! The lists in which handoffs are found: by branch, by session, and in order of time.

use serde::{Deserialize, Serialize};

use super::HandoffMark;
use crate::event::{Hash, Order};
use crate::model::feature::{self, Feature};
use crate::model::{Direction, Key, State};

/// How far back a list is searched for one feature.
const RECENT: usize = 16;

/// Where a listed handoff leads.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Listed {
    pub feature: String,
    pub rank: Order,
    #[serde(rename = "line")]
    pub branch: Option<String>,
}

/// Each feature's latest handoff on a branch.
pub(super) fn on_branch(branch: &str) -> Key<Listed> {
    Key::table("line").and(branch)
}

/// Each feature's latest handoff in a session.
pub(super) fn in_session(session: &str) -> Key<Listed> {
    Key::table("session").and(session)
}

/// Each feature's current handoff.
pub(super) fn of_each_feature() -> Key<Listed> {
    Key::table("current")
}

/// Every handoff by rank, or those appended to one JSONL path.
fn timeline(path: Option<&str>) -> Key<Order> {
    Key::table("handoffs").and(path.unwrap_or_default())
}

pub(super) fn add_to_timeline(state: &mut State, path: Option<&str>, rank: Order) {
    state.put(timeline(path).order(rank), rank);
}

/// Up to `limit` handoffs, from the start or after a known one: all of them, or those that were
/// appended to one JSONL path.
pub fn listed_after(
    state: &State,
    path: Option<&str>,
    after: Option<Order>,
    limit: usize,
) -> Vec<Order> {
    match after {
        Some(after) => state.after(&timeline(path), &timeline(path).order(after), limit),
        None => state.scan(&timeline(path), Direction::Ascending, limit),
    }
}

/// Lists a feature's new handoff in place of its `earlier` one.
pub(super) fn list_as_current(
    state: &mut State,
    mark: &HandoffMark,
    earlier: Option<&HandoffMark>,
) {
    if let Some(earlier) = earlier {
        state.remove(of_each_feature().order(earlier.rank));

        // On another branch or in another session, the earlier one is still the latest, and stays.
        if let Some(branch) = &earlier.branch_key
            && earlier.branch_key == mark.branch_key
        {
            state.remove(on_branch(branch).order(earlier.rank));
        }
        if let Some(session) = &earlier.session
            && earlier.session == mark.session
        {
            state.remove(in_session(session).order(earlier.rank));
        }
    }

    let listed = Listed {
        feature: mark.feature.clone(),
        rank: mark.rank,
        branch: mark.branch_key.clone(),
    };
    if let Some(branch) = &mark.branch_key {
        state.put(on_branch(branch).order(mark.rank), listed.clone());
    }
    if let Some(session) = &mark.session {
        state.put(in_session(session).order(mark.rank), listed.clone());
    }
    state.put(of_each_feature().order(mark.rank), listed);
}

/// Takes a handoff that was undone out of the lists, so that nobody is given it again.
pub(in crate::model) fn unlist(state: &mut State, mark: &HandoffMark) {
    state.remove(of_each_feature().order(mark.rank));
    if let Some(branch) = &mark.branch_key {
        state.remove(on_branch(branch).order(mark.rank));
    }
    if let Some(session) = &mark.session {
        state.remove(in_session(session).order(mark.rank));
    }
}

/// The last few handoffs of a list, the latest first.
pub(super) fn recent(state: &State, list: &Key<Listed>) -> Vec<Listed> {
    state.scan(list, Direction::Descending, RECENT)
}

/// The session's latest handoff of an open feature on this branch, else its latest of all. So a
/// session that comes back from a fix on another branch is on its main work again.
pub(super) fn at_hand_in_session(state: &State, session: &str, branch: &str) -> Option<Listed> {
    let written = recent(state, &in_session(session));

    let is_open_here = |listed: &&Listed| {
        listed.branch.as_deref() == Some(branch)
            && feature::find(state, &listed.feature).is_some_and(|feature| feature.is_open())
    };
    written
        .iter()
        .find(is_open_here)
        .or(written.first())
        .cloned()
}

/// The feature that the session is writing handoffs for.
pub fn session_feature(state: &State, session: Option<&str>, branch: &str) -> Option<Feature> {
    let listed = at_hand_in_session(state, session?, branch)?;
    feature::find(state, &listed.feature)
}

/// The session's latest handoff of one feature, or of any.
pub fn latest_in_session(state: &State, session: &str, feature: Option<&str>) -> Option<Order> {
    let is_wanted = |listed: &Listed| feature.is_none_or(|name| listed.feature == name);
    let listed = recent(state, &in_session(session))
        .into_iter()
        .find(is_wanted)?;
    Some(listed.rank)
}

/// The session's latest handoff.
pub fn of_session(state: &State, session: Option<&str>) -> Option<Hash> {
    let listed = state.last(&in_session(session?))?;
    Some(listed.rank.hash)
}

/// The latest handoff on a branch, of any feature.
pub fn latest_on(state: &State, branch: &str) -> Option<Order> {
    state.last(&on_branch(branch)).map(|listed| listed.rank)
}

/// The latest handoff on a branch of each of the last few features, the latest first.
pub fn recent_on(state: &State, branch: &str) -> Vec<Order> {
    let listed = recent(state, &on_branch(branch));
    listed.iter().map(|listed| listed.rank).collect()
}

/// The latest handoff on a branch, if it is this feature's.
pub fn on_this_branch(state: &State, feature: &str, branch: &str) -> Option<Order> {
    state
        .last(&on_branch(branch))
        .filter(|listed| listed.feature == feature)
        .map(|listed| listed.rank)
}

/// The handoff that `plan-progress.md` shows on a branch.
pub fn for_view(state: &State, branch: &str) -> Option<Order> {
    state
        .last(&on_branch(branch))
        .or_else(|| state.last(&of_each_feature()))
        .map(|listed| listed.rank)
}
