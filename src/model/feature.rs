//! Features: the pieces of work that events belong to, and whether each is still open.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::handoff::HandoffMark;
use super::ticket::{self, BacklogStatus};
use super::{Action, Concern, Direction, Draft, Key, Mentions, State};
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

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Feature {
    pub name: String,
    pub state: FeatureState,
    pub active: Timestamp,
    pub handoff: Option<HandoffMark>,
    /// The handoffs that no other follows. More than one means that they were written apart.
    pub heads: Vec<Hash>,
    /// Its status and title, if it is in the backlog.
    pub ticket: Option<(BacklogStatus, String)>,
}

fn features() -> Key<Feature> {
    Key::table("feature")
}

/// Open features by their latest handoff: all of them, or those on one line of work.
fn open_list(line: Option<&str>) -> Key<String> {
    Key::table("open").and(line.unwrap_or_default())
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
pub fn open(state: &State, line: Option<&str>, limit: usize) -> Vec<Feature> {
    let names = state.scan(&open_list(line), Direction::Descending, limit);
    names.iter().filter_map(|name| find(state, name)).collect()
}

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
    let (before, after) = state.update(features().and(name), |feature| {
        let before = feature.listings();
        change(feature);
        (before, feature.listings())
    });
    before.into_iter().for_each(|key| state.remove(key));
    after
        .into_iter()
        .for_each(|key| state.put(key, name.clone()));
}

impl Feature {
    pub fn is_open(&self) -> bool {
        self.state == FeatureState::Open
    }

    fn listings(&self) -> Vec<Key<String>> {
        let Some(mark) = self.handoff.as_ref().filter(|_| self.is_open()) else {
            return Vec::new();
        };
        let lines = std::iter::once(None).chain(mark.line.as_deref().map(Some));
        lines.map(|line| open_list(line).order(mark.rank)).collect()
    }
}

/// The event that puts a feature in the `wanted` state; none if it is there already.
pub fn decide_state(
    feature: &Feature,
    wanted: FeatureState,
    reason: Option<&str>,
) -> Option<Draft> {
    let (name, reason) = (Some(feature.name.as_str()), reason.map(str::to_owned));
    (feature.state != wanted).then(|| match wanted {
        FeatureState::Open => Draft::new(name, &FeatureReopened { reason }),
        FeatureState::Closed => Draft::new(name, &FeatureClosed { reason }),
        FeatureState::Abandoned => Draft::new(name, &FeatureAbandoned { reason }),
    })
}

macro_rules! state_change {
    ($(#[$doc:meta])* $body:ident, $state:ident, $verb:literal) => {
        $(#[$doc])*
        #[derive(Serialize, Deserialize, JsonSchema)]
        pub struct $body {
            /// Why.
            #[serde(default, skip_serializing_if = "Option::is_none")]
            reason: Option<String>,
        }

        impl Action for $body {
            fn apply(&self, state: &mut State, event: &Event) {
                match ticket::find(state, event.feature()) {
                    Some(_) => ticket::follow(state, event, FeatureState::$state),
                    None => change(state, event, |feature| feature.state = FeatureState::$state),
                }
            }

            fn describe(&self) -> String {
                let reason = self.reason.as_ref().map(|reason| format!(": {reason}"));
                format!("{} the feature{}", $verb, reason.unwrap_or_default())
            }

            fn blank(&mut self) {
                self.reason = None;
            }

            fn mentions(&self) -> Mentions {
                Mentions::none()
            }

            fn bears_on() -> &'static [Concern] {
                &[]
            }
        }
    };
}

state_change!(
    /// The feature is finished.
    FeatureClosed,
    Closed,
    "closed"
);
state_change!(
    /// The feature is given up.
    FeatureAbandoned,
    Abandoned,
    "abandoned"
);
state_change!(
    /// Work on the feature goes on after all.
    FeatureReopened,
    Open,
    "reopened"
);
