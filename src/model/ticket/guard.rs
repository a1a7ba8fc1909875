//! The guard of a running stage, kept in a small cell of its own because hooks read it often.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::guard::{Access, Permission, Target, WriteRules};
use crate::model::patterns::Patterns;
use crate::model::{Key, State};
use crate::text::{shell_flag, shell_word};

/// How many reads outside its inputs are recorded of one try.
const MOST_NOTED_READS: usize = 200;

/// What a stage is meant to read.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ReadRules {
    /// Files, folders and globs, besides the stage's own files.
    pub given: Vec<String>,
    /// True if it is denied the project's other files. Otherwise reading one is recorded.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub strict: bool,
}

/// All that the guard needs of a running stage.
#[derive(Clone, Serialize, Deserialize)]
pub struct StageGuard {
    pub feature: String,
    pub stage: String,
    pub session: Option<String>,
    pub writes: WriteRules,
    pub reads: Option<ReadRules>,
    /// What it has been recorded as reading outside its inputs.
    pub noted_reads: Vec<String>,
}

impl StageGuard {
    /// What lies outside the project is the host's business, such as the agent's own settings.
    fn is_outside_inputs(&self, target: &Target) -> bool {
        let Some(reads) = &self.reads else {
            return false;
        };

        let given = Patterns::new(reads.given.iter().chain(&self.writes.own));
        let is_given_as_a_link = target.spelled.as_ref().is_some_and(|it| given.cover(it));
        target.is_inside && !given.cover(&target.real) && !is_given_as_a_link
    }

    /// Whether this read is outside the stage's inputs, and has yet to be recorded.
    pub fn is_read_to_note(&self, target: &Target) -> bool {
        self.noted_reads.len() < MOST_NOTED_READS
            && !self.noted_reads.contains(&target.real)
            && self.is_outside_inputs(target)
    }

    fn read_refusal(&self, target: &Target, session_flag: &str) -> Option<String> {
        let is_strict = self.reads.as_ref().is_some_and(|reads| reads.strict);
        if !is_strict || !self.is_outside_inputs(target) {
            return None;
        }

        Some(format!(
            "stage {stage} may not read {}: it is not among its inputs. If you need it, ask with \
             `handoff stage block {} {} {}{session_flag}` and stop",
            target.real,
            shell_word(&self.stage),
            shell_flag("--feature", &self.feature),
            shell_flag("--needs", &target.real),
            stage = self.stage
        ))
    }

    /// `session_flag` is added to the command that a refusal suggests.
    pub fn permission(&self, access: Access, target: Target, session_flag: &str) -> Permission {
        if access == Access::Read {
            let refusal = self.read_refusal(&target, session_flag);
            return target.permission(refusal);
        }
        let Some(why) = self.writes.checker().refusal(&target) else {
            return target.permission(None);
        };

        let cancel = format!(
            "handoff stage cancel {} {}{session_flag}",
            shell_word(&self.stage),
            shell_flag("--feature", &self.feature)
        );
        let refusal = format!(
            "stage {} may not write {}: it {why}. Leave that to the stage that owns it; \
             `{cancel}` ends this one",
            self.stage, target.real
        );
        target.permission(Some(refusal))
    }
}

fn guard_key(feature: &str) -> Key<StageGuard> {
    Key::table("stage-guard").and(feature)
}

fn session_key(session: &str) -> Key<StageGuard> {
    Key::table("stage-session").and(session)
}

/// The guard of the feature's running stage.
pub fn guard(state: &State, feature: &str) -> Option<StageGuard> {
    state.get(&guard_key(feature))
}

/// The guard of a running stage that this session started, and works on itself.
pub fn guard_of_session(state: &State, session: &str) -> Option<StageGuard> {
    state.last(&session_key(session))
}

pub(super) fn set_guard(state: &mut State, guard: StageGuard) {
    if let Some(session) = &guard.session {
        state.put(session_key(session).and(&guard.feature), guard.clone());
    }
    state.put(guard_key(&guard.feature), guard);
}

/// Keeps a read from being recorded twice.
pub fn note_read(state: &mut State, feature: &str, stage: &str, path: &str) {
    if let Some(mut guard) = guard(state, feature)
        && guard.stage == stage
    {
        guard.noted_reads.push(path.to_owned());
        set_guard(state, guard);
    }
}

pub(super) fn lift_guard(state: &mut State, feature: &str) {
    let Some(guard) = guard(state, feature) else {
        return;
    };

    if let Some(session) = &guard.session {
        state.remove(session_key(session).and(feature));
    }
    state.remove(guard_key(feature));
}
