//! Adds to a handoff's lists and prose, and removes from them.
//!
//! Two texts count as the same if they differ only in the white space around them.

use std::collections::HashSet;

use super::carried::paragraphs;
use super::{Field, HandoffWritten, Section};
use crate::text::is_blank;

fn trimmed(items: &[String]) -> HashSet<&str> {
    items.iter().map(|item| item.trim()).collect()
}

impl HandoffWritten {
    /// Appends those of the items that the list lacks.
    pub fn append_items(&mut self, field: Field, items: &[String]) {
        let mut held = trimmed(self.list(field));
        let mut lacking = Vec::new();
        for item in items {
            if !is_blank(item) && held.insert(item.trim()) {
                lacking.push(item.clone());
            }
        }
        self.list_mut(field).extend(lacking);
    }

    /// Appends the notes and the sections, as far as it lacks them.
    pub fn append_prose(&mut self, notes: &str, sections: &[Section]) {
        let held: HashSet<_> = paragraphs(&self.notes).map(str::trim).collect();
        let mut lacking: Vec<_> = paragraphs(notes).collect();
        lacking.retain(|paragraph| !is_blank(paragraph) && !held.contains(paragraph.trim()));

        for paragraph in lacking {
            if !self.notes.is_empty() {
                self.notes.push_str("\n\n");
            }
            self.notes.push_str(paragraph);
        }
        for section in sections {
            if !self.sections.contains(section) {
                self.sections.push(section.clone());
            }
        }
    }

    /// Appends what it lacks of all that `other` passes on.
    pub fn append_all(&mut self, other: &Self) {
        for field in Field::passed_on() {
            self.append_items(field, other.list(field));
        }
        self.append_prose(&other.notes, &other.sections);
    }

    pub fn remove_items(&mut self, field: Field, items: &[String]) {
        let unwanted = trimmed(items);
        self.list_mut(field)
            .retain(|item| !unwanted.contains(item.trim()));
    }

    pub fn remove_paragraphs(&mut self, notes: &str) {
        let unwanted: HashSet<_> = paragraphs(notes).map(str::trim).collect();
        let mut kept: Vec<_> = paragraphs(&self.notes).collect();
        kept.retain(|paragraph| !unwanted.contains(paragraph.trim()));
        self.notes = kept.join("\n\n");
    }

    /// Removes every item, paragraph and section that `other` holds.
    pub fn remove_all(&mut self, other: &Self) {
        for &field in Field::ALL {
            self.remove_items(field, other.list(field));
        }
        self.remove_paragraphs(&other.notes);
        self.sections
            .retain(|section| !other.sections.contains(section));
    }

    /// Removes the steps and the items in progress that are among those `accomplished`.
    pub fn remove_finished(&mut self, accomplished: &[String]) {
        self.remove_items(Field::NextSteps, accomplished);
        self.remove_items(Field::InProgress, accomplished);
    }
}
