//! The whole state, computed from the log alone.

use serde::Serialize;

use super::Ledger;
use super::work::current_handoff;
use crate::error::Result;
use crate::event::{FORMAT, Hash};
use crate::model::feature::{self, Feature, FeatureState};
use crate::model::handoff::Handoff;
use crate::model::index::{self, ContextIndex};
use crate::model::items::{self, Item, ItemKind};
use crate::model::journal::{self, Journal};
use crate::model::progress::{self, ProgressRow};
use crate::model::role::{self, RoleContext};
use crate::store::Snapshot;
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
}

impl Ledger {
    /// The state of one feature or of all, as JSON. The same events always give the same text.
    pub fn replay(&self, feature: Option<&str>) -> Result<String> {
        let work = self.replaying()?;
        let replayed = work.ask(|snapshot| {
            let state = &snapshot.state;
            let features = match feature {
                Some(name) => vec![feature::require(state, name)?],
                None => feature::all(state),
            };
            Ok(json::to_pretty_json(&Replayed {
                format: FORMAT,
                events: snapshot.event_count(),
                last_event: snapshot.newest().map(|entry| entry.order.hash),
                features: features.into_iter().map(|feature| replayed(snapshot, feature)).collect::<Result<_>>()?,
                progress: progress::list(state, feature),
                memories: items::of_everyone(state, ItemKind::Memory, feature, usize::MAX),
            }))
        });
        work.finish(replayed)
    }
}

fn replayed(snapshot: &Snapshot, feature: Feature) -> Result<ReplayedFeature> {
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
        state: feature.state,
        updated: feature.active,
        heads: feature.heads,
        feature: feature.name,
    })
}
