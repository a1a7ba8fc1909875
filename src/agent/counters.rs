//! What each agent has done since its last handoff. This is no history, and no log can rebuild it.

use std::collections::BTreeMap;
use std::mem;

use serde::{Deserialize, Serialize};

use crate::error::{IoContext, Result};
use crate::event::{Hash, Timestamp};
use crate::ledger::Ledger;
use crate::model::changes::Baseline;
use crate::model::handoff::HandoffWritten;
use crate::model::oversight::MOST_NOTED_PATHS;
use crate::model::role::ContextWritten;
use crate::model::{Body, Direction};
use crate::store::{Layout, RecordFile, Selection};

/// What an agent has done that no handoff tells of.
#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct UnsavedWork {
    pub written: Vec<String>,
    pub commands: u32,
    /// Whether the agent has been asked to hand off, or reminded of its outputs.
    pub was_asked: bool,
    /// When the agent last began a command that saves its work, which may have failed.
    pub tried_saving: Option<Timestamp>,
    /// How many changes its finished turns have made.
    #[serde(default)]
    pub changes: u32,
    /// The files among those that only a shell command changed.
    #[serde(default)]
    pub changed_by_commands: Vec<String>,
    #[serde(default)]
    pub was_reminded: bool,
    #[serde(default)]
    pub turn: Turn,
}

/// What may have changed files in the turn that is under way.
#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    /// When the first such call was made.
    pub began: Option<Timestamp>,
    /// How often a file tool was about to write each path.
    pub writes: BTreeMap<String, u32>,
    pub has_run_commands: bool,
}

impl Turn {
    pub fn count_write(&mut self, path: &str) {
        self.began.get_or_insert_with(Timestamp::now);
        if self.writes.len() < MOST_NOTED_PATHS {
            *self.writes.entry(path.to_owned()).or_default() += 1;
        }
    }

    pub fn count_command(&mut self) {
        self.began.get_or_insert_with(Timestamp::now);
        self.has_run_commands = true;
    }
}

#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Counters {
    pub worktree: String,
    pub last_write: Timestamp,
    /// The session that made that write.
    #[serde(default)]
    pub session: Option<String>,
    /// The session's handoff that the unsaved work follows.
    pub handoff: Option<Hash>,
    pub has_handed_off: bool,
    /// Its key is that of the first release.
    #[serde(rename = "stretch")]
    pub unsaved: UnsavedWork,
    /// The files that the agent has written in the whole session, handed off or not.
    #[serde(default)]
    pub ever_written: Vec<String>,
    /// The files written by other sessions here that have ended since this one began.
    #[serde(default)]
    pub written_by_others: Vec<String>,
    /// Views that the agent has written to, and that have not been taken in since.
    pub edited_views: Vec<String>,
    /// The ids of the rules that the agent was told as it came to write a file of theirs.
    #[serde(default)]
    pub told_rules: Vec<String>,
    /// The files of which the agent was told that another session is at work on them.
    #[serde(default)]
    pub told_overlaps: Vec<String>,
    pub tokens_read: u64,
    pub was_warned: bool,
    pub has_dispatched: bool,
    /// The dispatch that a subagent was bound to.
    pub dispatch: Option<String>,
}

impl Counters {
    pub fn note_saved(&mut self) {
        self.unsaved = UnsavedWork::default();
        self.has_handed_off = true;
    }

    /// Counts the work as saved if the session has a new handoff.
    pub fn follow_handoff(&mut self, handoff: Option<Hash>) {
        if mem::replace(&mut self.handoff, handoff) != handoff {
            self.note_saved();
        }
    }
}

/// Whose counters they are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Worker<'a> {
    /// The session's main agent. Its counters also take in what its subagents do.
    Main,
    /// A subagent, by the host's id for it.
    Subagent(&'a str),
}

impl<'a> Worker<'a> {
    pub fn of(agent_id: Option<&'a str>) -> Self {
        agent_id.map_or(Self::Main, Self::Subagent)
    }

    pub fn is_subagent(self) -> bool {
        self != Self::Main
    }
}

