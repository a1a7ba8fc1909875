//! The questions that stages ask, and their answers.

use crate::model::State;
use crate::model::items::{self, Item, ItemKind};

/// Starts the name under which a stage asks. The stage's own name follows, as a role's scope does.
const ASKER_PREFIX: &str = "stage:";

pub(super) fn asker(stage: &str) -> String {
    format!("{ASKER_PREFIX}{stage}")
}

fn items_of_stages(state: &State, kind: ItemKind, feature: &str) -> Vec<Item> {
    let mut found = items::of_everyone(state, kind, Some(feature), usize::MAX);
    found.retain(|item| {
        let role = item.role.as_deref();
        role.is_some_and(|role| role.starts_with(ASKER_PREFIX))
    });
    found
}

/// The open questions of the feature's stages.
pub fn stage_questions(state: &State, feature: &str) -> Vec<Item> {
    items_of_stages(state, ItemKind::Question, feature)
}

/// The answers to those that they asked earlier.
pub fn stage_answers(state: &State, feature: &str) -> Vec<Item> {
    items_of_stages(state, ItemKind::Answer, feature)
}
