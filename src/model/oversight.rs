//! What hooks observe: a denied tool call, a stage's read outside its inputs, and files that changed
//! in a session with no handoff after them.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::guard::Access;
use super::{Action, Concern, Direction, Key, Mentions, State, handoff, ticket};
use crate::event::{Event, Order, Timestamp};
use crate::text::{excerpt, listed_at_least, listed_within};

/// How many of a session's changed files are noted.
pub const MOST_NOTED_PATHS: usize = 200;

/// The guard refused a tool call.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct AccessDenied {
    /// What the agent wanted to do.
    pub access: Access,
    /// With which file.
    pub path: String,
    /// The id of the dispatch that it was bound to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dispatch: Option<String>,
    /// The stage that it was running.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stage: Option<String>,
}

impl Action for AccessDenied {
    fn apply(&self, _: &mut State, _: &Event) {}

    fn describe(&self) -> String {
        let access = match self.access {
            Access::Read => "reading",
            Access::Write => "writing",
        };
        let path = excerpt(&self.path, 120);
        let rules = match &self.dispatch {
            Some(id) => format!("dispatch {id}"),
            None => format!("stage {}", self.stage.as_deref().unwrap_or_default()),
        };
        format!("was denied {access} {path} under {rules}")
    }

    fn blank(&mut self) {
        self.path.clear();
    }

    fn mentions(&self) -> Mentions {
        Mentions::none().path(&self.path)
    }

    fn bears_on() -> &'static [Concern] {
        &[]
    }
}

/// A stage's agent read a file that is not among its inputs.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ReadNoted {
    /// The file.
    pub path: String,
    /// The stage.
    pub stage: String,
}

impl Action for ReadNoted {
    fn apply(&self, state: &mut State, event: &Event) {
        ticket::note_read(state, event.feature(), &self.stage, &self.path);
    }

    fn describe(&self) -> String {
        let path = excerpt(&self.path, 120);
        format!("read {path}, which is no input of stage {}", self.stage)
    }

    fn blank(&mut self) {
        self.path.clear();
    }

    fn mentions(&self) -> Mentions {
        Mentions::none().path(&self.path)
    }

    fn bears_on() -> &'static [Concern] {
        &[]
    }
}

/// A session ended, or was about to be compacted, and files had changed since its last handoff.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ChangesNoted {
    /// The files; the first 200.
    pub paths: Vec<String>,
    /// The commit that was checked out when the session began.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub since_commit: Option<String>,
    /// `usage_limit` or `error`, if the model's service is known to have cut the session off.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ended_by: Option<String>,
}

/// Changes that no handoff tells of.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LooseChanges {
    /// The session during which they were made.
    pub session_id: Option<String>,
    /// When that was noted.
    pub time: Timestamp,
    /// The files.
    pub paths: Vec<String>,
    /// The commit that was checked out when the session began.
    pub since_commit: Option<String>,
    /// Whether the session that asks is the one that made them.
    #[serde(skip)]
    pub(crate) is_own: bool,
    /// Whether the list was full before paths were taken out of it, and so may lack some.
    #[serde(skip)]
    pub(crate) was_full: bool,
}

impl LooseChanges {
    pub(crate) fn keep_paths(&mut self, is_kept: impl Fn(&String) -> bool) {
        self.was_full |= self.paths.len() >= MOST_NOTED_PATHS;
        self.paths.retain(is_kept);
    }

    pub(crate) fn in_words(&self, now: Timestamp) -> String {
        let age = self.time.age(now);
        let paths = if self.was_full {
            listed_at_least(&self.paths)
        } else {
            listed_within(&self.paths, MOST_NOTED_PATHS)
        };

        if self.is_own {
            return format!(
                "This session changed files {age}, which no handoff tells of: {paths}."
            );
        }
        format!("A session changed files {age} and left no handoff: {paths}.")
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Noted {
    order: Order,
    /// The key of the branch that the changes were made on.
    branch: String,
    changes: LooseChanges,
}

fn notes_key(worktree: &str) -> Key<Noted> {
    Key::table("loose-changes").and(worktree)
}

impl Noted {
    /// Whether its session has written a handoff since, or anyone has on its branch or on this one.
    fn is_handed_off(&self, state: &State, branch: &str) -> bool {
        let session = self.changes.session_id.as_deref();
        let handoffs = [
            session.and_then(|session| handoff::latest_in_session(state, session, None)),
            handoff::latest_on(state, &self.branch),
            handoff::latest_on(state, branch),
        ];
        handoffs.into_iter().flatten().any(|it| it >= self.order)
    }
}

/// Each session's last noted changes in the worktree that no handoff has followed, the latest first.
/// Only the last `most_notes` are looked at.
pub fn loose_changes(
    state: &State,
    worktree: &str,
    branch: &str,
    most_notes: usize,
) -> Vec<LooseChanges> {
    let mut sessions = HashSet::new();
    let mut loose = Vec::new();

    for noted in state.scan(&notes_key(worktree), Direction::Descending, most_notes) {
        let is_its_last = sessions.insert(noted.changes.session_id.clone());
        // A redaction leaves the event with no paths.
        let has_paths = !noted.changes.paths.is_empty();
        if is_its_last && has_paths && !noted.is_handed_off(state, branch) {
            loose.push(noted.changes);
        }
    }
    loose
}

impl Action for ChangesNoted {
    fn apply(&self, state: &mut State, event: &Event) {
        let header = event.header();
        let Some(worktree) = &header.worktree else {
            return;
        };
        // A cell has one owner, and this one belongs to the events that have no feature.
        if header.feature.is_some() {
            return;
        }

        let changes = LooseChanges {
            session_id: header.session.clone(),
            time: header.time,
            paths: self.paths.clone(),
            since_commit: self.since_commit.clone(),
            is_own: false,
            was_full: false,
        };
        let noted = Noted {
            order: event.order(),
            branch: handoff::branch_key(header.branch.as_deref(), Some(worktree)),
            changes,
        };
        state.put(notes_key(worktree).order(noted.order), noted);
    }

    fn describe(&self) -> String {
        let cause = match self.ended_by.as_deref() {
            Some("usage_limit") => ", hit a usage limit",
            Some("error") => ", met an error",
            _ => "",
        };
        let paths = listed_within(&self.paths, MOST_NOTED_PATHS);
        format!("changed {paths}{cause} and left no handoff")
    }

    fn blank(&mut self) {
        self.paths.clear();
    }

    fn mentions(&self) -> Mentions {
        Mentions::none().paths(&self.paths)
    }

    fn bears_on() -> &'static [Concern] {
        &[]
    }
}
