//! The project's rules, and how much else is remembered.

use crate::model::items::{self, ItemKind};
use crate::model::rules::{self, Rule};
use crate::store::Snapshot;

/// Counting stops here, so that it costs the same however much is remembered.
pub const MOST_COUNTED_MEMORIES: usize = 100;

/// The rules that stand, oldest first.
pub fn pinned(snapshot: &Snapshot) -> Vec<Rule> {
    let mut pinned = Vec::new();
    for (pin, memory) in rules::standing(&snapshot.state) {
        let is_from_elsewhere = !snapshot.is_own(pin.pinned_in);
        pinned.push(pin.into_rule(memory, is_from_elsewhere));
    }
    pinned
}

/// How many memories stand that are no rules, up to [`MOST_COUNTED_MEMORIES`].
pub fn memory_count(snapshot: &Snapshot) -> usize {
    let state = &snapshot.state;
    let rule_count = rules::standing(state).len();

    // Every rule is a memory too.
    let enough = MOST_COUNTED_MEMORIES + rule_count;
    let memories = items::of_everyone(state, ItemKind::Memory, None, enough);
    memories.len().saturating_sub(rule_count)
}
