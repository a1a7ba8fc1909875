//! Closing, abandoning and reopening features, whether or not they are tickets.

use indexmap::IndexSet;

use super::State;
use super::feature::{self, Feature, FeatureState};
use crate::error::Result;
use crate::event::Timestamp;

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

/// The features with no activity after `idle_since` that are to be put in the `wanted` state.
/// Being idle never closes a ticket, and never turns a closed feature into an abandoned one.
pub fn idle_to_change(state: &State, idle_since: Timestamp, wanted: FeatureState) -> Vec<Feature> {
    let is_reopening = wanted == FeatureState::Open;

    feature::all(state)
        .into_iter()
        .filter(|feature| feature.active <= idle_since)
        .filter(|feature| feature.is_open() != is_reopening)
        .filter(|feature| !needs_gates(feature, wanted))
        .collect()
}
