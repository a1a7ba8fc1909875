//! The handoffs that a new one builds on, and what it keeps of them.

use std::collections::{HashMap, HashSet};

use super::carried::paragraphs;
use super::{Field, FieldKind, HandoffWritten, RecordedHandoff, Section, ended_apart};
use crate::event::Hash;
use crate::model::State;
use crate::model::items::{self, ItemKind};
use crate::text::is_blank;

/// What a feature holds when a new handoff is written for it.
pub struct Earlier {
    pub current: RecordedHandoff,
    /// The handoffs that were written apart from the current one, and that none has followed.
    pub apart: Vec<RecordedHandoff>,
    /// What the current one follows. It is loaded only if there are handoffs apart.
    pub followed: Vec<RecordedHandoff>,
    /// For each handoff apart, the last one that both it and the current one descend from.
    pub bases: HashMap<Hash, RecordedHandoff>,
    /// This branch's own handoff, if the feature has gone on in another branch since.
    pub left_here: Option<RecordedHandoff>,
    /// Those among the current one and those apart that another session wrote since the writer's
    /// was briefed.
    pub unseen: Vec<Hash>,
    /// The handoffs that the writer's session last read and wrote. They are loaded only if others
    /// are unseen.
    pub seen: Vec<RecordedHandoff>,
    /// The text of each step that the writer has named by a number or an id.
    pub named_steps: HashMap<String, String>,
}

impl Earlier {
    pub fn only(current: RecordedHandoff) -> Self {
        Self {
            current,
            apart: Vec::new(),
            followed: Vec::new(),
            bases: HashMap::new(),
            left_here: None,
            unseen: Vec::new(),
            seen: Vec::new(),
            named_steps: HashMap::new(),
        }
    }

    /// The current handoff and those apart.
    pub fn heads(&self) -> impl Iterator<Item = &RecordedHandoff> {
        std::iter::once(&self.current).chain(&self.apart)
    }

    /// Every handoff from which something may be kept.
    pub fn sources(&self) -> Vec<&RecordedHandoff> {
        self.heads().chain(&self.left_here).collect()
    }

    /// What still holds of the current handoff.
    pub fn kept(&self, state: &State) -> HandoffWritten {
        let current = &self.current.body;
        let mut kept = HandoffWritten {
            task: current.task.clone(),
            status: current.status.clone(),
            notes: current.notes.clone(),
            sections: current.sections.clone(),
            ..HandoffWritten::default()
        };
        for field in Field::passed_on() {
            kept.list_mut(field).clone_from(current.list(field));
        }

        let questions = items::all(state, ItemKind::Question, self.feature(), None);
        kept.open_questions = questions.into_iter().map(|item| item.text).collect();
        kept
    }

    /// As [`kept`](Self::kept), with whatever only the other handoffs say.
    pub fn joined(&self, state: &State) -> HandoffWritten {
        let mut joined = self.kept(state);

        for other in &self.apart {
            // What the current handoff's writer knew of and left out stays out.
            let mut unknown = other.body.clone();
            for known in &self.followed {
                unknown.remove_all(&known.body);
            }
            if let Some(base) = self.bases.get(&other.event.hash()) {
                unknown.remove_all(&ended_apart(base, &self.current, other));
            }
            self.join(state, &mut joined, unknown);
        }
        if let Some(here) = &self.left_here {
            self.join(state, &mut joined, here.body.clone());
        }
        joined
    }

    /// What the handoffs apart have ended of the work that the current one carries along.
    pub fn ended_by_others(&self) -> HandoffWritten {
        let mut ended = HandoffWritten::default();
        for other in &self.apart {
            if let Some(base) = self.bases.get(&other.event.hash()) {
                ended.append_all(&ended_apart(base, other, &self.current));
            }
        }
        ended
    }

    fn join(&self, state: &State, joined: &mut HandoffWritten, mut other: HandoffWritten) {
        let feature = self.feature();
        other
            .open_questions
            .retain(|question| !items::is_settled(state, feature, question));

        joined.remove_finished(&other.accomplished);
        other.remove_finished(&joined.accomplished);
        joined.append_all(&other);
    }

    pub fn feature(&self) -> &str {
        self.current.event.feature()
    }
}

impl Field {
    /// The lists of what is still to be dealt with.
    pub(crate) const OPEN_WORK: [Self; 4] = [
        Self::NextSteps,
        Self::InProgress,
        Self::OpenQuestions,
        Self::Blockers,
    ];

    /// The lists that go from handoff to handoff. Standing items need no repeating, and repeating
    /// them would revive the forgotten ones.
    pub(crate) fn passed_on() -> impl Iterator<Item = Self> {
        let fields = Self::ALL.iter().copied();
        fields.filter(|field| !matches!(field.kind(), FieldKind::Standing(_)))
    }
}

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
