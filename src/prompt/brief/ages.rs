//! Marks what a handoff has carried over with its own age.

use std::borrow::Cow;
use std::collections::HashMap;

use crate::event::Timestamp;
use crate::model::handoff::{Carried, Field, NOTES, paragraphs};
use crate::text::listed;

/// A next step or a question is marked only when it is this much older than its handoff. Any other
/// carried item always is.
const OLD_PLAN_MICROS: i64 = 24 * 3600 * 1_000_000;

const MARK_START: &str = "[carried, ";
/// Stands for the age of an item that was dated by a wrong clock.
const UNKNOWN_AGE: &str = "of unknown age";

/// An item of a brief without the mark of its age, which changes although the item does not.
pub fn without_age(item: &str) -> Cow<'_, str> {
    let Some((text, marked)) = item.rsplit_once(MARK_START) else {
        return item.into();
    };
    let Some(age_end) = marked.find([']', ';']) else {
        return item.into();
    };

    let (age, rest) = marked.split_at(age_end);
    if !age.ends_with(" old") && age != UNKNOWN_AGE {
        return item.into();
    }

    // That a file has changed since is news, and stays.
    match rest.strip_prefix("; ") {
        Some(changes) => format!("{text}[{changes}").into(),
        None => format!("{}{}", text.trim_end(), &rest[1..]).into(),
    }
}

/// How old an item is that was said at `time`, as in `2 days old`.
fn age_in_words(time: Timestamp, now: Timestamp) -> String {
    let age = time.age(now);
    match age.strip_suffix(" ago") {
        Some(length) => format!("{length} old"),
        None if time.is_far_ahead_of(now) => UNKNOWN_AGE.to_owned(),
        None => "under a minute old".to_owned(),
    }
}

/// The ages of one handoff's items. By default none is carried.
#[derive(Default)]
pub struct Ages<'a> {
    carried: HashMap<(&'a str, &'a str), &'a Carried>,
    written: Timestamp,
    now: Timestamp,
}

impl<'a> Ages<'a> {
    pub fn new(carried: &'a [Carried], written: Timestamp, now: Timestamp) -> Self {
        let by_text = carried.iter().map(|item| ((item.field, &*item.text), item));
        Self {
            carried: by_text.collect(),
            written,
            now,
        }
    }

    pub fn is_carried(&self, key: &str, text: &str) -> bool {
        self.carried.contains_key(&(key, text))
    }

    /// The text, and its mark if it has one.
    pub fn marked(&self, key: &str, text: &str) -> String {
        match self.mark(key, text) {
            // A mark after the last line might land in a block of code.
            Some(mark) if text.contains('\n') => format!("{text}\n{mark}"),
            Some(mark) => format!("{text} {mark}"),
            None => text.to_owned(),
        }
    }

    /// The notes, in a piece for each run of paragraphs that have one age.
    pub fn marked_notes(&self, notes: &str) -> Vec<String> {
        if notes.is_empty() {
            return Vec::new();
        }

        let all: Vec<_> = paragraphs(notes).collect();
        let is_any_carried = all.iter().any(|text| self.is_carried(NOTES, text));
        if !is_any_carried {
            return vec![notes.to_owned()];
        }

        // Only the last paragraph of a run shows the mark.
        let mut pieces = Vec::new();
        for run in all.chunk_by(|one, next| self.mark(NOTES, one) == self.mark(NOTES, next)) {
            let Some((last, earlier)) = run.split_last() else {
                continue;
            };
            let marked_last = self.marked(NOTES, last);

            let mut piece = earlier.to_vec();
            piece.push(&marked_last);
            pieces.push(piece.join("\n\n"));
        }
        pieces
    }

    fn mark(&self, key: &str, text: &str) -> Option<String> {
        let item = self.carried.get(&(key, text))?;
        let time = item.said.time;

        let is_a_plan = [Field::NextSteps.key(), Field::OpenQuestions.key()].contains(&key);
        if is_a_plan && self.written.micros().saturating_sub(time.micros()) < OLD_PLAN_MICROS {
            return None;
        }

        let age = age_in_words(time, self.now);
        if item.changed.is_empty() {
            return Some(format!("{MARK_START}{age}]"));
        }

        let changed = listed(&item.changed);
        let has = if item.changed.len() == 1 {
            "has"
        } else {
            "have"
        };
        Some(format!("{MARK_START}{age}; {changed} {has} changed since]"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_item_is_the_same_whatever_its_age() {
        for (marked, plain) in [
            ("Ship [carried, 2 days old] (id)", "Ship (id)"),
            (
                "Ship [carried, 2 days old; a.rs has changed since]",
                "Ship [a.rs has changed since]",
            ),
            ("Ship [carried, of unknown age]", "Ship"),
        ] {
            assert_eq!(without_age(marked), plain);
        }
    }
}