impl Ledger {
    fn key_of(&self, worker: Worker) -> String {
        let agent_id = match worker {
            Worker::Main => None,
            Worker::Subagent(id) => Some(id),
        };
        Layout::agent_key(self.caller.session.as_deref(), agent_id)
    }

    fn counters_file(&self, worker: Worker) -> RecordFile<Counters> {
        self.store.layout().session(&self.key_of(worker))
    }

    pub(super) fn sweep_sessions(&self) {
        let own = self.counters_file(Worker::Main);
        self.store.layout().sweep_sessions(own.path());
    }

    /// How the worktree stood when the session began.
    pub(super) fn baseline_file(&self) -> RecordFile<Baseline> {
        let key = self.key_of(Worker::Main);
        self.store.layout().session_baseline(&key)
    }

    pub(super) fn counters(&self, worker: Worker) -> Counters {
        self.counters_file(worker).load().unwrap_or_default()
    }

    /// Hosts run the hooks of parallel calls at once, so this locks the worker's file.
    pub(super) fn update_counters<T>(
        &self,
        worker: Worker,
        change: impl FnOnce(&mut Counters) -> T,
    ) -> Result<T> {
        let file = self.counters_file(worker);
        file.update(change).doing("update", file.path())
    }

    /// Counts the work as saved if the worker's attempt to save it has reached the ledger, under
    /// whatever session.
    pub(super) fn confirm_saving(&self, counters: &mut Counters, worker: Worker) {
        if let Some(since) = counters.unsaved.tried_saving
            && self.latest_save(worker, since).is_some()
        {
            counters.note_saved();
        }
    }

    /// When a worker of this kind last saved its work, if that was not before `since`.
    fn latest_save(&self, worker: Worker, since: Timestamp) -> Option<Timestamp> {
        let kind = match worker {
            Worker::Main => HandoffWritten::TYPE,
            Worker::Subagent(_) => ContextWritten::TYPE,
        };
        let selection = Selection {
            kind: Some(kind),
            since: Some(since),
            ..Selection::default()
        };

        let found =
            self.query(|snapshot| Ok(snapshot.entries(&selection, Direction::Descending, 1)));
        Some(found.ok()?.pop()?.time)
    }

    /// Removes the counters and the baseline of a session that has ended. Its briefing stays, since
    /// the session may be resumed.
    pub(super) fn forget_session(&self) {
        self.tell_others_what_was_written();
        let _ = self.baseline_file().remove();
        let _ = self.counters_file(Worker::Main).remove();
    }

    /// Lists this session's files in the counters of the others here, so that those do not take the
    /// changes for their own once this one's counters are gone.
    fn tell_others_what_was_written(&self) {
        let own = self.counters(Worker::Main);
        if own.ever_written.is_empty() {
            return;
        }

        for file in self.store.layout().sessions::<Counters>() {
            let Some(other) = file.load() else {
                continue;
            };
            if other.worktree == own.worktree {
                let _ = file.update(|other| {
                    for path in &own.ever_written {
                        note_path(&mut other.written_by_others, path);
                    }
                });
            }
        }
    }

    /// The counters of this worktree's sessions that have not ended, or never said so.
    pub(super) fn other_sessions_here(&self) -> Vec<Counters> {
        let own = self.counters_file(Worker::Main);
        let worktree = self.project.worktree_id();

        let mut others = Vec::new();
        for file in self.store.layout().sessions::<Counters>() {
            if file.path() != own.path()
                && let Some(counters) = file.load()
                && counters.worktree == worktree
            {
                others.push(counters);
            }
        }

        // One look at the ledger confirms the attempts of them all.
        let first_try = others.iter().filter_map(|it| it.unsaved.tried_saving).min();
        let latest_save = first_try.and_then(|since| self.latest_save(Worker::Main, since));
        for counters in &mut others {
            let tried = counters.unsaved.tried_saving;
            if tried.is_some() && tried <= latest_save {
                counters.note_saved();
            }
        }
        others
    }
}

/// Adds the path to a list that has room for it, and lacks it.
pub fn note_path(list: &mut Vec<String>, path: &String) {
    if list.len() < MOST_NOTED_PATHS && !list.contains(path) {
        list.push(path.clone());
    }
}
