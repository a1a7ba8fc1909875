//! `context.written` as it is stored, and what it does to the state.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::cells::{
    find, marks, open_questions, step_text_key, steps_key, stuck_marks, task_dir_key, view_owner,
};
use super::{RoleMark, RoleStatus, asker};
use crate::event::{Event, Hash};
use crate::model::handoff::Section;
use crate::model::items::{self, Held, ItemKind};
use crate::model::{Action, Concern, Mentions, Origin, Source, State, claim_key, views};

/// An answer that was typed into a role's context.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TypedAnswer {
    /// The question that it closes, where that could be told.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub question: Option<String>,
    /// The answer.
    pub answer: String,
}

/// A role saved its context.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ContextWritten {
    /// The role.
    pub role: String,
    /// What tells this context from the role's others in the feature.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scope: Option<String>,
    /// How it stopped.
    pub status: RoleStatus,
    /// Steps added to those that it completed earlier.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub completed_steps: Vec<String>,
    /// All its findings.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<String>,
    /// All its assumptions.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub assumptions: Vec<String>,
    /// Questions; they replace its earlier ones.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub questions: Vec<String>,
    /// Answers added to those that it was given.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub answers: Vec<TypedAnswer>,
    /// Parts that fit no other key, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sections: Vec<Section>,
    /// The feature's task folder.
    pub task_dir: String,
    /// The view's name in that folder's `.context`, without its extension.
    pub file: String,
    /// The document that it was read from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    /// For a view that was edited by hand, the key of the edited text, so that it is recorded once.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edit_key: Option<Hash>,
    /// Present if the context was made elsewhere.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub imported: Option<Origin>,
    /// True for an import older than the role's context, which adds only its steps and answers.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub historical: bool,
}

impl ContextWritten {
    /// Adds the steps that the role has not completed before.
    fn add_steps(&self, state: &mut State, event: &Event, asker: &str) {
        let feature = event.feature();
        for (number, step) in (0..).zip(&self.completed_steps) {
            let text_key = step_text_key(feature, asker, step);
            if state.get(&text_key).is_some() {
                continue;
            }
            state.put(text_key, true);

            let steps = steps_key(feature, asker);
            state.put(steps.order(event.order()).number(number), step.clone());
        }
    }

    /// Whether this was read from a view of an event that had not arrived, and that event or a
    /// later one is now the role's context.
    fn is_superseded(&self, state: &State, feature: &str, asker: &str) -> bool {
        let Some(origin) = &self.imported else {
            return false;
        };
        let Some(real_event) = origin.stands_in_for else {
            return false;
        };
        find(state, feature, asker)
            .is_some_and(|current| current.hash == real_event || current.time > origin.time)
    }

    /// Whether the role asks its questions anew. A person who edits its file and leaves the
    /// questions alone is not asking again.
    fn asks_anew(&self, state: &State, feature: &str, asker: &str) -> bool {
        if self.edit_key.is_none() {
            return true;
        }
        let open = open_questions(state, feature, asker);
        open.iter().map(|item| &item.text).ne(&self.questions)
    }

    fn become_current(&self, state: &mut State, event: &Event, asker: &str) {
        let feature = event.feature();
        let time = Origin::time_or_own(self.origin(), event);
        if self.asks_anew(state, feature, asker) {
            items::ask(state, event, Some(asker), &self.questions, time);
        }

        let owner = view_owner(feature, asker);
        views::claim_name(state, event, &self.task_dir, &self.file, &owner);
        state.put(task_dir_key(feature), self.task_dir.clone());

        let mark = RoleMark {
            feature: feature.to_owned(),
            role: self.role.clone(),
            scope: self.scope.clone(),
            task_dir: self.task_dir.clone(),
            file: self.file.clone(),
            hash: event.hash(),
            time,
        };
        let stuck = stuck_marks().and(feature).and(asker);
        if self.status == RoleStatus::ImplementationError {
            state.put(stuck, mark.clone());
        } else {
            state.remove(stuck);
        }
        state.put(marks().and(feature).and(asker), mark);
    }
}

impl Action for ContextWritten {
    fn apply(&self, state: &mut State, event: &Event) {
        // An edit of a view counts once, however many machines record it.
        if let Some(key) = self.edit_key
            && !claim_key(state, key, event)
        {
            return;
        }

        let asker = asker(&self.role, self.scope.as_deref());
        self.add_steps(state, event, &asker);
        if !self.historical && !self.is_superseded(state, event.feature(), &asker) {
            self.become_current(state, event, &asker);
        }

        for (index, typed) in self.answers.iter().enumerate() {
            let answer = Held::new(event, ItemKind::Answer, index, &typed.answer);
            let question = typed.question.as_deref();
            items::settle(state, event, Some(&asker), question, answer);
        }
    }

    fn describe(&self) -> String {
        let verb = match (&self.imported, self.edit_key) {
            (Some(_), _) => "imported",
            (None, Some(_)) => "recorded an edit to",
            (None, None) => "wrote",
        };
        let asker = asker(&self.role, self.scope.as_deref());
        format!("{verb} the context of {asker} ({})", self.status.as_str())
    }

    fn blank(&mut self) {
        self.completed_steps.clear();
        self.findings.clear();
        self.assumptions.clear();
        self.questions.clear();
        self.answers.clear();
        self.sections.clear();
        self.source = None;
    }

    fn mentions(&self) -> Mentions {
        Mentions::none()
            .role(&self.role)
            .source(self.source.as_ref())
    }

    fn bears_on() -> &'static [Concern] {
        &[]
    }

    fn origin(&self) -> Option<&Origin> {
        self.imported.as_ref()
    }
}
