//! `context.written` as it is stored, and what it does to the state.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::cells::{marks, step_text_key, steps_key, task_dir_key};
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
    fn become_current(&self, state: &mut State, event: &Event, asker: &str) {
        let feature = event.feature();
        let time = self
            .imported
            .as_ref()
            .map_or(event.header().time, |origin| origin.time);
        // An edit that leaves the questions alone is not the role asking again.
        let open = || {
            items::newest(state, ItemKind::Question, feature, asker, usize::MAX)
                .into_iter()
                .map(|item| item.text)
        };
        if self.edit_key.is_none() || !open().eq(self.questions.iter().cloned()) {
            items::ask(state, event, Some(asker), &self.questions, time);
        }
        views::claim_name(
            state,
            event,
            &self.task_dir,
            &self.file,
            &format!("{feature}\0{asker}"),
        );
        state.put(task_dir_key(feature), self.task_dir.clone());
        let Self {
            role,
            scope,
            task_dir,
            file,
            ..
        } = self.clone();
        state.put(
            marks().and(feature).and(asker),
            RoleMark {
                feature: feature.to_owned(),
                role,
                scope,
                task_dir,
                file,
                hash: event.hash(),
                time,
            },
        );
    }
}

impl Action for ContextWritten {
    fn apply(&self, state: &mut State, event: &Event) {
        if self
            .edit_key
            .is_some_and(|key| !claim_key(state, key, event))
        {
            return;
        }
        let (feature, asker) = (event.feature(), asker(&self.role, self.scope.as_deref()));
        for (number, step) in (0..).zip(&self.completed_steps) {
            if !state.update(step_text_key(feature, &asker, step), |known| {
                std::mem::replace(known, true)
            }) {
                state.put(
                    steps_key(feature, &asker)
                        .order(event.order())
                        .number(number),
                    step.clone(),
                );
            }
        }
        let stand_in = self
            .imported
            .as_ref()
            .filter(|origin| origin.stands_in_for.is_some());
        let current = stand_in.zip(super::find(state, feature, &asker));
        if !self.historical
            && !current.is_some_and(|(origin, mark)| {
                Some(mark.hash) == origin.stands_in_for || mark.time > origin.time
            })
        {
            self.become_current(state, event, &asker);
        }
        for (index, typed) in self.answers.iter().enumerate() {
            let answer = Held::new(event, ItemKind::Answer, index, &typed.answer);
            items::settle(
                state,
                event,
                Some(&asker),
                typed.question.as_deref(),
                answer,
            );
        }
    }

    fn describe(&self) -> String {
        let verb = match (&self.imported, self.edit_key) {
            (Some(_), _) => "imported",
            (None, Some(_)) => "recorded an edit to",
            (None, None) => "wrote",
        };
        format!(
            "{verb} the context of {} ({})",
            asker(&self.role, self.scope.as_deref()),
            self.status.as_str()
        )
    }

    fn blank(&mut self) {
        [
            &mut self.completed_steps,
            &mut self.findings,
            &mut self.assumptions,
            &mut self.questions,
        ]
        .into_iter()
        .for_each(Vec::clear);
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
