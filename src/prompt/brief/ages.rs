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

/// An item of a brief without the mark of its age, which changes although the item does not.
pub fn without_age(item: &str) -> Cow<'_, str> {
    if let Some((text, marked)) = item.rsplit_once(MARK_START)
        && let Some((_, rest)) = marked.split_once(" old]")
    {
        return format!("{}{rest}", text.trim_end()).into();
    }
    item.into()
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

        let age = time.age(self.now);
        let age = age.strip_suffix(" ago").unwrap_or("under a minute");
        if item.changed.is_empty() {
            return Some(format!("{MARK_START}{age} old]"));
        }

        let changed = listed(&item.changed);
        let has = if item.changed.len() == 1 {
            "has"
        } else {
            "have"
        };
        Some(format!(
            "{MARK_START}{age} old; {changed} {has} changed since]"
        ))
    }
}
