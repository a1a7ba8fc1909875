//! What each agent has done since its last handoff. It lives in the cache, and is no history.

use std::fs::{self, File, OpenOptions};
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::disk;
use crate::error::{IoContext, Result};
use crate::event::{Hash, Timestamp};
use crate::ledger::Ledger;
use crate::model::changes::Baseline;
use crate::model::handoff::HandoffWritten;
use crate::model::role::ContextWritten;
use crate::model::{Body, Direction};
use crate::store::Selection;
use crate::text::json;

/// Fewer shell commands than this, with no file written, are only a look around.
const BUSY_COMMANDS: u32 = 10;
const KEPT: Duration = Duration::from_secs(14 * 86_400);
pub const MOST_PATHS: usize = 200;

#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Stretch {
    pub written: Vec<String>,
    pub commands: u32,
    /// Whether the agent has been asked to hand off, or reminded of its outputs.
    pub was_asked: bool,
    /// When the agent last began a command that saves its work, which may have failed.
    pub tried_saving: Option<Timestamp>,
}

impl Stretch {
    pub fn is_real_work(&self) -> bool {
        !self.written.is_empty() || self.commands >= BUSY_COMMANDS
    }
}

#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Counters {
    pub worktree: String,
    pub last_write: Timestamp,
    /// The session's handoff that the stretch follows.
    pub handoff: Option<Hash>,
    pub has_handed_off: bool,
    pub stretch: Stretch,
    /// Views that the agent has written to, and that have not been taken in since.
    pub edited_views: Vec<String>,
    pub tokens_read: u64,
    pub was_warned: bool,
    pub has_dispatched: bool,
    /// The dispatch that a subagent was bound to.
    pub dispatch: Option<String>,
}

impl Counters {
    pub fn hand_off(&mut self) {
        (self.stretch, self.has_handed_off) = (Stretch::default(), true);
    }

    /// Starts a new stretch if the session has a new handoff.
    pub fn follow(&mut self, handoff: Option<Hash>) {
        if std::mem::replace(&mut self.handoff, handoff) != handoff {
            self.hand_off();
        }
    }
}

fn load<T: serde::de::DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_str(&disk::read_checked(path)?).ok()
}

impl Ledger {
    fn counters_dir(&self) -> PathBuf {
        self.store.cache_dir().join("sessions")
    }

    fn counters_path(&self, agent_id: Option<&str>) -> PathBuf {
        self.counters_dir().join(format!(
            "{:.16}",
            Hash::of(format!("{:?} {agent_id:?}", self.session))
        ))
    }

    fn open_counters(&self, path: &Path) -> std::io::Result<File> {
        let open = || {
            OpenOptions::new()
                .read(true)
                .write(true)
                .create(true)
                .truncate(false)
                .open(path)
        };
        open().or_else(|_| {
            disk::create_ignored_dir(&self.store.cache_dir())
                .and_then(|()| fs::create_dir_all(self.counters_dir()))
                .and_then(|()| open())
        })
    }

    pub(super) fn counters(&self, agent_id: Option<&str>) -> Counters {
        load(&self.counters_path(agent_id)).unwrap_or_default()
    }

    /// Starts a new stretch if the agent's attempt to save has reached the ledger, under whatever session.
    pub(super) fn confirm_saving(&self, counters: &mut Counters, is_subagent: bool) {
        let kind = Some(if is_subagent {
            ContextWritten::TYPE
        } else {
            HandoffWritten::TYPE
        });
        let was_recorded = |since| {
            let selection = Selection {
                kind,
                since: Some(since),
                ..Selection::default()
            };
            self.query(|snapshot| {
                Ok(!snapshot
                    .entries(&selection, Direction::Ascending, 1)
                    .is_empty())
            })
            .unwrap_or(false)
        };
        if counters.stretch.tried_saving.is_some_and(was_recorded) {
            counters.hand_off();
        }
    }

    /// Changes an agent's counters. Hosts run the hooks of parallel calls at once, so the file is locked.
    pub(super) fn count<T>(
        &self,
        agent_id: Option<&str>,
        change: impl FnOnce(&mut Counters) -> T,
    ) -> Result<T> {
        let path = self.counters_path(agent_id);
        let changed = self.open_counters(&path).and_then(|mut file| {
            let mut bytes = Vec::new();
            let _ = fs2::FileExt::lock_exclusive(&file).and_then(|()| file.read_to_end(&mut bytes));
            let before: Counters = disk::checked(&String::from_utf8_lossy(&bytes))
                .and_then(|record| serde_json::from_str(record).ok())
                .unwrap_or_default();
            let mut counters = before.clone();
            let result = change(&mut counters);
            if counters != before {
                file.rewind()
                    .and_then(|()| disk::write_checked(&file, &json::to_line(&counters)))?;
            }
            Ok(result)
        });
        changed.doing("update", &path)
    }

    /// How the worktree stood when the session began.
    pub(super) fn session_baseline(&self) -> Option<Baseline> {
        load(&self.counters_path(None).with_extension("base"))
    }

    pub(super) fn keep_session_baseline(&self, baseline: &Baseline) {
        let _ = self
            .open_counters(&self.counters_path(None).with_extension("base"))
            .and_then(|file| disk::write_checked(&file, &json::to_line(baseline)));
    }

    pub(super) fn drop_counters(&self) {
        let path = self.counters_path(None);
        let _ = [path.with_extension("base"), path].map(fs::remove_file);
    }

    /// The counters of sessions that have not ended, or never said so. Old ones are cleared away.
    pub(super) fn other_sessions(&self) -> Vec<Counters> {
        let paths = fs::read_dir(self.counters_dir())
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        let is_old = |path: &PathBuf| {
            path.metadata()
                .and_then(|file| file.modified())
                .is_ok_and(|time| time.elapsed().is_ok_and(|age| age > KEPT))
        };
        let recent = paths.filter(|path| !is_old(path) || fs::remove_file(path).is_err());
        recent
            .filter(|path| path.extension().is_none() && *path != self.counters_path(None))
            .filter_map(|path| load(&path))
            .map(|mut counters| {
                self.confirm_saving(&mut counters, false);
                counters
            })
            .collect()
    }
}
