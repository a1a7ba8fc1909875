//! `--done`, `--drop` and `--replaces`: finding the one item that a writer means, and ending it.

use std::collections::HashSet;

use super::carried::paragraphs;
use super::step_id::{StepId, UNFINISHED_LISTS};
use super::{Earlier, Field, HandoffWritten, NewHandoff};
use crate::error::{Error, Result};
use crate::model::State;
use crate::model::items::{self, Held, ItemKind};
use crate::text::{excerpt, is_blank};

/// How many candidates a refusal shows, and how much of each.
const SHOWN_CANDIDATES: usize = 12;
const CANDIDATE_CHARS: usize = 160;

/// Something that a word may name.
#[derive(Clone)]
struct Candidate {
    text: String,
    place: Place,
    id: Option<String>,
}

#[derive(Clone)]
enum Place {
    List(Field),
    Notes,
    /// It stands for the feature, and is in no list that is passed on.
    Standing(Box<Held>),
}

/// What a word is looked for in.
struct Search<'a> {
    flag: &'static str,
    /// What the candidates are, as in "matches no …".
    noun: &'static str,
    /// The candidates. A later group counts only if no earlier one has as close a match.
    groups: Vec<Vec<Candidate>>,
    earlier: &'a Earlier,
}

impl Search<'_> {
    /// The candidates that the word names, which all have one text.
    fn find(&self, word: &str) -> Result<Vec<&Candidate>> {
        let lower = word.trim().to_lowercase();
        let bare_id = lower.trim_matches(['[', ']', '`']);
        let named_step = self.earlier.named_steps.get(word);

        let is_exact = |it: &Candidate| match named_step {
            Some(step) => it.text.trim() == step.trim(),
            None => it.text.trim() == word.trim() || it.id.as_deref() == Some(bare_id),
        };
        let is_same_but_for_case = |it: &Candidate| it.text.trim().to_lowercase() == lower;
        let holds_the_words = |it: &Candidate| holds_words(&it.text.to_lowercase(), &lower);

        // The closest way of matching is tried first. A number that names a step which has gone
        // must not be taken for part of another, so it has to match exactly.
        let mut matchers: Vec<&dyn Fn(&Candidate) -> bool> = vec![&is_exact];
        if named_step.is_none() && !is_step_number(word) && !is_blank(word) {
            matchers.push(&is_same_but_for_case);
            matchers.push(&holds_the_words);
        }

        for matches in matchers {
            for group in &self.groups {
                let found: Vec<_> = group.iter().filter(|it| matches(it)).collect();
                let texts: HashSet<_> = found.iter().map(|it| it.text.trim()).collect();
                match texts.len() {
                    0 => {}
                    1 => return Ok(found),
                    _ => return Err(self.refusal(word, "more than one", &found)),
                }
            }
        }

        let likeliest: Vec<_> = self.groups.iter().take(1).flatten().collect();
        Err(self.refusal(word, "no", &likeliest))
    }

    fn refusal(&self, word: &str, how_many: &str, candidates: &[&Candidate]) -> Error {
        let mut named = format!("`{}`", excerpt(word, CANDIDATE_CHARS));
        if let Some(step) = self.earlier.named_steps.get(word) {
            named += &format!(" (\"{}\")", excerpt(step, CANDIDATE_CHARS));
        }
        let cause = format!("{} {named} matches {how_many} {}", self.flag, self.noun);
        if candidates.is_empty() {
            let hint = "the handoff has none; nothing was recorded, so write it again without that";
            return Error::refused(cause, hint);
        }

        let mut hint =
            "nothing was recorded; give the id or more words of one of these:".to_owned();
        for candidate in candidates.iter().take(SHOWN_CANDIDATES) {
            hint += &format!("\n  {}", excerpt(&candidate.text, CANDIDATE_CHARS));
            if let Some(id) = &candidate.id {
                hint += &format!(" [{id}]");
            }
        }
        if candidates.len() > SHOWN_CANDIDATES {
            let more = candidates.len() - SHOWN_CANDIDATES;
            hint += &format!("\n  and {more} more, which `handoff resume --full` shows");
        }
        Error::refused(cause, hint)
    }
}

/// A longer number is a ticket's or an error's, and is looked for as a word.
fn is_step_number(word: &str) -> bool {
    word.trim().parse::<u8>().is_ok_and(|number| number < 100)
}

/// Whether the text holds these words, starting where a word starts. `test` is not in `latest`.
fn holds_words(text: &str, words: &str) -> bool {
    // Scripts without spaces have no such start, so only ASCII counts.
    let is_inside_a_word = |c: char| c.is_ascii_alphanumeric();
    if !words.starts_with(is_inside_a_word) {
        return text.contains(words);
    }

    let mut matches = text.match_indices(words);
    matches.any(|(start, _)| !text[..start].ends_with(is_inside_a_word))
}

