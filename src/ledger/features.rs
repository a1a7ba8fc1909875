//! Listing features, and putting them away.

use std::time::Duration;

use super::Ledger;
use super::work::Work;
use crate::error::Result;
use crate::event::Timestamp;
use crate::model::Draft;
use crate::model::feature::{self, Feature, FeatureState};
use crate::model::handoff::FeatureSummary;

/// Which features a change of state is for.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum FeatureSelection {
    /// These, all of which must exist.
    Named(Vec<String>),
    /// Those for which nothing was recorded for this long: open ones, or to reopen, the others.
    Idle(Duration),
}

impl Ledger {
    /// Every feature, the most recently active first.
    pub fn features(&self) -> Result<Vec<FeatureSummary>> {
        let mut all = self.query(|snapshot| Ok(feature::all(&snapshot.state)))?;
        all.sort_by_key(|feature| std::cmp::Reverse(feature.active));
        Ok(all.into_iter().map(Into::into).collect())
    }

    /// One feature, if anything was ever recorded for it.
    pub fn feature(&self, name: &str) -> Result<Option<FeatureSummary>> {
        self.query(|snapshot| Ok(feature::find(&snapshot.state, name).map(Into::into)))
    }

    /// Closes, abandons or reopens features, and gives a receipt for each that was not in that state.
    /// One in the backlog must pass its gates to close; only [`close_feature`](Self::close_feature) also commits it.
    pub fn set_feature_state(
        &self,
        which: &FeatureSelection,
        state: FeatureState,
        reason: Option<&str>,
    ) -> Result<Vec<super::Receipt>> {
        reason.map_or(Ok(()), |reason| {
            crate::limits::check_document_size("the reason", reason.len())
        })?;
        self.change_tickets(|work| {
            let mut receipts = Vec::new();
            for feature in work.to_change(which, state)? {
                let Some(mut draft) = feature::decide_state(&feature, state, reason) else {
                    continue;
                };
                if feature.ticket.is_some() && state == FeatureState::Closed {
                    draft = Draft::new(
                        Some(&feature.name),
                        &work.decide_close(&work.ticket(Some(&feature.name))?)?,
                    );
                }
                receipts.push(super::Receipt {
                    hash: work.record(draft)?.hash(),
                    feature: Some(feature.name),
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
        let work = self.reading()?;
        let features = work.to_change(which, state).and_then(|features| {
            let mut gated = features
                .iter()
                .filter(|feature| feature.ticket.is_some() && state == FeatureState::Closed);
            gated.try_for_each(|feature| {
                work.decide_close(&work.ticket(Some(&feature.name))?)
                    .map(drop)
            })?;
            Ok(features)
        });
        Ok(work.finish(features)?.into_iter().map(Into::into).collect())
    }
}

impl Work<'_> {
    fn to_change(&self, which: &FeatureSelection, wanted: FeatureState) -> Result<Vec<Feature>> {
        let mut features: Vec<_> = self.ask(|snapshot| match which {
            FeatureSelection::Named(names) => {
                let distinct: indexmap::IndexSet<_> = names.iter().collect();
                distinct
                    .into_iter()
                    .map(|name| feature::require(&snapshot.state, name))
                    .collect()
            }
            FeatureSelection::Idle(age) => {
                let since = Timestamp::now().before(*age);
                let is_meant = |feature: &Feature| {
                    feature.active <= since
                        && (feature.is_open() || wanted == FeatureState::Open)
                        && (feature.ticket.is_none() || wanted != FeatureState::Closed)
                };
                Ok(feature::all(&snapshot.state)
                    .into_iter()
                    .filter(is_meant)
                    .collect())
            }
        })?;
        features.retain(|feature| feature.state != wanted);
        Ok(features)
    }
}
