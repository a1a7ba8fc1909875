//! `/clear` ends one session and starts another in the same terminal, which keeps its feature.
//!
//! The host gives the two sessions no common id. But one ends just before the other starts, and in
//! the same worktree, so the first leaves its feature under the worktree's name.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::event::{Hash, Timestamp};
use crate::ledger::Ledger;
use crate::model::handoff::{self, Briefing};
use crate::store::RecordFile;

/// What was left earlier than this was left by another terminal, whose next session never came.
const LONGEST_GAP: Duration = Duration::from_secs(60);

#[derive(Serialize, Deserialize)]
struct LeftForTheNext {
    time: Timestamp,
    feature: String,
    handoff: Hash,
    branch: String,
}

impl Ledger {
    fn clearing_file(&self) -> RecordFile<LeftForTheNext> {
        // No session has a line break in its id, so this key cannot be a session's.
        let key = format!("cleared\n{}", self.project.worktree_id());
        self.store.layout().briefing(&key)
    }

    pub(super) fn leave_feature_for_the_next(&self) -> Result<()> {
        let left = self.inspect(|cx| {
            let own = handoff::session_feature(cx.state, cx.session(), &cx.branch);
            let feature =
                own.or_else(|| handoff::briefed_feature(cx.state, &cx.briefing(), &cx.branch));

            Ok(feature.and_then(|feature| {
                Some(LeftForTheNext {
                    time: Timestamp::now(),
                    handoff: feature.handoff?.rank.hash,
                    feature: feature.name,
                    branch: cx.branch.clone(),
                })
            }))
        })?;

        // Without the record, the next session only starts as any other does.
        let _ = match left {
            Some(left) => self.clearing_file().save(&left),
            None => self.clearing_file().remove(),
        };
        Ok(())
    }

    pub(super) fn take_over_the_feature(&self) {
        let file = self.clearing_file();
        let Some(left) = file.load() else {
            return;
        };
        let _ = file.remove();

        if left.time >= Timestamp::now().before(LONGEST_GAP) {
            self.caller
                .note_briefed(&self.store, |briefing: &mut Briefing| {
                    briefing.note(&left.feature, &[left.handoff], &left.branch);
                });
        }
    }
}
