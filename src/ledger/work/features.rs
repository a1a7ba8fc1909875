//! Listing features, and putting them away.

use std::cmp::Reverse;
use std::time::Duration;

use indexmap::IndexMap;

use crate::error::{Error, Result};
use crate::event::Timestamp;
use crate::ledger::{Inputs, Ledger, Receipt};
use crate::limits;
use crate::model::feature::{self, Feature, FeatureState};
use crate::model::handoff::{Earlier, FeatureSummary, Field, RecordedHandoff};
use crate::model::{Draft, lifecycle, ticket};
use crate::operation::Context;
use crate::project::drift::Merge;
use crate::project::git::Repository;
use crate::prompt::brief::asks_for_the_merge;
use crate::query::handoff::current_handoff;
use crate::query::stages::{decide_close, require_dispatches_settled};
use crate::query::write_notes::note_list;
use crate::text::shell_flag;

/// Which features a change of state is for.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum FeatureSelection {
    /// These, all of which must exist.
    Named(Vec<String>),
    /// Those for which nothing was recorded for this long: open ones, or to reopen, the others.
    Idle(Duration),
    /// Those whose branch was merged into the trunk after their last handoff: open ones, or to
    /// reopen, the others. One in the backlog is not closed this way.
    Merged,
}

impl FeatureSelection {
    /// The selected features that are not in the `wanted` state yet. `merged` are the handoffs whose
    /// branch git has shown to be merged.
    fn to_change(
        &self,
        cx: &Context,
        wanted: FeatureState,
        merged: &[RecordedHandoff],
    ) -> Result<Vec<Feature>> {
        match self {
            Self::Named(names) => lifecycle::named_to_change(cx.state, names, wanted),
            Self::Idle(age) => {
                let idle_since = Timestamp::now().before(*age);
                let features = cx.snapshot.dated_features();
                Ok(lifecycle::idle_to_change(features, idle_since, wanted))
            }
            Self::Merged => Ok(merged_to_change(cx, merged, wanted)),
        }
    }
}

impl Ledger {
    /// Every feature, the most recently active first.
    pub fn features(&self) -> Result<Vec<FeatureSummary>> {
        let mut all = self.query(|snapshot| Ok(snapshot.dated_features()))?;
        all.sort_by_key(|feature| Reverse(feature.active));
        Ok(all.into_iter().map(Into::into).collect())
    }

    /// One feature, if anything was ever recorded for it.
    pub fn feature(&self, name: &str) -> Result<Option<FeatureSummary>> {
        self.query(|snapshot| Ok(feature::find(&snapshot.state, name).map(Into::into)))
    }

    /// Closes, abandons or reopens features, and gives a receipt for each that was not in that
    /// state. One in the backlog must pass its gates to close; only
    /// [`close_feature`](Self::close_feature) also commits it. What an abandoned one has changed in
    /// this worktree is set aside.
    pub fn set_feature_state(
        &self,
        which: &FeatureSelection,
        state: FeatureState,
        reason: Option<&str>,
    ) -> Result<Vec<Receipt>> {
        limits::check_document_size("the reason", reason.map_or(0, str::len))?;

        let inputs = Inputs::for_tickets();
        if !matches!(which, FeatureSelection::Named(_)) && self.is_empty(&inputs)? {
            return Ok(Vec::new());
        }
        let merged = self.merged_handoffs(which, state)?;

        let decide = |cx: &Context| {
            let features = which.to_change(cx, state, &merged)?;
            decide_states(cx, which, &features, state, reason)
        };
        let receipts = self.transact(&inputs, decide, |transaction, drafts| {
            transaction.record_all(drafts)
        })?;

        if state == FeatureState::Abandoned {
            self.try_to_set_leftovers_aside();
        }
        Ok(last_of_each_feature(receipts))
    }

    /// The features that [`set_feature_state`](Self::set_feature_state) would change.
    pub fn features_to_change(
        &self,
        which: &FeatureSelection,
        state: FeatureState,
    ) -> Result<Vec<FeatureSummary>> {
        let merged = self.merged_handoffs(which, state)?;

        let features = self.inspect(|cx| {
            let features = which.to_change(cx, state, &merged)?;
            // The events are not wanted, but a gate's refusal is.
            decide_states(cx, which, &features, state, None)?;
            Ok(features)
        })?;

        Ok(features.into_iter().map(Into::into).collect())
    }

