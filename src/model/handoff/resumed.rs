//! All that a resuming agent is told.

use serde::Serialize;

use super::{Carried, Choice, Handoff, HandoffMark, Status};
use crate::event::{Hash, Timestamp};
use crate::model::check::Check;
use crate::model::dispatch::DispatchSummary;
use crate::model::drift::Drift;
use crate::model::feature::{Feature, FeatureState};
use crate::model::items::Item;
use crate::model::oversight::LooseChanges;
use crate::model::rules::Rule;
use crate::model::ticket::ready::TicketSummary;
use crate::model::ticket::{BacklogStatus, StageSummary};
use crate::model::trail::{OtherSession, Recovered};

/// A feature in a line.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FeatureSummary {
    /// Its name.
    pub feature: String,
    /// Whether it is still open.
    pub state: FeatureState,
    /// The start of its handoff's task, else of its title in the backlog.
    pub task: Option<String>,
    /// Its handoff's status.
    pub status: Option<Status>,
    /// Its status in the backlog, if it is there.
    pub backlog_status: Option<BacklogStatus>,
    /// The branch that its handoff was written on.
    pub branch: Option<String>,
    /// Its handoff's event.
    pub handoff: Option<Hash>,
    /// When anything was last recorded for it.
    pub updated: Timestamp,
}

impl From<Feature> for FeatureSummary {
    fn from(feature: Feature) -> Self {
        let mark = feature.handoff.as_ref();
        let (backlog_status, title) = feature.ticket.unzip();

        Self {
            feature: feature.name,
            state: feature.state,
            task: mark.map(|mark| mark.task.clone()).or(title),
            status: mark.map(|mark| mark.status),
            backlog_status,
            branch: mark.and_then(HandoffMark::branch).map(str::to_owned),
            handoff: mark.map(|mark| mark.rank.hash),
            updated: feature.active,
        }
    }
}

/// The handoff to carry on from, and what surrounds it.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Resumed {
    /// The handoff. In JSON its keys are at the top level.
    #[serde(flatten)]
    pub handoff: Handoff,
    /// Where it was read from: `ledger`, or if there is no handoff, `ticket` or `trail`.
    pub source: &'static str,
    /// The items that it kept from earlier handoffs, each with its own age.
    pub carried: Vec<Carried>,
    /// Why this handoff was chosen.
    pub chosen_by: Choice,
    /// Whether its feature is still open.
    pub feature_state: FeatureState,
    /// How old it is, in seconds.
    pub age_seconds: u64,
    /// The feature's current handoff, if that is a later one from another branch.
    pub superseded_by: Option<Hash>,
    /// The feature's other handoffs that were written without seeing this one, and that none has
    /// followed.
    pub diverged: Vec<Handoff>,
    /// The project's rules, oldest first.
    pub rules: Vec<Rule>,
    /// What the feature's roles wait to be told.
    pub role_questions: Vec<Item>,
    /// The feature's entry in the backlog.
    pub ticket: Option<TicketSummary>,
    /// The first few features in the backlog that can start.
    pub ready: Vec<TicketSummary>,
    /// The stage that the feature is at, if it is going through a workflow.
    pub stage: Option<StageSummary>,
    /// Its dispatches whose agents may still be at work.
    pub open_dispatches: Vec<DispatchSummary>,
    /// How the working tree differs from what it says; none if that was not checked.
    pub drift: Option<Drift>,
    /// The imported notes whose files have been edited since.
    pub changed_notes: Vec<String>,
    /// Files that a session has changed here since, with no handoff after them.
    pub loose_changes: Option<LooseChanges>,
    /// What was seen of the session that went on after its last handoff, or wrote none.
    pub recovered: Option<Recovered>,
    /// The other sessions here that are running, or that left work with no handoff; the latest first.
    pub other_sessions: Vec<OtherSession>,
    /// The latest result of each command that was checked or seen, the latest first.
    pub checks: Vec<Check>,
    /// A few other open features, the most recent first.
    pub other_features: Vec<FeatureSummary>,
    /// True if damaged parts of the ledger were skipped, so a later handoff may be missing.
    pub ledger_damaged: bool,
    /// The start of the command that continues the feature.
    pub continue_command: String,
    /// The same as `loose_changes`, for the sessions before that one.
    #[serde(skip)]
    pub(crate) earlier_loose_changes: Vec<LooseChanges>,
    /// The time that all of the brief's ages are counted to.
    #[serde(skip)]
    pub(crate) now: Timestamp,
    /// How many memories `recall` can find, as far as they are counted.
    #[serde(skip)]
    pub(crate) memory_count: usize,
    /// Whether there are more open features than `other_features` lists.
    #[serde(skip)]
    pub(crate) has_more_features: bool,
    /// The key of the branch that is checked out.
    #[serde(skip)]
    pub(crate) branch_key: String,
    /// The command that prints the whole brief.
    #[serde(skip)]
    pub(crate) full_command: String,
    /// What a command must have added to it to run as this session; may be empty.
    #[serde(skip)]
    pub(crate) session_flag: String,
}

impl Resumed {
    /// Sets the loose changes from those of each session, the latest first.
    pub(crate) fn set_loose_changes(&mut self, noted: Vec<LooseChanges>) {
        let mut noted = noted.into_iter();
        self.loose_changes = noted.next();
        self.earlier_loose_changes = noted.collect();
    }

    /// Whether it was chosen only for being the latest, and is about work on another branch.
    pub(crate) fn is_of_other_work(&self) -> bool {
        self.chosen_by == Choice::Latest && self.drift.as_ref().is_some_and(Drift::is_elsewhere)
    }
}
