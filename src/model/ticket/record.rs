//! What the state keeps of a ticket and its stages.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::links::Links;
use super::parking::Parked;
use super::terms::GateTerms;
use crate::event::{Event, Hash, Order, Timestamp};
use crate::model::duties::Identity;
use crate::model::feature::BacklogStatus;
use crate::model::index::Metadata;
use crate::text::shell_command;

/// How a stage stands for one ticket.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StageState {
    /// It is still to be done, or to be done again.
    #[default]
    Pending,
    /// It was started.
    Running,
    /// It waits for an artifact or an answer.
    Blocked,
    /// Its runner failed, ran out of time or was killed.
    Failed,
    /// It is done, and is no gate.
    Finished,
    /// The gate is open.
    Approved,
    /// The gate sent the work back, or one of the stage's checks failed.
    Rejected,
    /// The gate approved something that has changed since.
    Stale,
}

impl StageState {
    /// The state's name, as in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Running => "running",
            Self::Blocked => "blocked",
            Self::Failed => "failed",
            Self::Finished => "finished",
            Self::Approved => "approved",
            Self::Rejected => "rejected",
            Self::Stale => "stale",
        }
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
    /// Why it is blocked, failed, rejected or stale, or what is amiss with its approval.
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

/// One run through the workflow, from a start to its close or to being given up.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct WorkflowRun {
    /// The event that holds the baseline.
    pub started: Hash,
    pub worktree: String,
    /// The gates that the workflow had then. Taking one out of it does not open it.
    pub gates: Vec<String>,
    pub terms: GateTerms,
    pub stages: IndexMap<String, Attempt>,
    /// Who holds the claim.
    pub holder: Identity,
    /// Whether its changes are set aside if it is given up.
    pub sets_aside: bool,
    /// Those who did each stage by hand. A runner is a fresh process, and is not among them.
    pub workers: Vec<(String, Identity)>,
    /// The latest try's stage, and the event that started it. This is cleared once a finish or a
    /// rejection has accounted for the files that changed during the try.
    pub open_try: Option<(String, Hash)>,
    /// What the latest runner was told not to do when the feature closes.
    pub held_back: HeldBack,
}

/// A file that a stage asked for, and that is one of its inputs from then on.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct AskedFor {
    /// The stage.
    pub stage: String,
    /// The file.
    pub path: String,
}

/// What closing is not to do.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct HeldBack {
    pub commit: bool,
    pub push: bool,
}

impl WorkflowRun {
    /// Records that the event put the stage in this state.
    pub(super) fn set_state(
        &mut self,
        stage: &str,
        state: StageState,
        event: &Event,
    ) -> &mut Attempt {
        let attempt = self.stages.entry(stage.to_owned()).or_default();
        attempt.state = state;
        attempt.event = event.hash();
        attempt.time = event.header().time;
        attempt.reason = None;
        attempt
    }

    /// What its blocked stages wait for, and have been given before.
    pub(super) fn asked_for(&self) -> Vec<AskedFor> {
        let mut asked_for = Vec::new();

        for (stage, attempt) in &self.stages {
            if attempt.state == StageState::Blocked {
                asked_for.extend(attempt.extra_inputs.iter().map(|path| AskedFor {
                    stage: stage.clone(),
                    path: path.clone(),
                }));
            }
        }
        asked_for
    }

    /// Notes who is working on the stage, unless a runner is.
    pub(super) fn note_worker(&mut self, stage: &str, event: &Event) {
        let by_runner = self.stages.get(stage).is_some_and(|it| it.by_runner);
        let identity = Identity::of(event);
        if by_runner || identity.is_unknown() {
            return;
        }

        let worker = (stage.to_owned(), identity);
        if !self.workers.contains(&worker) {
            self.workers.push(worker);
        }
    }

    /// Makes these stages pending again, and with them whichever is running.
    pub(super) fn reset(&mut self, stages: &[String]) {
        for (name, attempt) in &mut self.stages {
            let is_affected = stages.contains(name) || attempt.state == StageState::Running;
            // A rejection stays in sight until its gate is run again.
            if is_affected && attempt.state != StageState::Rejected {
                attempt.state = StageState::Pending;
                attempt.reason = None;
            }
        }
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Ticket {
    pub feature: String,
    /// What stands for `<feature_id>` in paths.
    pub folder: String,
    pub title: String,
    pub description: String,
    pub status: BacklogStatus,
    pub links: Links,
    /// Whether its links were ever edited, which is how two machines can make a cycle.
    pub was_relinked: bool,
    /// Its first event, and its latest.
    pub first: Order,
    pub last: Order,
    pub created: Timestamp,
    /// What an imported backlog said of its gates, and its other keys.
    pub imported_gates: Metadata,
    pub extra: Metadata,
    pub run: Option<WorkflowRun>,
    /// Whether an earlier run may have left outputs.
    pub was_tried: bool,
    /// The start of a run that was given up, whose changes may still be in the working tree.
    pub given_up: Option<Hash>,
    /// The event that set that run's changes aside.
    pub leftovers: Option<Hash>,
    pub parked: Option<Parked>,
    /// What its stages had asked for when it was last given up.
    pub asked_for: Vec<AskedFor>,
    /// The event that closed it through its gates, and when that was.
    pub completed: Option<(Hash, Timestamp)>,
}

impl Ticket {
    pub fn attempt(&self, stage: &str) -> Option<&Attempt> {
        self.run.as_ref()?.stages.get(stage)
    }

    pub fn state_of(&self, stage: &str) -> StageState {
        self.attempt(stage)
            .map_or(StageState::Pending, |attempt| attempt.state)
    }

    pub fn is_open(&self) -> bool {
        matches!(
            self.status,
            BacklogStatus::Pending | BacklogStatus::InProgress
        )
    }

    /// The session that has claimed it.
    pub fn holding_session(&self) -> Option<&str> {
        self.run.as_ref()?.holder.session.as_deref()
    }

    /// The paths that count as no change in its run.
    pub fn by_products(&self) -> &[String] {
        match &self.run {
            Some(run) => &run.terms.by_products,
            None => &[],
        }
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
        let mut stages = self.run.as_ref()?.stages.iter();
        stages.find(|(_, attempt)| attempt.state == StageState::Running)
    }

    /// A command about this ticket, such as `handoff feature start F-1`.
    pub fn command(&self, verb: &str) -> String {
        shell_command(&format!("feature {verb}"), &[&self.feature], "")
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
        let run = self.run.as_ref();
        run.is_some_and(|run| run.worktree == worktree)
    }

    pub fn is_in_progress_in(&self, worktree: &str) -> bool {
        self.status == BacklogStatus::InProgress && self.belongs_to(worktree)
    }

    /// The run whose stages may still change, which a closed ticket's may not.
    pub(super) fn open_run(&mut self) -> Option<&mut WorkflowRun> {
        if self.completed.is_some() {
            return None;
        }
        self.run.as_mut()
    }
}
