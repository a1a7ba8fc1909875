//! People's own text at the top of `work/current.md` and `work/history.md`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::event::{Event, Hash};
use crate::model::workflow::Page;
use crate::model::{Action, Concern, Key, Mentions, State};

/// Text was found at the top of a workflow's page, and stays there.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct TextAdopted {
    /// Which page.
    pub page: Page,
    /// All of its own text.
    pub text: String,
}

fn key(page: Page) -> Key<Hash> {
    Key::table("adopted").and(page.path())
}

/// The event that holds the page's own text.
pub fn adopted(state: &State, page: Page) -> Option<Hash> {
    state.get(&key(page))
}

impl Action for TextAdopted {
    fn apply(&self, state: &mut State, event: &Event) {
        // A cell has one owner, so only an event that belongs to no feature may set this one.
        if event.feature().is_empty() {
            state.put(key(self.page), event.hash());
        }
    }

    fn describe(&self) -> String {
        format!("kept the text of {}", self.page.path())
    }

    fn blank(&mut self) {
        self.text.clear();
    }

    fn mentions(&self) -> Mentions {
        Mentions::none()
    }

    fn bears_on() -> &'static [Concern] {
        &[]
    }
}
