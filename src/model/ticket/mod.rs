//! Tickets: features in the backlog, which go through a workflow's stages and close only through
//! its gates.

mod adopted;
pub mod audit;
pub mod backlog;
mod bodies;
pub mod close;
pub mod finish;
mod flow;
pub mod gates;
pub mod outputs;
pub mod runner;
mod stages;
pub mod start;
pub mod stop;

pub use adopted::{Page, TextAdopted, adopted};
pub use bodies::{FeatureCompleted, FeatureCreated, FeatureEdited, FeatureStarted};
pub use flow::{Flow, TicketStage};
pub use stages::{
    Leftover, StageBlocked, StageCancelled, StageFailed, StageFinished, StageGuard, StageRejected,
    StageStarted, guard, guard_of_session,
};

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use super::feature::{self, FeatureState};
use super::index::Metadata;
use super::{Key, State, clash, views};
use crate::error::{Error, Result};
use crate::event::{Event, Hash, Order, Timestamp};
use crate::text::names::file_stem;
use crate::text::{excerpt, shell_word};

/// The name under which tickets claim their folders.
const FOLDER: &str = ":artifacts";
/// What a ticket's clashes are about.
const SUBJECT: &str = "ticket";

/// How far a ticket has got.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum BacklogStatus {
    /// It waits in the backlog.
    #[default]
    Pending,
    /// It was started in some worktree.
    InProgress,
    /// It is closed.
    Done,
    /// It was given up.
    Abandoned,
}

impl BacklogStatus {
    /// The status's name, as in JSON.
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

/// How a stage stands for one ticket.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum StageState {
    /// It is still to be done, or to be done again.
    #[default]
    Pending,
    /// It was started.
    Running,
    /// It waits for an artifact.
    Blocked,
    /// Its runner failed, ran out of time or was killed.
    Failed,
    /// It is done, and is no gate.
    Finished,
    /// The gate is open.
    Approved,
    /// The gate sent the work back.
    Rejected,
    /// The gate approved something that has changed since.
    Stale,
}

impl StageState {
    /// The state's name, as in JSON.
    pub fn as_str(self) -> &'static str {
        self.into()
    }

    pub(crate) fn is_passed(self) -> bool {
        matches!(self, Self::Finished | Self::Approved)
    }
}

/// A stage of the workflow, and how it stands for a feature.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct StageSummary {
    /// Its name.
    pub stage: String,
    /// The role that does it.
    pub owner: String,
    /// Whether it is a gate.
    pub gate: bool,
    /// How it stands.
    pub state: StageState,
    /// Why it is blocked, failed, rejected or stale.
    pub reason: Option<String>,
    /// The files that it is given.
    pub inputs: Vec<String>,
    /// The files that it must write.
    pub outputs: Vec<String>,
    /// The event that last changed its state.
    pub hash: Option<Hash>,
}

/// How one stage stands, and its latest try.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Attempt {
    pub state: StageState,
    pub role: String,
    /// The event that started its latest try.
    pub started: Option<Hash>,
    /// The event that last changed its state, and when that was.
    pub event: Hash,
    pub time: Timestamp,
    /// Whether the latest try was given to a process of its own.
    pub by_runner: bool,
    /// A rejection that it must answer, and artifacts that it asked for.
    pub extra_inputs: Vec<String>,
    pub reason: Option<String>,
}

/// One passage through the workflow.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Passage {
    /// The event that holds the baseline.
    pub started: Hash,
    pub worktree: String,
    /// The gates that the workflow had then. Taking one out of it does not open it.
    pub gates: Vec<String>,
    pub stages: IndexMap<String, Attempt>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Ticket {
    pub feature: String,
    /// What stands for `<feature_id>` in paths.
    pub folder: String,
    pub title: String,
    pub description: String,
    pub status: BacklogStatus,
    /// Its first event, and its latest.
    pub first: Order,
    pub last: Order,
    pub created: Timestamp,
    /// What an imported backlog said of its gates, and its other keys.
    pub imported_gates: Metadata,
    pub extra: Metadata,
    pub passage: Option<Passage>,
    /// Whether an earlier passage may have left outputs.
    pub was_tried: bool,
    /// The start of a passage that was given up, whose changes may still be in the working tree.
    pub given_up: Option<Hash>,
    /// The event that closed it through its gates, and when that was.
    pub completed: Option<(Hash, Timestamp)>,
}

impl Ticket {
    pub fn attempt(&self, stage: &str) -> Option<&Attempt> {
        self.passage.as_ref()?.stages.get(stage)
    }

    pub fn state_of(&self, stage: &str) -> StageState {
        self.attempt(stage)
            .map_or(StageState::Pending, |attempt| attempt.state)
    }

    /// When it was closed, here or by the backlog that it was imported from.
    pub fn closed_at(&self) -> Option<Timestamp> {
        if let Some((_, time)) = self.completed {
            return Some(time);
        }
        if self.status != BacklogStatus::Done {
            return None;
        }

        // An imported value is kept as JSON, so a string has its quotes.
        let imported = self.extra.get("completed_at")?;
        Timestamp::from_written(imported.trim_matches('"'))
    }

    /// The stage that is running. There is one at most, since starting a stage resets any other.
    pub fn running(&self) -> Option<(&String, &Attempt)> {
        let mut stages = self.passage.as_ref()?.stages.iter();
        stages.find(|(_, attempt)| attempt.state == StageState::Running)
    }

    /// A command about this ticket, such as `handoff feature start F-1`.
    pub fn command(&self, verb: &str) -> String {
        format!("handoff feature {verb} {}", shell_word(&self.feature))
    }

