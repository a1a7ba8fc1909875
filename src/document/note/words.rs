//! The lists of `words.toml`.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::document::phrase::{Phrase, normalized, padded};

/// A number that opens a text is looked for within this many bytes.
const NUMBER_BYTES: usize = 60;

/// One of the lists. The file says what each is for.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Words {
    Kinds,
    Fillers,
    First,
    Remaining,
    Vague,
    Steps,
    Groups,
    Ordinals,
    Deferred,
    Suggesting,
    SomeDay,
    Prohibiting,
    Conditions,
    Past,
    Status,
    Done,
    Shipped,
    Open,
    UnderWay,
    Dropped,
    NothingLeft,
    All,
    Finished,
    Unfinished,
    Waiting,
    Focus,
    About,
    Updated,
    Dated,
    Binding,
    Forbidding,
}

static LISTS: LazyLock<HashMap<Words, Vec<Phrase>>> = LazyLock::new(|| {
    let written: HashMap<Words, String> =
        toml::from_str(include_str!("words.toml")).expect("the built-in table is tested");

    let lists = written.into_iter();
    lists
        .map(|(name, phrases)| (name, Phrase::list(&phrases)))
        .collect()
});

impl Words {
    fn phrases(self) -> impl Iterator<Item = &'static Phrase> {
        LISTS.get(&self).into_iter().flatten()
    }

    /// Whether one of them is anywhere in the text, however long that is.
    pub fn are_in(self, text: &str) -> bool {
        let words = format!(" {} ", normalized(text));
        let unnumbered = padded(text);

        // A phrase that counts only as the whole text may still have a number before it.
        self.phrases()
            .any(|phrase| phrase.find(&words).is_some() || phrase.is_all_of(&unnumbered))
    }

    /// Whether the text starts with one of them.
    pub fn are_at_start_of(self, text: &str) -> bool {
        let words = padded(text);
        self.phrases().any(|phrase| phrase.opens(&words))
    }

    /// Whether the text is one of them and no more.
    pub fn are_all_of(self, text: &str) -> bool {
        let words = padded(text);
        self.phrases().any(|phrase| phrase.is_all_of(&words))
    }

    /// Whether the text has no letter but in the words of these lists.
    pub fn make_up(lists: &[Self], text: &str) -> bool {
        let words = padded(text);
        let mut is_covered = vec![false; words.len()];

        for phrase in lists.iter().flat_map(|list| list.phrases()) {
            if let Some(span) = phrase.find(&words) {
                is_covered[span].fill(true);
            }
        }
        words
            .char_indices()
            .all(|(at, letter)| is_covered[at] || !letter.is_alphabetic())
    }
}

/// Whether the text opens with a number, or as "Step 2" and "第二步" do.
pub fn is_numbered(text: &str) -> bool {
    let words = normalized(&text[..text.floor_char_boundary(NUMBER_BYTES)]);
    if words.starts_with(|c: char| c.is_ascii_digit()) || words.starts_with('第') {
        return true;
    }

    match words.split_once(|c: char| c.is_ascii_digit()) {
        Some((before, _)) => Words::Ordinals.are_all_of(before),
        None => false,
    }
}
