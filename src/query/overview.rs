//! Where the ledger is, what is open in it, and what waits for a person.

use std::collections::BTreeSet;

use serde::Serialize;

use super::ready::next_few;
use super::stages::{Unshipped, stages_in_progress, unshipped, with_as_of};
use crate::error::Result;
use crate::event::{Hash, Timestamp};
use crate::model::clash::{self, Clash};
use crate::model::dispatch::{self, DispatchSummary};
use crate::model::drift::Drift;
use crate::model::feature::{self, Feature};
use crate::model::handoff::FeatureSummary;
use crate::model::items::{self, Item, ItemKind};
use crate::model::oversight::LooseChanges;
use crate::model::ticket::graph::cycles_by_edits;
use crate::model::ticket::ready::TicketSummary;
use crate::model::ticket::{self, RunOutcome, StageSummary, Ticket};
use crate::model::trail::OtherSession;
use crate::operation::Context;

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

/// A feature that an unattended run could not finish.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ParkedFeature {
    /// Its name.
    pub feature: String,
    /// What became of it.
    pub outcome: RunOutcome,
    /// The start of the reason.
    pub reason: Option<String>,
    /// The event that parked it, which has the end of its runner's output.
    pub hash: Hash,
}

/// Events that a remote has yet to get.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Unsynced {
    /// The remote.
    pub remote: String,
    /// How many, counted up to 1,000. After a redaction or a repair all count until the next sync.
    pub events: usize,
    /// The command that sends them.
    pub command: String,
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
    /// True if the spare lacks something and cannot be written from here, so that `git clean`
    /// would lose it.
    pub spare_missing: bool,
    /// The branch that is checked out.
    pub branch: Option<String>,
    /// How many events there are.
    pub events: usize,
    /// The last of them.
    pub last_event: Option<Hash>,
    /// When that was recorded.
    pub updated: Option<Timestamp>,
    /// True if damage was met on the way. Only [`verify`](crate::Ledger::verify) finds all of it.
    pub ledger_damaged: bool,
    /// Open features that have a handoff, the most recent first.
    pub open_features: Vec<FeatureSummary>,
    /// Features that are going through the workflow, in any worktree.
    pub in_progress: Vec<FeatureStages>,
    /// The first few features in the backlog that can start.
    pub ready: Vec<TicketSummary>,
    /// Features that an unattended run has parked.
    pub parked: Vec<ParkedFeature>,
    /// Features that were closed in this worktree, and are not pushed.
    pub unshipped: Vec<Unshipped>,
    /// Features that wait for each other since a sync. Each list ends with its first.
    pub cycles: Vec<Vec<String>>,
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
    /// The sessions in this worktree that are running, or that left work with no handoff; the latest
    /// first. They come from trails, so no report shows them.
    pub sessions: Vec<OtherSession>,
    /// Rules that events from different machines break together.
    pub clashes: Vec<Clash>,
    /// For each remote that this store pushes to, what it has yet to get.
    pub unsynced: Vec<Unsynced>,
    /// True if more is open than is listed.
    pub truncated: bool,
}

/// The features in which a role has asked one of the questions that an overview lists.
pub fn features_that_ask(cx: &Context, feature: Option<&str>) -> BTreeSet<String> {
    open_questions(cx, feature)
        .into_iter()
        .filter(|question| question.role.is_some())
        .filter_map(|question| question.feature)
        .collect()
}

/// All that the ledger itself tells of one feature, or of all.
pub fn overview(cx: &Context, feature: Option<&str>) -> Result<Overview> {
    // One more of each is loaded than is listed, to know whether there are more.
    let mut features = match feature {
        Some(name) => vec![feature::require(cx.state, name)?],
        None => feature::open(cx.state, None, LISTED + 1),
    };
    features.retain(Feature::is_open);

    let mut started = ticket::in_progress(cx.state, None);
    started.retain(|ticket| feature.is_none_or(|name| ticket.feature == name));

    let mut dispatches = dispatch::violated(cx.state, feature);
    dispatches.extend(dispatch::out(cx.state, feature, LISTED + 1));

    let questions = open_questions(cx, feature);
    let parked = parked_features(cx, feature);
    let mut unshipped = unshipped(cx);
    unshipped.retain(|closed| feature.is_none_or(|name| closed.feature == name));

    let counts = [
        parked.len(),
        features.len(),
        started.len(),
        dispatches.len(),
        questions.len(),
    ];

    let newest = cx.snapshot.newest();
    Ok(Overview {
        root: cx.project.root.display().to_string(),
        store: cx.store.home().display().to_string(),
        spare: cx.store.spare_dir().map(|dir| dir.display().to_string()),
        branch: cx.checkout.branch.clone(),
        events: cx.snapshot.event_count(),
        last_event: newest.as_ref().map(|entry| entry.order.hash),
        updated: newest.map(|entry| entry.time),
        ledger_damaged: cx.snapshot.saw_damage(),
        open_features: listed(features).map(FeatureSummary::from).collect(),
        in_progress: listed(started).map(|it| with_stages(cx, it)).collect(),
        ready: match feature {
            Some(_) => Vec::new(),
            None => next_few(cx),
        },
        parked: listed(parked).collect(),
        unshipped,
        cycles: cycles_by_edits(cx.state),
        open_questions: listed(questions).collect(),
        open_dispatches: listed(dispatches).map(|record| record.summary).collect(),
        clashes: clash::all(cx.state, feature),
        truncated: counts.iter().any(|count| *count > LISTED),
        ..Overview::default()
    })
}

fn parked_features(cx: &Context, feature: Option<&str>) -> Vec<ParkedFeature> {
    let tickets = match feature {
        Some(name) => Vec::from_iter(ticket::find(cx.state, name)),
        None => ticket::parked_by_a_run(cx.state, LISTED + 1),
    };

    let summary = |ticket: Ticket| {
        let parked = ticket.parked?;
        Some(ParkedFeature {
            feature: ticket.feature,
            outcome: parked.outcome?,
            reason: parked.reason,
            hash: parked.event,
        })
    };
    tickets.into_iter().filter_map(summary).collect()
}

fn listed<T>(all: Vec<T>) -> impl Iterator<Item = T> {
    all.into_iter().take(LISTED)
}

fn open_questions(cx: &Context, feature: Option<&str>) -> Vec<Item> {
    let is_of_open_feature = |question: &Item| {
        let name = question.feature.as_deref();
        let feature = name.and_then(|name| feature::find(cx.state, name));
        feature.is_some_and(|feature| feature.is_open())
    };

    items::of_everyone(cx.state, ItemKind::Question, feature, usize::MAX)
        .into_iter()
        .filter(is_of_open_feature)
        .take(LISTED + 1)
        .collect()
}

fn with_stages(cx: &Context, ticket: Ticket) -> FeatureStages {
    let stages = with_as_of(cx.caller, cx.store, |as_of| {
        stages_in_progress(cx.snapshot, cx.project, &ticket.feature, as_of)
    });

    FeatureStages {
        feature: ticket.feature,
        title: ticket.title,
        stages,
    }
}
