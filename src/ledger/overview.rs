//! Where the ledger is and what is open in it.

use std::path::Path;

use serde::Serialize;

use super::{Ledger, Unsynced};
use crate::error::Result;
use crate::event::{Hash, Timestamp};
use crate::model::clash::{self, Clash};
use crate::model::feature;
use crate::model::handoff::FeatureSummary;
use crate::model::items::{self, Item, ItemKind};

/// How many open features and questions an overview lists.
const LISTED: usize = 20;

/// The ledger at a glance.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Overview {
    /// The project's top folder.
    pub root: String,
    /// The store's folder.
    pub store: String,
    /// The folder of the log's spare, in a git repository.
    pub spare: Option<String>,
    /// The branch that is checked out.
    pub branch: Option<String>,
    /// How many events there are.
    pub events: usize,
    /// The last of them.
    pub last_event: Option<Hash>,
    /// When that was recorded.
    pub updated: Option<Timestamp>,
    /// True if damage was met on the way. Only [`Ledger::verify`] finds all of it.
    pub ledger_damaged: bool,
    /// Open features that have a handoff, the most recent first.
    pub open_features: Vec<FeatureSummary>,
    /// Questions of open features that wait for an answer.
    pub open_questions: Vec<Item>,
    /// Rules that events from different machines break together.
    pub clashes: Vec<Clash>,
    /// For each remote that this store pushes to, what it has yet to get.
    pub unsynced: Vec<Unsynced>,
    /// True if there are more open features or questions than are listed.
    pub truncated: bool,
}

impl Ledger {
    /// Names the store, and lists what is open in one feature or in all.
    pub fn status(&self, feature: Option<&str>) -> Result<Overview> {
        let shown = |path: &Path| path.display().to_string();
        self.look(|work| {
            let waiting =
                work.ask(|snapshot| Ok(items::of_everyone(&snapshot.state, ItemKind::Question, feature, LISTED + 1)))?;
            let asking: std::collections::BTreeSet<_> =
                waiting.into_iter().filter_map(|item| item.role.and(item.feature)).collect();
            asking.iter().try_for_each(|feature| work.absorb_roles(feature, None))?;
            work.ask(|snapshot| {
                let state = &snapshot.state;
                let mut features = match feature {
                    Some(name) => vec![feature::require(state, name)?],
                    None => feature::open(state, None, LISTED + 1),
                };
                features.retain(feature::Feature::is_open);
                let is_open = |item: &Item| {
                    item.feature
                        .as_deref()
                        .and_then(|name| feature::find(state, name))
                        .is_some_and(|feature| feature.is_open())
                };
                let questions = items::of_everyone(state, ItemKind::Question, feature, usize::MAX);
                let questions: Vec<_> = questions.into_iter().filter(is_open).take(LISTED + 1).collect();
                let newest = snapshot.newest();
                Ok(Overview {
                    root: shown(&self.project.root),
                    store: shown(self.store.home()),
                    spare: self.store.spare_dir().map(shown),
                    branch: work.checkout.branch.clone(),
                    events: snapshot.event_count(),
                    last_event: newest.as_ref().map(|entry| entry.order.hash),
                    updated: newest.map(|entry| entry.time),
                    clashes: clash::all(state, feature),
                    unsynced: self.unsynced(snapshot)?,
                    ledger_damaged: snapshot.saw_damage(),
                    truncated: features.len().max(questions.len()) > LISTED,
                    open_features: features.into_iter().take(LISTED).map(Into::into).collect(),
                    open_questions: questions.into_iter().take(LISTED).collect(),
                })
            })
        })
    }
}
