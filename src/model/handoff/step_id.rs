//! The ids and numbers by which a writer names a step.

use super::{Field, HandoffWritten};

/// The lists whose items `--done` can finish.
pub(super) const UNFINISHED_LISTS: [Field; 2] = [Field::NextSteps, Field::InProgress];

/// A next step or an item in progress, named by where it stands in a handoff.
pub struct StepId {
    /// The start of the handoff's hash; none for a bare number, which counts the brief's steps.
    pub digits: Option<String>,
    field: Field,
    position: usize,
}

impl StepId {
    /// Reads `2`, `5f0c2a91-n2` for a next step, or `5f0c2a91-p1` for an item in progress.
    pub fn parse(word: &str) -> Option<Self> {
        let word = word.trim().trim_matches(['[', ']', '`']);
        let Some((digits, place)) = word.split_once('-') else {
            return Some(Self {
                digits: None,
                field: Field::NextSteps,
                position: word.parse().ok()?,
            });
        };

        let field = UNFINISHED_LISTS
            .into_iter()
            .find(|field| Self::letter(*field).is_some_and(|letter| place.starts_with(letter)))?;
        Some(Self {
            digits: Some(digits.to_owned()),
            field,
            position: place[1..].parse().ok()?,
        })
    }

    /// What stands for the list in an id.
    pub(super) fn letter(field: Field) -> Option<char> {
        match field {
            Field::NextSteps => Some('n'),
            Field::InProgress => Some('p'),
            _ => None,
        }
    }

    pub fn text_in(&self, handoff: &HandoffWritten) -> Option<String> {
        let index = self.position.checked_sub(1)?;
        handoff.list(self.field).get(index).cloned()
    }
}
