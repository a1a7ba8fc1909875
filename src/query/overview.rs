//! Where the ledger is, what is open in it, and what waits for a person.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use serde::Serialize;

use super::finding::Finding;
use super::obstacles::{self, BlockedFeature, UnsettledCheck};
use super::ready::next_few;
use super::setbacks::{Parking, load_parkings, setbacks};
use super::stages::{Unshipped, stages_in_progress, unshipped, with_as_of};
use crate::error::Result;
use crate::event::{Hash, Timestamp};
use crate::model::clash::{self, Clash};
use crate::model::dispatch::{self, DispatchSummary};
use crate::model::drift::Drift;
use crate::model::feature::{self, Feature, FeatureState};
use crate::model::handoff::FeatureSummary;
use crate::model::items::{self, Item, ItemKind};
use crate::model::oversight::LooseChanges;
use crate::model::ticket::graph::cycles_by_edits;
use crate::model::ticket::ready::TicketSummary;
use crate::model::ticket::{self, RunOutcome, StageSummary, Ticket};
use crate::model::trail::OtherSession;
use crate::operation::Context;

/// How many open features, and how many dispatches that are out, an overview lists. Of what waits for
/// a person it lists all.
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
    /// Why.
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
    /// False if all events count, as it is not known which the remote has.
    #[serde(skip)]
    pub(crate) is_exact: bool,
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
    /// Open features that are blocked, or that name a blocker.
    pub blocked: Vec<BlockedFeature>,
    /// The checks of open work that failed, or that no longer hold; the latest first.
    pub checks: Vec<UnsettledCheck>,
    /// Questions that wait for an answer, unless their feature was abandoned.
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
    /// first. They come from trails, so no report shows their requests.
    pub sessions: Vec<OtherSession>,
    /// Rules that events from different machines break together.
    pub clashes: Vec<Clash>,
    /// For each remote that this store pushes to, what it has yet to get.
    pub unsynced: Vec<Unsynced>,
    /// True if more features or dispatches are open than are listed.
    pub truncated: bool,
    /// Parked tickets, dispatches and roles that went wrong, and tickets that can never start.
    #[serde(skip)]
    pub(crate) setbacks: Vec<Finding>,
    /// The same as `unshipped` for the repository's other worktrees, each with the project's top there.
    #[serde(skip)]
    pub(crate) unshipped_elsewhere: Vec<(PathBuf, Unshipped)>,
    /// The same as `loose_changes`, for the sessions before that one.
    #[serde(skip)]
    pub(crate) earlier_loose_changes: Vec<LooseChanges>,
    /// The same as `sessions` for the repository's other worktrees, each with the project's top there.
    #[serde(skip)]
    pub(crate) sessions_elsewhere: Vec<(PathBuf, OtherSession)>,
    /// When each event that is named by its hash above was recorded.
    #[serde(skip)]
    pub(crate) times: HashMap<Hash, Timestamp>,
    /// When the current feature's handoff was written.
    #[serde(skip)]
    pub(crate) current_handoff_time: Option<Timestamp>,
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
    // One more is loaded than is listed, to know whether there are more.
    let mut features = match feature {
        Some(name) => vec![feature::require(cx.state, name)?],
        None => feature::open(cx.state, None, LISTED + 1),
    };
    features.retain(Feature::is_open);

    let mut started = ticket::in_progress(cx.state, None);
    started.retain(|ticket| feature.is_none_or(|name| ticket.feature == name));

    let out = dispatch::out(cx.state, feature, LISTED + 1);
    let truncated = features.len() > LISTED || out.len() > LISTED;
    let mut dispatches = dispatch::violated(cx.state, feature);
    dispatches.extend(out.into_iter().take(LISTED));

    let mut unshipped = unshipped(cx);
    unshipped.retain(|closed| feature.is_none_or(|name| closed.feature == name));

    let newest = cx.snapshot.newest();
    let mut overview = Overview {
        root: cx.project.root.display().to_string(),
        store: cx.store.home().display().to_string(),
        spare: cx.store.spare_dir().map(|dir| dir.display().to_string()),
        branch: cx.checkout.branch.clone(),
        events: cx.snapshot.event_count(),
        last_event: newest.as_ref().map(|entry| entry.order.hash),
        updated: newest.map(|entry| entry.time),
        ledger_damaged: cx.snapshot.saw_damage(),
        open_features: features.into_iter().take(LISTED).map(Into::into).collect(),
        in_progress: started.into_iter().map(|it| with_stages(cx, it)).collect(),
        ready: match feature {
            Some(_) => Vec::new(),
            None => next_few(cx),
        },
        unshipped,
        cycles: cycles_by_edits(cx.state),
        blocked: obstacles::blocked_features(cx, feature)?,
        checks: obstacles::checks_to_look_at(cx, feature)?,
        open_questions: open_questions(cx, feature),
        open_dispatches: dispatches.into_iter().map(|it| it.summary).collect(),
        clashes: clash::all(cx.state, feature),
        truncated,
        ..Overview::default()
    };

    let parkings = load_parkings(cx, feature);
    overview.parked = parkings.iter().filter_map(parked_feature).collect();
    overview.setbacks = setbacks(cx, feature, parkings)?;
    overview.times = times_of_events(cx, &overview);
    Ok(overview)
}

fn times_of_events(cx: &Context, overview: &Overview) -> HashMap<Hash, Timestamp> {
    let stages = overview.in_progress.iter().flat_map(|it| &it.stages);

    let mut hashes: Vec<_> = stages.filter_map(|stage| stage.hash).collect();
    hashes.extend(overview.clashes.iter().map(|clash| clash.hash));

    let entries = hashes.into_iter().filter_map(|it| cx.snapshot.entry(it));
    entries.map(|it| (it.order.hash, it.time)).collect()
}

fn parked_feature(parking: &Parking) -> Option<ParkedFeature> {
    let (_, reopened) = parking.loaded.as_ref().ok()?;
    Some(ParkedFeature {
        feature: parking.feature.clone(),
        outcome: parking.outcome,
        reason: reopened.reason.clone(),
        hash: parking.hash,
    })
}

fn open_questions(cx: &Context, feature: Option<&str>) -> Vec<Item> {
    let was_given_up = |question: &Item| {
        let name = question.feature.as_deref().unwrap_or_default();
        feature::find(cx.state, name).is_some_and(|it| it.state == FeatureState::Abandoned)
    };

    let mut questions = items::of_everyone(cx.state, ItemKind::Question, feature, usize::MAX);
    questions.retain(|question| !was_given_up(question));
    questions
}

fn with_stages(cx: &Context, ticket: Ticket) -> FeatureStages {
    let mut stages = with_as_of(cx.caller, cx.store, |as_of| {
        stages_in_progress(cx.snapshot, cx.project, &ticket.feature, as_of)
    });
    for stage in &mut stages {
        stage.reason = obstacles::whole_reason(cx.snapshot, stage);
    }

    FeatureStages {
        feature: ticket.feature,
        title: ticket.title,
        stages,
    }
}
