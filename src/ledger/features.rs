//! Listing features, and putting them away.

use std::cmp::Reverse;
use std::time::Duration;

use super::{Ledger, Receipt};
use crate::error::Result;
use crate::event::Timestamp;
use crate::limits;
use crate::model::feature::{self, Feature, FeatureState};
use crate::model::handoff::FeatureSummary;
use crate::model::{Draft, State, lifecycle, ticket};
use crate::project::Project;
use crate::query::stages::decide_close;
use crate::store::Snapshot;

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

        self.change_tickets(|work| {
            let commit = work.checkout.commit.as_deref();
            let drafts = work.ask(|snapshot| {
                let features = which.to_change(&snapshot.state, state)?;
                decide_states(snapshot, &self.project, commit, &features, state, reason)
            })?;

            let mut receipts = Vec::new();
            for draft in drafts {
                let feature = draft.feature.clone();
                receipts.push(Receipt {
                    hash: work.record(draft)?.hash(),
                    feature,
                    views: Vec::new(),
                });
            }

            work.commit()?;
            work.render_changed();
            Ok(receipts)
        })
    }

    /// The features that [`set_feature_state`](Self::set_feature_state) would change.
    pub fn features_to_change(
        &self,
        which: &FeatureSelection,
        state: FeatureState,
    ) -> Result<Vec<FeatureSummary>> {
        let features = self.look(|work| {
            let commit = work.checkout.commit.as_deref();
            work.ask(|snapshot| {
                let features = which.to_change(&snapshot.state, state)?;
                // The events are not wanted, but a gate's refusal is.
                decide_states(snapshot, &self.project, commit, &features, state, None)?;
                Ok(features)
            })
        })?;

        Ok(features.into_iter().map(Into::into).collect())
    }
}

/// The events that put these features in the `wanted` state, where `commit` is checked out.
fn decide_states(
    snapshot: &Snapshot,
    project: &Project,
    commit: Option<&str>,
    features: &[Feature],
    wanted: FeatureState,
    reason: Option<&str>,
) -> Result<Vec<Draft>> {
    let mut drafts = Vec::new();

    for feature in features {
        if lifecycle::needs_gates(feature, wanted) {
            let ticket = ticket::require(&snapshot.state, &feature.name)?;
            let completed = decide_close(snapshot, project, commit, &ticket)?;
            drafts.push(Draft::new(Some(&feature.name), &completed));
        } else if let Some(draft) = lifecycle::decide_state(feature, wanted, reason) {
            drafts.push(draft);
        }
    }

    Ok(drafts)
}