fn candidates_in(
    state: &State,
    earlier: &Earlier,
    kept: &HandoffWritten,
    fields: impl IntoIterator<Item = Field>,
) -> Vec<Candidate> {
    let questions = items::all(state, ItemKind::Question, earlier.feature(), None);
    let id_of = |field: Field, text: &String| {
        if field == Field::OpenQuestions {
            let question = questions.iter().find(|item| item.text == *text)?;
            return Some(question.id.clone());
        }

        let letter = StepId::letter(field)?;
        earlier.sources().into_iter().find_map(|source| {
            let index = source.body.list(field).iter().position(|it| it == text)?;
            Some(format!("{:.8}-{letter}{}", source.event.hash(), index + 1))
        })
    };

    let mut candidates = Vec::new();
    for field in fields {
        for text in kept.list(field) {
            candidates.push(Candidate {
                text: text.clone(),
                place: Place::List(field),
                id: id_of(field, text),
            });
        }
    }
    candidates
}

/// All that `--drop` can remove besides what is in the open lists.
fn other_candidates(state: &State, earlier: &Earlier, kept: &HandoffWritten) -> Vec<Candidate> {
    let fields = Field::passed_on().filter(|field| !Field::OPEN_WORK.contains(field));
    let mut candidates = candidates_in(state, earlier, kept, fields);

    for paragraph in paragraphs(&kept.notes) {
        candidates.push(Candidate {
            text: paragraph.to_owned(),
            place: Place::Notes,
            id: None,
        });
    }
    for (_, kind) in Field::standing() {
        for item in items::all(state, kind, earlier.feature(), None) {
            if let Ok(held) = items::resolve(state, &item.id) {
                candidates.push(Candidate {
                    text: item.text,
                    place: Place::Standing(Box::new(held)),
                    id: Some(item.id),
                });
            }
        }
    }
    candidates
}

/// The texts of what a write has ended, for its writer to check.
#[derive(Default)]
pub struct Ended {
    pub done: Vec<String>,
    pub dropped: Vec<String>,
    pub replaced: Vec<String>,
}

/// Takes out of `kept` what the writer names as done or dropped. Every word is looked for in the
/// handoff as it was, so their order does not matter.
pub(super) fn end_named(
    state: &State,
    earlier: &Earlier,
    new: &NewHandoff,
    kept: &mut HandoffWritten,
) -> Result<Ended> {
    let mut ended = Ended::default();
    if !new.ends_items() {
        return Ok(ended);
    }

    let unfinished = Search {
        flag: "--done",
        noun: "next step or item in progress",
        groups: vec![candidates_in(state, earlier, kept, UNFINISHED_LISTS)],
        earlier,
    };
    let anything = Search {
        flag: "--drop",
        noun: "item of the handoff",
        groups: vec![
            candidates_in(state, earlier, kept, Field::OPEN_WORK),
            other_candidates(state, earlier, kept),
        ],
        earlier,
    };

    for word in &new.done {
        ended.done.extend(remove(kept, &unfinished.find(word)?));
    }
    for word in &new.dropped {
        ended.dropped.extend(remove(kept, &anything.find(word)?));
    }
    Ok(ended)
}

/// Takes the candidates out of `kept`, and gives the text that they share.
fn remove(kept: &mut HandoffWritten, found: &[&Candidate]) -> Option<String> {
    for candidate in found {
        let text = &candidate.text;
        match &candidate.place {
            Place::List(field) => kept.remove_items(*field, std::slice::from_ref(text)),
            Place::Notes => kept.remove_paragraphs(text),
            Place::Standing(held) => kept.ends.push(held.at),
        }
    }
    found.first().map(|candidate| candidate.text.clone())
}

/// The items that the handoff's own decisions and constraints supersede.
pub(super) fn replaced(state: &State, feature: &str, new: &NewHandoff) -> Result<Vec<Held>> {
    let mut replaced = Vec::new();

    for id in &new.replaced {
        let held = items::resolve(state, id)?;
        let item = &held.item;
        if !Field::standing().any(|(_, kind)| kind == item.kind) {
            return Err(Error::refused(
                format!("`{id}` is no decision, constraint or failed approach"),
                format!("to end it, run `handoff forget {}`", item.id),
            ));
        }
        if item.feature.as_deref() != Some(feature) {
            return Err(Error::refused(
                format!("`{id}` does not belong to feature `{feature}`"),
                format!("to end it, run `handoff forget {}`", item.id),
            ));
        }
        if !gives_a_standing_item(new) {
            return Err(Error::usage(
                format!("nothing is given to replace `{id}`"),
                "add --decisions or --constraints, or end it with --drop",
            ));
        }
        replaced.push(held);
    }
    Ok(replaced)
}

fn gives_a_standing_item(new: &NewHandoff) -> bool {
    Field::standing()
        .flat_map(|(field, _)| new.given(field))
        .any(|item| !is_blank(item))
}
