//! The project's rules, and how much else is remembered.

use crate::model::items::{self, ItemKind};
use crate::model::rules::{self, Rule};
use crate::store::Snapshot;

/// The rules that stand, oldest first.
pub fn pinned(snapshot: &Snapshot) -> Vec<Rule> {
    let mut pinned = Vec::new();
    for (pin, memory) in rules::standing(&snapshot.state) {
        let is_from_elsewhere = !snapshot.is_own(pin.pinned_in);
        pinned.push(pin.into_rule(memory, is_from_elsewhere));
    }
    pinned
}

/// How many memories stand that are no rules. The count stops at `most`.
pub fn memory_count(snapshot: &Snapshot, most: usize) -> usize {
    let state = &snapshot.state;
    let rule_count = rules::standing(state).len();

    // Every rule is a memory too, so this many hold `most` others if there are as many.
    let enough = most.saturating_add(rule_count);
    let memories = items::of_everyone(state, ItemKind::Memory, None, enough);
    memories.len().saturating_sub(rule_count)
}
