//! The events that end an item, as they are stored, and what they do to the state.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::cells::{forgotten_key, id_key, release};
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
        let asked = state
            .get(&id_key(self.item))
            .map_or_else(|| self.question.clone(), |held| held.item.text);
        let answer = Held::new(event, ItemKind::Answer, 0, &self.answer);
        settle(state, event, self.role.as_deref(), Some(&asked), answer);
    }

    fn describe(&self) -> String {
        format!(
            "answered \"{}\": {}",
            excerpt(&self.question, 60),
            excerpt(&self.answer, 80)
        )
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
        if let Some(held) = standing(state, self.item) {
            state.put(
                forgotten_key(event.feature(), &held.item.with_reason()),
                true,
            );
        }
        release(state, self.item, event);
    }

    fn describe(&self) -> String {
        format!(
            "ended item {:.8}-{}{}",
            self.item.event,
            self.item.kind.letter(),
            self.item.position
        )
    }

    fn blank(&mut self) {}

    fn mentions(&self) -> Mentions {
        Mentions::none()
    }

    fn bears_on() -> &'static [Concern] {
        &[Concern::Handoff]
    }
}
