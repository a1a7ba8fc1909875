//! Where the ledger is, what is open in it, and what waits for a person.

use std::path::Path;

use serde::Serialize;

use super::work::Work;
use super::{Ledger, Resume, Unsynced};
use crate::error::Result;
use crate::event::{Hash, Timestamp};
use crate::model::clash::{self, Clash};
use crate::model::dispatch::{self, DispatchSummary};
use crate::model::drift::Drift;
use crate::model::handoff::FeatureSummary;
use crate::model::items::{self, Item, ItemKind};
use crate::model::oversight::{self, LooseChanges};
use crate::model::ticket::{self, StageSummary};
use crate::model::{State, feature};

/// How many of each kind of thing an overview lists.
const LISTED: usize = 20;

/// A feature that is going through the workflow.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct FeatureStages {
    /// Its name.
    pub feature: String,
    /// Its title.
    pub title: String,
    /// How each stage stands.
    pub stages: Vec<StageSummary>,
}

/// The ledger at a glance.
#[derive(Debug, Clone, Default, Serialize)]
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
    /// Features that are going through the workflow, in any worktree.
    pub in_progress: Vec<FeatureStages>,
    /// Questions of open features that wait for an answer.
    pub open_questions: Vec<Item>,
    /// Dispatches that are out, or that came back having changed what they must not.
    pub open_dispatches: Vec<DispatchSummary>,
    /// The feature that `resume` would give, if it is open.
    pub current_feature: Option<String>,
    /// How the working tree differs from its handoff.
    pub drift: Option<Drift>,
    /// Files that a session changed here, with no handoff after them.
    pub loose_changes: Option<LooseChanges>,
    /// Rules that events from different machines break together.
    pub clashes: Vec<Clash>,
    /// For each remote that this store pushes to, what it has yet to get.
    pub unsynced: Vec<Unsynced>,
    /// True if more is open than is listed.
    pub truncated: bool,
}

fn open_questions(state: &State, feature: Option<&str>) -> Vec<Item> {
    let is_open = |item: &Item| {
        item.feature
            .as_deref()
            .and_then(|name| feature::find(state, name))
            .is_some_and(|feature| feature.is_open())
    };
    items::of_everyone(state, ItemKind::Question, feature, usize::MAX)
        .into_iter()
        .filter(is_open)
        .take(LISTED + 1)
        .collect()
}

impl Ledger {
    /// Names the store, and lists what is open in one feature or in all.
    pub fn status(&self, feature: Option<&str>) -> Result<Overview> {
        let current = self
            .resume_here(
                &feature
                    .into_iter()
                    .fold(Resume::new().bounded(true), Resume::feature),
                false,
            )
            .ok();
        let current = current.filter(|resumed| resumed.feature_state == crate::FeatureState::Open);
        let mut overview = self.look(|work| work.overview(feature))?;
        (overview.current_feature, overview.drift) = current
            .map(|resumed| (Some(resumed.handoff.feature), resumed.drift))
            .unwrap_or_default();
        overview.truncated |= overview
            .open_features
            .len()
            .max(overview.open_questions.len())
            .max(overview.open_dispatches.len())
            > LISTED;
        overview.open_features.truncate(LISTED);
        overview.open_questions.truncate(LISTED);
        overview.open_dispatches.truncate(LISTED);
        Ok(overview)
    }
}

impl Work<'_> {
    fn overview(&mut self, feature: Option<&str>) -> Result<Overview> {
        let (ledger, shown) = (self.ledger, |path: &Path| path.display().to_string());
        let asking: std::collections::BTreeSet<_> = self
            .ask(|snapshot| Ok(open_questions(&snapshot.state, feature)))?
            .into_iter()
            .filter_map(|item| item.role.and(item.feature))
            .collect();
        asking
            .iter()
            .try_for_each(|feature| self.absorb_roles(feature, None))?;
        let mut started = self.ask(|snapshot| Ok(ticket::in_progress(&snapshot.state, None)))?;
        started.retain(|ticket| feature.is_none_or(|name| ticket.feature == name));
        let staged = started.iter().take(LISTED).map(|ticket| {
            Ok(FeatureStages {
                stages: self.stages_in_progress(&ticket.feature)?,
                feature: ticket.feature.clone(),
                title: ticket.title.clone(),
            })
        });
        let in_progress = staged.collect::<Result<Vec<_>>>()?;
        self.ask(|snapshot| {
            let (state, newest) = (&snapshot.state, snapshot.newest());
            let features = match feature {
                Some(name) => vec![feature::require(state, name)?],
                None => feature::open(state, None, LISTED + 1),
            };
            let dispatches = dispatch::violated(state, feature)
                .into_iter()
                .chain(dispatch::out(state, feature, LISTED + 1));
            Ok(Overview {
                root: shown(&ledger.project.root),
                store: shown(ledger.store.home()),
                spare: ledger.store.spare_dir().map(shown),
                branch: self.checkout.branch.clone(),
                events: snapshot.event_count(),
                last_event: newest.as_ref().map(|entry| entry.order.hash),
                updated: newest.map(|entry| entry.time),
                ledger_damaged: snapshot.saw_damage(),
                open_features: features
                    .into_iter()
                    .filter(feature::Feature::is_open)
                    .map(Into::into)
                    .collect(),
                in_progress: in_progress.clone(),
                open_questions: open_questions(state, feature),
                open_dispatches: dispatches.map(|record| record.summary).collect(),
                loose_changes: oversight::loose_changes(
                    state,
                    &ledger.project.worktree_id(),
                    &self.line,
                ),
                clashes: clash::all(state, feature),
                unsynced: ledger.unsynced(snapshot)?,
                truncated: started.len() > LISTED,
                ..Overview::default()
            })
        })
    }
}
