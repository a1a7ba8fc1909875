//! Listing features, and putting them away.

use std::cmp::Reverse;
use std::time::Duration;

use crate::error::Result;
use crate::event::Timestamp;
use crate::ledger::{Inputs, Ledger, Receipt};
use crate::limits;
use crate::model::feature::{self, Feature, FeatureState};
use crate::model::handoff::FeatureSummary;
use crate::model::{Draft, State, lifecycle, ticket};
use crate::operation::Context;
use crate::query::stages::decide_close;

/// Which features a change of state is for.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum FeatureSelection {
    /// These, all of which must exist.
    Named(Vec<String>),
    /// Those for which nothing was recorded for this long: open ones, or to reopen, the others.
    Idle(Duration),
}

impl FeatureSelection {
    /// The selected features that are not in the `wanted` state yet.
    fn to_change(&self, state: &State, wanted: FeatureState) -> Result<Vec<Feature>> {
        match self {
            Self::Named(names) => lifecycle::named_to_change(state, names, wanted),
            Self::Idle(age) => {
                let idle_since = Timestamp::now().before(*age);
                Ok(lifecycle::idle_to_change(state, idle_since, wanted))
            }
        }
    }
}

impl Ledger {
    /// Every feature, the most recently active first.
    pub fn features(&self) -> Result<Vec<FeatureSummary>> {
        let mut all = self.query(|snapshot| Ok(feature::all(&snapshot.state)))?;
        all.sort_by_key(|feature| Reverse(feature.active));
        Ok(all.into_iter().map(Into::into).collect())
    }

    /// One feature, if anything was ever recorded for it.
    pub fn feature(&self, name: &str) -> Result<Option<FeatureSummary>> {
        self.query(|snapshot| Ok(feature::find(&snapshot.state, name).map(Into::into)))
    }

    /// Closes, abandons or reopens features, and gives a receipt for each that was not in that
    /// state. One in the backlog must pass its gates to close; only
    /// [`close_feature`](Self::close_feature) also commits it.
    pub fn set_feature_state(
        &self,
        which: &FeatureSelection,
        state: FeatureState,
        reason: Option<&str>,
    ) -> Result<Vec<Receipt>> {
        limits::check_document_size("the reason", reason.map_or(0, str::len))?;

        let inputs = Inputs::for_tickets();
        if matches!(which, FeatureSelection::Idle(_)) && self.is_empty(&inputs)? {
            return Ok(Vec::new());
        }

        let decide = |cx: &Context| {
            let features = which.to_change(cx.state, state)?;
            decide_states(cx, &features, state, reason)
        };
        self.transact(&inputs, decide, |transaction, drafts| {
            transaction.record_all(drafts)
        })
    }

    /// The features that [`set_feature_state`](Self::set_feature_state) would change.
    pub fn features_to_change(
        &self,
        which: &FeatureSelection,
        state: FeatureState,
    ) -> Result<Vec<FeatureSummary>> {
        let features = self.inspect(|cx| {
            let features = which.to_change(cx.state, state)?;
            // The events are not wanted, but a gate's refusal is.
            decide_states(cx, &features, state, None)?;
            Ok(features)
        })?;

        Ok(features.into_iter().map(Into::into).collect())
    }
}

/// The events that put these features in the `wanted` state.
fn decide_states(
    cx: &Context,
    features: &[Feature],
    wanted: FeatureState,
    reason: Option<&str>,
) -> Result<Vec<Draft>> {
    let mut drafts = Vec::new();

    for feature in features {
        if lifecycle::needs_gates(feature, wanted) {
            let ticket = ticket::require(cx.state, &feature.name)?;
            let completed = decide_close(cx.snapshot, cx.project, cx.commit(), &ticket)?;
            drafts.push(Draft::new(Some(&feature.name), &completed));
        } else if let Some(draft) = lifecycle::decide_state(feature, wanted, reason) {
            drafts.push(draft);
        }
    }

    Ok(drafts)
}
