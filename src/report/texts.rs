//! The page's texts. Handoffs repeat most of what they say, so each text is stored once.

use indexmap::IndexSet;
use serde::Serialize;

use crate::text::printable;

/// A text's place among [`Texts`].
pub type TextId = usize;

#[derive(Default, Serialize)]
pub struct Texts(IndexSet<String>);

impl Texts {
    pub fn add(&mut self, text: &str) -> TextId {
        let text = printable(text);
        match self.0.get_index_of(&*text) {
            Some(id) => id,
            None => self.0.insert_full(text.into_owned()).0,
        }
    }

    pub fn add_all(&mut self, texts: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<TextId> {
        texts.into_iter().map(|it| self.add(it.as_ref())).collect()
    }
}
