//! Taking an action back.

use serde::Serialize;

use crate::error::Result;
use crate::event::Hash;
use crate::ledger::{Inputs, Ledger, Receipt};
use crate::model::describe;
use crate::operation::Context;
use crate::query::undo::decide_undo;

/// What was taken back, and what that changed.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Undone {
    /// The event that was taken back. It stays in the ledger.
    pub undone: Hash,
    /// What that event did, as the rest of a sentence.
    pub summary: String,
    /// What holds again, a line each.
    pub restored: Vec<String>,
    /// What no longer holds, a line each.
    pub removed: Vec<String>,
    /// The new event. In JSON its keys are at the top level.
    #[serde(flatten)]
    pub receipt: Receipt,
}

impl Ledger {
    /// Takes back a handoff, an answer, a forget or a close by a new event: the one whose hash
    /// starts with `event`, or else this session's last. What others have written since is kept.
    pub fn undo(&self, event: Option<&str>) -> Result<Undone> {
        let decide = |cx: &Context| decide_undo(cx, event);

        self.transact(&Inputs::everyday(), decide, |transaction, undoing| {
            Ok(Undone {
                receipt: transaction.record(undoing.draft)?,
                undone: undoing.undone.hash(),
                summary: describe(&undoing.undone),
                restored: undoing.restored,
                removed: undoing.removed,
            })
        })
    }
}
