//! The guard of a running stage, kept in a small cell of its own because hooks read it often.

use serde::{Deserialize, Serialize};

use crate::model::guard::{Access, Permission, Target, WriteRules};
use crate::model::{Key, State};
use crate::text::{shell_flag, shell_word};

/// All that the guard needs of a running stage.
#[derive(Clone, Serialize, Deserialize)]
pub struct StageGuard {
    pub feature: String,
    pub stage: String,
    pub session: Option<String>,
    pub writes: WriteRules,
}

impl StageGuard {
    /// A stage may read anything. `session_flag` is added to the command that a refusal suggests.
    pub fn permission(&self, access: Access, target: Target, session_flag: &str) -> Permission {
        if access == Access::Read {
            return target.permission(None);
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

pub(super) fn lift_guard(state: &mut State, feature: &str) {
    let Some(guard) = guard(state, feature) else {
        return;
    };

    if let Some(session) = &guard.session {
        state.remove(session_key(session).and(feature));
    }
    state.remove(guard_key(feature));
}
