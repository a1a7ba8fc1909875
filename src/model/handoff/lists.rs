//! The lists in which handoffs are found: by branch, by session, and in order of time.

use serde::{Deserialize, Serialize};

use super::HandoffMark;
use crate::event::Order;
use crate::model::feature::{self, Feature};
use crate::model::{Direction, Key, State};

/// Where a listed handoff leads.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Listed {
    pub feature: String,
    pub rank: Order,
    pub line: Option<String>,
}

pub(super) fn on_line(line: &str) -> Key<Listed> {
    Key::table("line").and(line)
}

pub(super) fn in_session(session: &str) -> Key<Listed> {
    Key::table("session").and(session)
}

pub(super) fn current_ones() -> Key<Listed> {
    Key::table("current")
}

/// Every handoff by rank, or those appended to one JSONL path.
fn timeline(path: Option<&str>) -> Key<Order> {
    Key::table("handoffs").and(path.unwrap_or_default())
}

pub(super) fn list_at(state: &mut State, path: Option<&str>, rank: Order) {
    state.put(timeline(path).order(rank), rank);
}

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

pub(super) fn list_as_current(
    state: &mut State,
    mark: &HandoffMark,
    earlier: Option<&HandoffMark>,
) {
    let listed = Listed {
        feature: mark.feature.clone(),
        rank: mark.rank,
        line: mark.line.clone(),
    };
    // An earlier entry in another list stays: it is still that line's or session's latest.
    if let Some(earlier) = earlier {
        state.remove(current_ones().order(earlier.rank));
        if let Some(line) = earlier.line.as_ref().filter(|_| earlier.line == mark.line) {
            state.remove(on_line(line).order(earlier.rank));
        }
        if let Some(session) = earlier
            .session
            .as_ref()
            .filter(|_| earlier.session == mark.session)
        {
            state.remove(in_session(session).order(earlier.rank));
        }
    }
    let lists = [
        Some(current_ones()),
        mark.line.as_deref().map(on_line),
        mark.session.as_deref().map(in_session),
    ];
    for list in lists.into_iter().flatten() {
        state.put(list.order(mark.rank), listed.clone());
    }
}

/// The feature that the session last wrote a handoff for.
pub fn session_feature(state: &State, session: Option<&str>) -> Option<Feature> {
    feature::find(state, &state.last(&in_session(session?))?.feature)
}

/// The session's latest handoff.
pub fn of_session(state: &State, session: Option<&str>) -> Option<crate::event::Hash> {
    Some(state.last(&in_session(session?))?.rank.hash)
}

pub fn latest_on(state: &State, line: &str) -> Option<Order> {
    state.last(&on_line(line)).map(|listed| listed.rank)
}

/// The latest handoff on a line of work, if it is this feature's.
pub fn on_this_branch(state: &State, feature: &str, line: &str) -> Option<Order> {
    state
        .last(&on_line(line))
        .filter(|listed| listed.feature == feature)
        .map(|listed| listed.rank)
}

/// The handoff that `plan-progress.md` shows on a line of work.
pub fn for_view(state: &State, line: &str) -> Option<Order> {
    state
        .last(&on_line(line))
        .or_else(|| state.last(&current_ones()))
        .map(|listed| listed.rank)
}
