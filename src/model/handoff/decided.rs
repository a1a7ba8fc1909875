//! A handoff that has been decided on, and what it loses of an earlier one.

use std::collections::HashSet;

use super::carried::paragraphs;
use super::ending::Ended;
use super::{Field, HandoffWritten};

/// A handoff that is ready to be stored, and its feature.
pub struct Decided {
    pub feature: String,
    pub body: HandoffWritten,
    pub ended: Ended,
}

/// What `earlier` says, and the new handoff neither repeats nor was told to end.
pub fn left_out(decided: &Decided, earlier: &HandoffWritten) -> HandoffWritten {
    let new = &decided.body;
    let ended = decided.ended.done.iter().chain(&decided.ended.dropped);
    let mut mentioned: HashSet<_> = new.items().chain(ended).map(|it| it.trim()).collect();
    mentioned.extend(paragraphs(&new.notes).map(str::trim));

    let mut lost = HandoffWritten::default();
    for field in Field::passed_on() {
        let mut items = earlier.list(field).clone();
        items.retain(|item| !mentioned.contains(item.trim()));
        *lost.list_mut(field) = items;
    }

    let mut notes: Vec<_> = paragraphs(&earlier.notes).collect();
    notes.retain(|paragraph| !mentioned.contains(paragraph.trim()));
    lost.notes = notes.join("\n\n");

    lost.sections.clone_from(&earlier.sections);
    lost.sections
        .retain(|section| !new.sections.contains(section));
    lost
}

impl HandoffWritten {
    /// Whether it has no item, notes or section.
    pub fn says_nothing(&self) -> bool {
        self.items().next().is_none() && self.notes.is_empty() && self.sections.is_empty()
    }
}
