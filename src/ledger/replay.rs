//! The whole state, computed from the log alone.

use std::collections::HashMap;

use serde::Serialize;

use super::Ledger;
use super::work::current_handoff;
use crate::error::Result;
use crate::event::{FORMAT, Hash};
use crate::model::clash::{self, Clash};
use crate::model::dispatch::{self, DispatchSummary};
use crate::model::feature::{self, Feature, FeatureState};
use crate::model::handoff::Handoff;
use crate::model::index::{self, ContextIndex};
use crate::model::items::{self, Item, ItemKind};
use crate::model::journal::{self, Journal};
use crate::model::progress::{self, ProgressRow};
use crate::model::role::{self, RoleContext};
use crate::model::ticket::{self, BacklogStatus, StageState, Ticket};
use crate::store::{Cut, Snapshot};
use crate::text::json;

#[derive(Serialize)]
struct Replayed {
    format: u64,
    events: usize,
    last_event: Option<Hash>,
    features: Vec<ReplayedFeature>,
    progress: Vec<ProgressRow>,
    memories: Vec<Item>,
}

#[derive(Serialize)]
struct ReplayedFeature {
    feature: String,
    state: FeatureState,
    updated: crate::Timestamp,
    heads: Vec<Hash>,
    handoff: Option<Handoff>,
    index: Option<ContextIndex>,
    roles: Vec<RoleContext>,
    journals: Vec<Journal>,
    backlog: Option<ReplayedTicket>,
    dispatches: Vec<DispatchSummary>,
    clashes: Vec<Clash>,
}

#[derive(Serialize)]
struct ReplayedTicket {
    title: String,
    description: String,
    status: BacklogStatus,
    stages: Vec<ReplayedStage>,
}

#[derive(Serialize)]
struct ReplayedStage {
    stage: String,
    state: StageState,
    hash: Hash,
}

impl From<Ticket> for ReplayedTicket {
    fn from(
        Ticket {
            title,
            description,
            status,
            passage,
            ..
        }: Ticket,
    ) -> Self {
        let stages =
            passage
                .into_iter()
                .flat_map(|passage| passage.stages)
                .map(|(stage, attempt)| ReplayedStage {
                    stage,
                    state: attempt.state,
                    hash: attempt.event,
                });
        Self {
            title,
            description,
            status,
            stages: stages.collect(),
        }
    }
}

impl Ledger {
    /// The state of one feature or of all, as JSON. The same events always give the same text.
    pub fn replay(&self, feature: Option<&str>) -> Result<String> {
        let work = self.replaying()?;
        let replayed = work.ask(|snapshot| {
            feature
                .map(|name| feature::require(&snapshot.state, name))
                .transpose()?;
            whole(snapshot, feature).map(|replayed| json::to_pretty_json(&replayed))
        });
        work.finish(replayed)
    }

    pub(super) fn replayed_at(
        &self,
        cut: Option<Cut>,
        feature: Option<&str>,
    ) -> Result<serde_json::Value> {
        self.store.replay(cut)?.ask(|snapshot| {
            whole(snapshot, feature)
                .map(|replayed| serde_json::from_str(&json::to_line(&replayed)).unwrap_or_default())
        })
    }
}

fn whole(snapshot: &Snapshot, feature: Option<&str>) -> Result<Replayed> {
    let state = &snapshot.state;
    let features = feature.map_or_else(
        || feature::all(state),
        |name| feature::find(state, name).into_iter().collect(),
    );
    let mut dispatches = HashMap::<_, Vec<_>>::new();
    dispatch::all(state).into_iter().for_each(|record| {
        dispatches
            .entry(record.summary.feature.clone())
            .or_default()
            .push(record.summary)
    });
    Ok(Replayed {
        format: FORMAT,
        events: snapshot.event_count(),
        last_event: snapshot.newest().map(|entry| entry.order.hash),
        features: features
            .into_iter()
            .map(|feature| {
                replayed(
                    snapshot,
                    dispatches.remove(&feature.name).unwrap_or_default(),
                    feature,
                )
            })
            .collect::<Result<_>>()?,
        progress: progress::list(state, feature),
        memories: items::of_everyone(state, ItemKind::Memory, feature, usize::MAX),
    })
}

fn replayed(
    snapshot: &Snapshot,
    dispatches: Vec<DispatchSummary>,
    feature: Feature,
) -> Result<ReplayedFeature> {
    let state = &snapshot.state;
    let handoff = current_handoff(snapshot, &feature.name)?;
    Ok(ReplayedFeature {
        handoff: handoff.map(|recorded| Handoff::as_it_stands(state, &recorded, usize::MAX)),
        index: index::find(state, &feature.name).map(|head| index::whole(state, head)),
        roles: role::all(state, Some(&feature.name))
            .iter()
            .map(|mark| super::roles::load_context(snapshot, mark))
            .collect::<Result<_>>()?,
        journals: journal::all(state, Some(&feature.name))
            .into_iter()
            .map(|kept| journal::with_decisions(state, kept.journal))
            .collect(),
        backlog: ticket::find(state, &feature.name).map(Into::into),
        dispatches,
        clashes: clash::all(state, Some(&feature.name)),
        state: feature.state,
        updated: feature.active,
        heads: feature.heads,
        feature: feature.name,
    })
}
