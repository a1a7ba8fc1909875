//! The events that end an item, as they are stored, and what they do to the state.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::cells::forget;
use super::{Held, ItemKind, ItemRef, settle, standing};
use crate::event::Event;
use crate::model::{Action, Concern, Mentions, State};
use crate::text::excerpt;

/// An open question was answered.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct QuestionAnswered {
    /// The question.
    pub item: ItemRef,
    /// The role that asked; absent if a handoff did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    /// The question's text, so that the answer stands alone.
    pub question: String,
    /// The answer.
    pub answer: String,
}

impl Action for QuestionAnswered {
    fn apply(&self, state: &mut State, event: &Event) {
        // A redaction blanks our copy of the question, so the item's own text comes first.
        let question = match standing(state, self.item) {
            Some(held) => held.item.text,
            None => self.question.clone(),
        };
        let answer = Held::new(event, ItemKind::Answer, 0, &self.answer);
        settle(state, event, self.role.as_deref(), Some(&question), answer);
    }

    fn describe(&self) -> String {
        let question = excerpt(&self.question, 60);
        let answer = excerpt(&self.answer, 80);
        format!("answered \"{question}\": {answer}")
    }

    fn blank(&mut self) {
        self.question.clear();
        self.answer.clear();
    }

    fn mentions(&self) -> Mentions {
        match &self.role {
            Some(role) => Mentions::none().role(role),
            None => Mentions::none(),
        }
    }

    fn bears_on() -> &'static [Concern] {
        &[Concern::Handoff]
    }
}

/// An item no longer holds.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ItemForgotten {
    /// The item.
    pub item: ItemRef,
}

impl Action for ItemForgotten {
    fn apply(&self, state: &mut State, event: &Event) {
        forget(state, self.item, event);
    }

    fn describe(&self) -> String {
        format!("ended item {}", self.item.short_id())
    }

    fn blank(&mut self) {}

    fn mentions(&self) -> Mentions {
        Mentions::none()
    }

    fn bears_on() -> &'static [Concern] {
        &[Concern::Handoff]
    }
}
