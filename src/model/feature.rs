//! Features: the pieces of work that events belong to, and whether each is still open.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::handoff::HandoffMark;
use super::{Direction, Key, State};
use crate::error::{Error, Result};
use crate::event::{Event, Hash, Timestamp};

/// Whether a feature is still being worked on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FeatureState {
    /// Work goes on.
    #[default]
    Open,
    /// Finished, by a done handoff or by `feature close`.
    Closed,
    /// Given up.
    Abandoned,
}

impl FeatureState {
    /// The state's name, as in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Closed => "closed",
            Self::Abandoned => "abandoned",
        }
    }
}

/// How far a ticket has got.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum BacklogStatus {
    /// It waits in the backlog.
    #[default]
    Pending,
    /// It was started in some worktree.
    InProgress,
    /// It is closed.
    Done,
    /// It was given up.
    Abandoned,
}

impl BacklogStatus {
    /// The status's name, as in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::InProgress => "in_progress",
            Self::Done => "done",
            Self::Abandoned => "abandoned",
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Feature {
    pub name: String,
    pub state: FeatureState,
    /// When something was last recorded for it.
    pub active: Timestamp,
    /// Its current handoff.
    pub handoff: Option<HandoffMark>,
    /// The handoffs that no other follows. More than one means that they were written apart.
    pub heads: Vec<Hash>,
    /// Its status and title, if it is in the backlog.
    pub ticket: Option<(BacklogStatus, String)>,
}

fn features() -> Key<Feature> {
    Key::table("feature")
}

/// The names of open features, ordered by their latest handoff: all, or those of one branch.
fn open_list(branch: Option<&str>) -> Key<String> {
    Key::table("open").and(branch.unwrap_or_default())
}

/// The names of the open features whose handoffs are held up, in the same order.
fn held_up_list() -> Key<String> {
    Key::table("held-up")
}

pub fn find(state: &State, name: &str) -> Option<Feature> {
    state.get(&features().and(name))
}

pub fn require(state: &State, name: &str) -> Result<Feature> {
    find(state, name).ok_or_else(|| {
        Error::not_found(
            format!("there is no feature `{name}`"),
            "run `handoff feature list --all` to see the names",
        )
    })
}

pub fn all(state: &State) -> Vec<Feature> {
    state.all(&features())
}

/// Open features that have a handoff, the most recently handed off first.
pub fn open(state: &State, branch: Option<&str>, limit: usize) -> Vec<Feature> {
    let names = state.scan(&open_list(branch), Direction::Descending, limit);
    names.iter().filter_map(|name| find(state, name)).collect()
}

/// Open features whose handoff is blocked or names a blocker, the most recently handed off first.
pub fn held_up(state: &State) -> Vec<Feature> {
    let names = state.scan(&held_up_list(), Direction::Descending, usize::MAX);
    names.iter().filter_map(|name| find(state, name)).collect()
}

/// Makes the event's feature known, and active at `time` unless it was active later.
pub(super) fn note_activity(state: &mut State, event: &Event, time: Timestamp) {
    if let Some(name) = &event.header().feature {
        state.update(features().and(name), |feature| {
            feature.name.clone_from(name);
            feature.active = feature.active.max(time);
        });
    }
}

/// Changes the event's feature and keeps the lists of open features in step.
pub(super) fn change(state: &mut State, event: &Event, change: impl FnOnce(&mut Feature)) {
    let Some(name) = &event.header().feature else {
        return;
    };

    let mut old_listings = Vec::new();
    let new_listings = state.update(features().and(name), |feature| {
        old_listings = feature.listings();
        change(feature);
        feature.listings()
    });

    for key in old_listings {
        state.remove(key);
    }
    for key in new_listings {
        state.put(key, name.clone());
    }
}

impl Feature {
    pub fn is_open(&self) -> bool {
        self.state == FeatureState::Open
    }

    /// Its keys in the lists of open features.
    fn listings(&self) -> Vec<Key<String>> {
        let Some(handoff) = &self.handoff else {
            return Vec::new();
        };
        if !self.is_open() {
            return Vec::new();
        }

        let mut keys = vec![open_list(None).order(handoff.rank)];
        if let Some(branch) = &handoff.branch_key {
            keys.push(open_list(Some(branch)).order(handoff.rank));
        }
        if handoff.is_held_up {
            keys.push(held_up_list().order(handoff.rank));
        }
        keys
    }
}
