//! The whole state, in a form that can be printed and compared.

use std::collections::{BTreeSet, HashMap};

use serde::Serialize;

use super::handoff::current_handoff;
use super::roles::load_context;
use crate::error::Result;
use crate::event::{FORMAT, Hash, Timestamp};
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
use crate::store::Snapshot;
use crate::text::json;

/// The state of one feature or of all. Its JSON is released, and `diff` reads it by its keys.
#[derive(Serialize)]
pub struct Replayed {
    format: u64,
    events: usize,
    pub last_event: Option<Hash>,
    features: Vec<ReplayedFeature>,
    progress: Vec<ProgressRow>,
    memories: Vec<Item>,
}

#[derive(Serialize)]
struct ReplayedFeature {
    feature: String,
    state: FeatureState,
    updated: Timestamp,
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
    fn from(ticket: Ticket) -> Self {
        let attempts = ticket.run.into_iter().flat_map(|run| run.stages);
        let stages = attempts.map(|(stage, attempt)| ReplayedStage {
            stage,
            state: attempt.state,
            hash: attempt.event,
        });

        Self {
            title: ticket.title,
            description: ticket.description,
            status: ticket.status,
            stages: stages.collect(),
        }
    }
}

/// The state of one feature, which must exist, or of all, as JSON.
pub fn replay_as_json(snapshot: &Snapshot, feature: Option<&str>) -> Result<String> {
    let state = &snapshot.state;
    let features = match feature {
        Some(name) => vec![feature::require(state, name)?],
        None => feature::all(state),
    };

    let replayed = Replayed {
        progress: progress::list(state, feature),
        memories: items::of_everyone(state, ItemKind::Memory, feature, usize::MAX),
        ..of_features(snapshot, features)?
    };
    Ok(json::to_pretty_json(&replayed))
}

/// The state of those of these features that exist. The empty name stands for events of no feature.
pub fn replay_of(snapshot: &Snapshot, names: &BTreeSet<String>) -> Result<Replayed> {
    let state = &snapshot.state;
    let features = names.iter().filter_map(|name| feature::find(state, name));
    let mut replayed = of_features(snapshot, features.collect())?;

    replayed.progress = progress::list(state, None);
    replayed.progress.retain(|row| names.contains(&row.plan_id));
    for name in names {
        let memories = items::of_everyone(state, ItemKind::Memory, Some(name), usize::MAX);
        replayed.memories.extend(memories);
    }
    Ok(replayed)
}

/// With no rows and no memories yet.
fn of_features(snapshot: &Snapshot, selected: Vec<Feature>) -> Result<Replayed> {
    // Dispatches are kept by id, so they are sorted into their features in one pass.
    let mut dispatches: HashMap<String, Vec<DispatchSummary>> = HashMap::new();
    for record in dispatch::all(&snapshot.state) {
        let feature = record.summary.feature.clone();
        dispatches.entry(feature).or_default().push(record.summary);
    }

    let mut features = Vec::new();
    for feature in selected {
        let its_dispatches = dispatches.remove(&feature.name).unwrap_or_default();
        features.push(replay_feature(snapshot, feature, its_dispatches)?);
    }

    Ok(Replayed {
        format: FORMAT,
        events: snapshot.event_count(),
        last_event: snapshot.newest().map(|entry| entry.order.hash),
        features,
        progress: Vec::new(),
        memories: Vec::new(),
    })
}

fn replay_feature(
    snapshot: &Snapshot,
    feature: Feature,
    dispatches: Vec<DispatchSummary>,
) -> Result<ReplayedFeature> {
    let state = &snapshot.state;
    let name = feature.name;

    let handoff = current_handoff(snapshot, &name)?
        .map(|recorded| Handoff::as_it_stands(state, &recorded, usize::MAX));
    let roles = role::all(state, Some(&name))
        .iter()
        .map(|mark| load_context(snapshot, mark))
        .collect::<Result<_>>()?;
    let journals = journal::all(state, Some(&name))
        .into_iter()
        .map(|kept| journal::with_decisions(state, kept.journal))
        .collect();

    Ok(ReplayedFeature {
        state: feature.state,
        updated: feature.active,
        heads: feature.heads,
        handoff,
        index: index::find(state, &name).map(|head| index::whole(state, head)),
        roles,
        journals,
        backlog: ticket::find(state, &name).map(ReplayedTicket::from),
        dispatches,
        clashes: clash::all(state, Some(&name)),
        feature: name,
    })
}
