//! Closing, abandoning and reopening features, whether or not they are tickets.

use indexmap::IndexSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::feature::{self, BacklogStatus, Feature, FeatureState};
use super::ticket::{Parked, Parking};
use super::{Action, Concern, Draft, Mentions, State, ticket};
use crate::error::Result;
use crate::event::{Event, Timestamp};
use crate::text::excerpt;

/// How much the state keeps of the reason for parking a ticket.
const REASON_CHARS: usize = 300;

/// Whether this change of state is one that only the feature's gates can allow.
pub fn needs_gates(feature: &Feature, wanted: FeatureState) -> bool {
    feature.ticket.is_some() && wanted == FeatureState::Closed
}

/// Those of the named features that are not in the `wanted` state. All of them must exist.
pub fn named_to_change(
    state: &State,
    names: &[String],
    wanted: FeatureState,
) -> Result<Vec<Feature>> {
    let distinct: IndexSet<_> = names.iter().collect();

    let mut features = Vec::new();
    for name in distinct {
        let feature = feature::require(state, name)?;
        if feature.state != wanted {
            features.push(feature);
        }
    }
    Ok(features)
}

/// The features that a change of many at once may put in the `wanted` state: the open ones, or to
/// reopen, the others. So it never turns a closed feature into an abandoned one.
pub fn changeable_together(mut features: Vec<Feature>, wanted: FeatureState) -> Vec<Feature> {
    let is_reopening = wanted == FeatureState::Open;

    features.retain(|feature| feature.is_open() != is_reopening);
    features
}

/// The features with no activity after `idle_since` that are to be put in the `wanted` state.
/// Being idle never closes a ticket.
pub fn idle_to_change(
    features: Vec<Feature>,
    idle_since: Timestamp,
    wanted: FeatureState,
) -> Vec<Feature> {
    changeable_together(features, wanted)
        .into_iter()
        .filter(|feature| feature.active <= idle_since)
        .filter(|feature| !needs_gates(feature, wanted))
        .collect()
}

/// The event that puts a feature in the `wanted` state; none if it is there already.
pub fn decide_state(
    feature: &Feature,
    wanted: FeatureState,
    reason: Option<&str>,
) -> Option<Draft> {
    if feature.state == wanted {
        return None;
    }

    let name = Some(feature.name.as_str());
    let reason = reason.map(str::to_owned);
    let draft = match wanted {
        FeatureState::Open => {
            let body = FeatureReopened {
                reason,
                parked: None,
            };
            Draft::new(name, &body)
        }
        FeatureState::Closed => Draft::new(name, &FeatureClosed { reason }),
        FeatureState::Abandoned => Draft::new(name, &FeatureAbandoned { reason }),
    };
    Some(draft)
}

fn set_state(state: &mut State, event: &Event, wanted: FeatureState, parked: Option<Parked>) {
    if ticket::find(state, event.feature()).is_some() {
        ticket::follow_feature(state, event, wanted, parked);
    } else {
        feature::change(state, event, |feature| feature.state = wanted);
    }
}

/// Defines a body that puts its feature in one state. The two differ in nothing else.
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
                set_state(state, event, FeatureState::$state, None);
            }

            fn describe(&self) -> String {
                match &self.reason {
                    Some(reason) => format!("{} the feature: {reason}", $verb),
                    None => format!("{} the feature", $verb),
                }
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

/// Work on the feature goes on after all, or a ticket in progress goes back to the backlog.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct FeatureReopened {
    /// Why.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Present if it was in progress, and was given back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parked: Option<Parking>,
}

impl Action for FeatureReopened {
    fn apply(&self, state: &mut State, event: &Event) {
        let parked = self.parked.as_ref().map(|parking| Parked {
            event: event.hash(),
            outcome: parking.outcome,
            reason: self.reason.as_ref().map(|it| excerpt(it, REASON_CHARS)),
        });

        // Another machine may have closed the ticket meanwhile, and then that stands.
        let is_in_progress = ticket::find(state, event.feature())
            .is_some_and(|ticket| ticket.status == BacklogStatus::InProgress);
        if parked.is_none() || is_in_progress {
            set_state(state, event, FeatureState::Open, parked);
        }
    }

    fn describe(&self) -> String {
        let verb = match self.parked {
            Some(_) => "parked",
            None => "reopened",
        };
        match &self.reason {
            Some(reason) => format!("{verb} the feature: {reason}"),
            None => format!("{verb} the feature"),
        }
    }

    fn blank(&mut self) {
        self.reason = None;
        if let Some(parking) = &mut self.parked {
            parking.output.clear();
        }
    }

    fn mentions(&self) -> Mentions {
        Mentions::none()
    }

    fn bears_on() -> &'static [Concern] {
        &[]
    }
}