    /// For [`FeatureSelection::Merged`], the current handoffs whose branch was merged. Git may take
    /// a while, so it is asked while the ledger is neither locked nor open.
    fn merged_handoffs(
        &self,
        which: &FeatureSelection,
        wanted: FeatureState,
    ) -> Result<Vec<RecordedHandoff>> {
        if !matches!(which, FeatureSelection::Merged) {
            return Ok(Vec::new());
        }

        let repository = self.project.repository.as_ref();
        if repository.and_then(Repository::trunk).is_none() {
            return Err(Error::refused(
                "no merge can be told, as there is no git branch called main, master, trunk or \
                 develop, and origin has no default branch",
                "run `git remote set-head origin --auto`, or name the features to close",
            ));
        }

        let handoffs = self.inspect(|cx| Ok(current_handoffs(cx, wanted)))?;
        self.operate(|operation| {
            let mut merged = Vec::new();
            for handoff in handoffs {
                match self.project.merge_of(&handoff) {
                    Merge::Into(_) => merged.push(handoff),
                    Merge::NotShown => {}
                    Merge::OutOfTime => operation.warn(format!(
                        "git took too long to tell whether feature `{}` was merged",
                        handoff.event.feature()
                    )),
                }
            }
            Ok(merged)
        })
    }
}

/// The current handoff of each feature that a change of many at once may be for.
fn current_handoffs(cx: &Context, wanted: FeatureState) -> Vec<RecordedHandoff> {
    let mut handoffs = Vec::new();

    for feature in lifecycle::changeable_together(feature::all(cx.state), wanted) {
        match current_handoff(cx.snapshot, &feature.name) {
            Ok(handoff) => handoffs.extend(handoff),
            Err(error) => cx.warn(format!(
                "feature `{}` is left as it is: {}",
                feature.name,
                error.cause()
            )),
        }
    }
    handoffs
}

/// The features whose current handoff is among `merged`, except those that only their gates can close.
fn merged_to_change(
    cx: &Context,
    merged: &[RecordedHandoff],
    wanted: FeatureState,
) -> Vec<Feature> {
    let mut features = Vec::new();

    for feature in lifecycle::changeable_together(feature::all(cx.state), wanted) {
        // A handoff that was written while git was asked says that the work goes on.
        let current = feature.handoff.as_ref().map(|mark| mark.rank.hash);
        let Some(handoff) = merged.iter().find(|it| Some(it.event.hash()) == current) else {
            continue;
        };

        if lifecycle::needs_gates(&feature, wanted) {
            cx.note(format!(
                "feature `{}` was merged, but closes only through its gates: \
                 `handoff feature close {}`",
                feature.name,
                shell_flag("--feature", &feature.name)
            ));
            continue;
        }

        if wanted != FeatureState::Open {
            note_work_that_is_left(cx, handoff);
        }
        features.push(feature);
    }
    features
}

/// A merge need not be the end of a feature, so whoever closes it by that is told what it still has.
fn note_work_that_is_left(cx: &Context, handoff: &RecordedHandoff) {
    let mut left = Earlier::only(handoff.clone()).kept(cx.state);
    left.next_steps.retain(|step| !asks_for_the_merge(step));

    let items = Field::OPEN_WORK.map(|field| left.list(field).clone());
    let heading = format!("feature `{}` still has", handoff.event.feature());
    note_list(cx, &heading, &items.concat());
}

/// Keeps only each feature's last receipt, since closing a to-do may take two events.
fn last_of_each_feature(receipts: Vec<Receipt>) -> Vec<Receipt> {
    let mut last = IndexMap::new();
    for receipt in receipts {
        last.insert(receipt.feature.clone(), receipt);
    }
    last.into_values().collect()
}

/// The events that put these features in the `wanted` state.
fn decide_states(
    cx: &Context,
    which: &FeatureSelection,
    features: &[Feature],
    wanted: FeatureState,
    reason: Option<&str>,
) -> Result<Vec<Draft>> {
    let mut drafts = Vec::new();

    for feature in features {
        if lifecycle::needs_gates(feature, wanted) {
            let ticket = ticket::require(cx.state, &feature.name)?;
            drafts.extend(decide_close(cx, &ticket, reason)?);
            continue;
        }

        // Only a feature that is named is held up by its open dispatches. Closing the idle or the
        // merged ones is how a user gets rid of dispatches that were forgotten.
        if wanted == FeatureState::Closed && matches!(which, FeatureSelection::Named(_)) {
            require_dispatches_settled(cx, &feature.name, None)?;
        }
        drafts.extend(lifecycle::decide_state(feature, wanted, reason));
    }

    Ok(drafts)
}