    /// The commands that drop all that the ticket's stages have done, and start it afresh.
    pub fn restart_commands(&self) -> String {
        let commands = ["abandon", "reopen", "start"].map(|verb| self.command(verb));
        commands.join(" && ")
    }

    /// The event with which the gate approved, if that is its last word.
    pub fn approval(&self, gate: &str) -> Option<Hash> {
        let attempt = self.attempt(gate)?;
        (attempt.state == StageState::Approved).then_some(attempt.event)
    }

    /// Whether the ticket was last worked on in this worktree. It may be closed by now.
    pub fn belongs_to(&self, worktree: &str) -> bool {
        let passage = self.passage.as_ref();
        passage.is_some_and(|passage| passage.worktree == worktree)
    }

    pub fn is_in_progress_in(&self, worktree: &str) -> bool {
        self.status == BacklogStatus::InProgress && self.belongs_to(worktree)
    }

    /// The passage whose stages may still change, which a closed ticket's may not.
    pub(super) fn open_passage(&mut self) -> Option<&mut Passage> {
        if self.completed.is_some() {
            return None;
        }
        self.passage.as_mut()
    }
}

fn tickets() -> Key<Ticket> {
    Key::table("ticket")
}

/// The names of the tickets in progress, by worktree.
fn in_progress_list() -> Key<String> {
    Key::table("in-progress")
}

/// The ticket's key in the [`in_progress_list`], if it belongs there.
fn in_progress_key(ticket: &Ticket) -> Option<Key<String>> {
    if ticket.status != BacklogStatus::InProgress {
        return None;
    }

    let worktree = &ticket.passage.as_ref()?.worktree;
    Some(in_progress_list().and(worktree).and(&ticket.feature))
}

pub fn find(state: &State, feature: &str) -> Option<Ticket> {
    state.get(&tickets().and(feature))
}

pub fn require(state: &State, feature: &str) -> Result<Ticket> {
    find(state, feature).ok_or_else(|| {
        Error::not_found(
            format!("feature `{feature}` is not in the backlog"),
            format!("add it with `handoff feature new {}`", shell_word(feature)),
        )
    })
}

/// Every ticket, the oldest first.
pub fn all(state: &State) -> Vec<Ticket> {
    let mut all = state.all(&tickets());
    all.sort_by_key(|ticket| ticket.first);
    all
}

pub fn any(state: &State) -> bool {
    state.last(&tickets()).is_some()
}

/// The tickets in progress in one worktree, or in all.
pub fn in_progress(state: &State, worktree: Option<&str>) -> Vec<Ticket> {
    let names = match worktree {
        Some(worktree) => state.all(&in_progress_list().and(worktree)),
        None => state.all(&in_progress_list()),
    };
    names.iter().filter_map(|name| find(state, name)).collect()
}

/// A name for the feature's folder that no other ticket has claimed.
pub fn folder_for(state: &State, feature: &str) -> String {
    views::free_name(state, FOLDER, file_stem(feature), feature)
}

/// Changes the event's ticket, and keeps all that points to it in step. The ticket is made if the
/// event that created it has not arrived.
fn change<R>(state: &mut State, event: &Event, change: impl FnOnce(&mut Ticket) -> R) -> R {
    let name = event.feature();
    let mut ticket = find(state, name).unwrap_or_else(|| Ticket {
        feature: name.to_owned(),
        folder: file_stem(name),
        first: event.order(),
        created: event.header().time,
        ..Ticket::default()
    });

    if let Some(key) = in_progress_key(&ticket) {
        state.remove(key);
    }
    let result = change(&mut ticket);
    ticket.last = event.order();
    if let Some(key) = in_progress_key(&ticket) {
        state.put(key, name.to_owned());
    }

    if ticket.running().is_none() {
        stages::lift_guard(state, name);
    }

    feature::change(state, event, |feature| {
        feature.ticket = Some((ticket.status, excerpt(&ticket.title, 120)));
        feature.state = match ticket.status {
            BacklogStatus::Pending | BacklogStatus::InProgress => FeatureState::Open,
            BacklogStatus::Done => FeatureState::Closed,
            BacklogStatus::Abandoned => FeatureState::Abandoned,
        };
    });

    state.put(tickets().and(name), ticket);
    result
}

/// Records that the event could not take its effect on its ticket.
fn note_clash(state: &mut State, event: &Event, message: impl Into<String>) {
    clash::note(state, event, SUBJECT, message.into());
}

fn settle_clash(state: &mut State, event: &Event) {
    clash::settle(state, event, SUBJECT);
}

/// Follows a plain change of the feature's state. Only its gates can close a ticket, so such an
/// event can only come from a machine that did not know it for one.
pub(super) fn follow_feature(state: &mut State, event: &Event, wanted: FeatureState) {
    let status = match wanted {
        FeatureState::Open => BacklogStatus::Pending,
        FeatureState::Abandoned => BacklogStatus::Abandoned,
        FeatureState::Closed => {
            let message = "it was closed where it was not in the backlog, and stays open";
            note_clash(state, event, message);
            return;
        }
    };

    settle_clash(state, event);
    change(state, event, |ticket| {
        ticket.status = status;
        ticket.completed = None;
        ticket.imported_gates = Metadata::default();

        if let Some(passage) = ticket.passage.take() {
            ticket.given_up = Some(passage.started);
            ticket.was_tried = true;
        }
        // One that was imported as done has had no passage here, and may still have left outputs.
        if wanted == FeatureState::Open {
            ticket.was_tried = true;
        }
    });
}
