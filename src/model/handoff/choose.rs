//! Which handoff a reader gets.

use serde::{Deserialize, Serialize};

use super::Status;
use crate::error::{Error, Result};
use crate::event::{Order, Timestamp};
use crate::model::feature::{self, Feature};
use crate::model::{Direction, Key, State};
use crate::text::shell_flag;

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

/// Why a handoff was chosen.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Choice {
    /// Its feature was named.
    Feature,
    /// This session wrote its feature last.
    Session,
    /// It is the latest on this branch.
    Branch,
    /// Nothing closer was found, and it is the latest of all.
    Latest,
}

/// A line of work: a branch, or a working tree that has none. No branch's name holds a colon.
pub fn branch_key(branch: Option<&str>, worktree: Option<&str>) -> String {
    branch.map_or_else(
        || format!(":{}", worktree.unwrap_or_default()),
        str::to_owned,
    )
}

/// Where a listed handoff leads.
#[derive(Clone, Serialize, Deserialize)]
struct Listed {
    feature: String,
    rank: Order,
    line: Option<String>,
}

fn on_line(line: &str) -> Key<Listed> {
    Key::table("line").and(line)
}

fn in_session(session: &str) -> Key<Listed> {
    Key::table("session").and(session)
}

fn current_ones() -> Key<Listed> {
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

/// The handoff to resume, with its feature.
pub fn choose(
    state: &State,
    named: Option<&str>,
    session: Option<&str>,
    line: &str,
) -> Result<(Feature, Order, Choice)> {
    if let Some(name) = named {
        let feature = feature::require(state, name)?;
        let rank = feature
            .handoff
            .as_ref()
            .map(|mark| mark.rank)
            .ok_or_else(|| {
                let hint = format!(
                    "write one with `handoff write {} --task …`",
                    shell_flag("--feature", name)
                );
                Error::not_found(format!("feature `{name}` has no handoff"), hint)
            })?;
        return Ok((feature, rank, Choice::Feature));
    }
    let candidates = [
        (session.map(in_session), Choice::Session, Some(line)),
        (Some(on_line(line)), Choice::Branch, Some(line)),
        (Some(current_ones()), Choice::Latest, None),
    ];
    for (list, choice, open_on) in candidates {
        let Some(listed) = list.and_then(|list| state.last(&list)) else {
            continue;
        };
        let Some(feature) = feature::find(state, &listed.feature) else {
            continue;
        };
        let Some(current) = &feature.handoff else {
            continue;
        };
        // Someone put the feature away by hand, so work that is still open comes first.
        if !feature.is_open() && current.status != Status::Done {
            if choice == Choice::Session {
                continue;
            }
            if let Some(open) = feature::open(state, open_on, 1).pop()
                && let Some(rank) = open.handoff.as_ref().map(|mark| mark.rank)
            {
                return Ok((open, rank, choice));
            }
        }
        // Another session may have carried the work on since, on the same line.
        let rank = if current.line == listed.line {
            current.rank
        } else {
            listed.rank
        };
        return Ok((feature, rank, choice));
    }
    Err(Error::not_found(
        "there is no handoff to resume",
        "write one with `handoff write --task \"…\"`",
    ))
}
