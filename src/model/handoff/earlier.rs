//! The handoffs that a new one builds on, and what it keeps of them.

use std::collections::HashMap;

use super::{Field, HandoffWritten, RecordedHandoff, ended_apart};
use crate::event::Hash;
use crate::model::State;
use crate::model::items::{self, ItemKind};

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

    /// Adds what `other` says to `joined`, less the questions that are settled and the steps that
    /// either has finished.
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
