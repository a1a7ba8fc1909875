//! Finds what a heading means, by a project's own synonyms and the built-in ones.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::OnceLock;

use super::meaning::Meaning;
use super::table::{Synonym, TABLE};
use crate::document::phrase::{HEADING_BYTES, Phrase, padded};
use crate::model::handoff::Field;

/// A longer heading is a sentence, in which a key word proves nothing.
const HEADING_WORDS: usize = 9;
/// A phrase of this many words, such as "need to do", counts even in a sentence.
const SURE_PHRASE_WORDS: usize = 3;

/// Words that add nothing to the meaning of a heading.
const FILLERS: [&str; 12] = [
    "key",
    "open",
    "steps",
    "step",
    "work",
    "made",
    "patterns",
    "main",
    "important",
    "immediate",
    "critical",
    "yet",
];

/// The synonyms that a project adds, and after them the built-in ones.
#[derive(Default)]
pub struct Meanings {
    configured: BTreeMap<String, Vec<String>>,
    /// Made when it is first needed, since most commands read no document.
    compiled: OnceLock<Vec<Synonym>>,
}

impl Meanings {
    pub fn new(configured: BTreeMap<String, Vec<String>>) -> Self {
        Self {
            configured,
            compiled: OnceLock::new(),
        }
    }

    /// The configured names that name no part of a handoff.
    pub fn unknown_names(&self) -> impl Iterator<Item = &String> {
        self.configured
            .keys()
            .filter(|name| Meaning::named(name).is_none())
    }

    fn synonyms(&self) -> impl Iterator<Item = &Synonym> {
        let configured = self.compiled.get_or_init(|| self.compile());
        configured.iter().chain(&TABLE.synonyms)
    }

    fn compile(&self) -> Vec<Synonym> {
        let mut synonyms = Vec::new();
        for (name, phrases) in &self.configured {
            let Some(meaning) = Meaning::named(name) else {
                continue;
            };
            for phrase in phrases.iter().filter_map(|phrase| Phrase::new(phrase)) {
                synonyms.push(Synonym { meaning, phrase });
            }
        }
        synonyms
    }

    /// The meaning of a heading that is a known phrase, give or take a word such as "key" or
    /// "steps".
    pub fn of_exact(&self, heading: &str) -> Option<Meaning> {
        let whole = padded(main_part(heading));
        if let Some(meaning) = self.of_whole_phrase(&whole) {
            return Some(meaning);
        }

        let core: Vec<_> = whole
            .split_whitespace()
            .filter(|word| !FILLERS.contains(word))
            .collect();
        if let Some(meaning) = self.of_whole_phrase(&format!(" {} ", core.join(" ")))
            && meaning.is_content()
        {
            return Some(meaning);
        }

        match core[..] {
            ["not", "done" | "completed" | "finished"] => Some(Meaning::List(Field::NextSteps)),
            _ => None,
        }
    }

    fn of_whole_phrase(&self, padded: &str) -> Option<Meaning> {
        self.synonyms()
            .find(|synonym| synonym.phrase.is_all_of(padded))
            .map(|synonym| synonym.meaning)
    }

    /// Whether the heading has words that its meaning does not stand for, as in
    /// "Done (not pushed)".
    pub fn says_more(&self, heading: &str) -> bool {
        main_part(heading) != heading
            || heading.len() > HEADING_BYTES
            || self.of_exact(heading).is_none()
    }

    /// The meaning of a heading by its key words. What is in brackets counts only if it is a
    /// translation, and the rest says nothing.
    pub fn of_heading(&self, heading: &str) -> Option<Meaning> {
        let main = main_part(heading);
        let aside = &heading[main.len()..];

        let mut readings = vec![main];
        // A heading may be given in two languages, as in "下一步 / Next".
        if main.contains(['/', '|']) {
            readings.extend(main.split(['/', '|']));
        }
        if aside.is_ascii() != main.is_ascii() {
            readings.push(aside);
        }

        readings
            .into_iter()
            .find_map(|reading| self.of_key_words(&padded(reading)))
    }

    fn of_key_words(&self, padded: &str) -> Option<Meaning> {
        let is_a_sentence = padded.split_whitespace().count() > HEADING_WORDS;
        let is_evidence = |span: &Range<usize>| {
            !is_a_sentence || padded[span.clone()].split(' ').count() >= SURE_PHRASE_WORDS
        };

        let mut hits = Vec::new();
        for synonym in self.synonyms() {
            if let Some(span) = synonym.phrase.find(padded).filter(is_evidence) {
                let meaning = synonym.meaning;
                hits.push(Hit { meaning, span });
            }
        }

        // A hit inside a longer one is dropped, as "done" is in "definition of done".
        let hit = hits
            .iter()
            .find(|hit| !hits.iter().any(|other| hit.is_shorter_part_of(other)))?;
        if !hit.is_negated_in(padded) {
            return Some(hit.meaning);
        }

        match hit.meaning {
            Meaning::List(Field::Accomplished) => Some(Meaning::List(Field::NextSteps)),
            // These headings are negative by nature, as in "Tried, but no luck".
            Meaning::List(Field::FailedApproaches) => Some(hit.meaning),
            _ => Some(Meaning::Other),
        }
    }
}

/// A synonym that was found in a heading.
struct Hit {
    meaning: Meaning,
    span: Range<usize>,
}

impl Hit {
    fn covers(&self, span: &Range<usize>) -> bool {
        self.span.start <= span.start && span.end <= self.span.end
    }

    fn is_shorter_part_of(&self, other: &Self) -> bool {
        other.covers(&self.span) && other.span != self.span
    }

    fn is_negated_in(&self, padded: &str) -> bool {
        let is_french_for_not_done = self.meaning == Meaning::List(Field::Accomplished)
            && padded[self.span.clone()].starts_with("pas ");

        // A negation within the phrase, as in "do not touch", is part of its meaning.
        let mut negations = TABLE.negations.iter().filter_map(|word| word.find(padded));
        is_french_for_not_done || negations.any(|negation| !self.covers(&negation))
    }
}

/// The heading without an aside in brackets.
fn main_part(heading: &str) -> &str {
    match heading.split_once(['(', '（']) {
        Some((main, _aside)) if main.contains(char::is_alphabetic) => main,
        _ => heading,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Field::*;

    const HEADINGS: [(Field, &[&str]); 9] = [
        (
            Accomplished,
            &[
                "✅ Done",
                "2. Completed tasks:",
                "Что сделано",
                "已完成的工作",
                "完了した作業",
                "완료된 작업",
                "Trabajo realizado",
                "Concluído",
                "Erledigt",
                "Ce qui a été fait",
                "Done (not pushed)",
                "Completed TODOs",
                "Qué se hizo",
            ],
        ),
        (
            NextSteps,
            &[
                "Next Steps (in order)",
                "TODO",
                "To be completed",
                "Что должно быть сделано",
                "Not done",
                "NOT YET COMPLETED",
                "What isn't finished",
                "Не сделано",
                "未完成",
                "未完了",
                "完了していない",
                "미완료",
                "다음 단계",
                "Próximos passos",
                "No completado",
                "Nicht erledigt",
                "Nächste Schritte",
                "Pas encore fait",
                "Non terminé",
                "À faire",
                "Étapes suivantes",
                "下一步 / Next",
            ],
        ),
        (
            FailedApproaches,
            &[
                "What didn't work",
                "Don't repeat",
                "Что не сработало",
                "Lo que no funcionó",
            ],
        ),
        (
            Constraints,
            &[
                "⚠️ Do not touch",
                "Contraintes",
                "What NOT to do",
                "À ne pas faire",
                "Einschränkungen",
            ],
        ),
        (
            OpenQuestions,
            &[
                "Remaining questions",
                "Offene Fragen",
                "Pending decisions",
                "Decisions to make",
            ],
        ),
        (Artifacts, &["Files modified", "Изменённые файлы"]),
        (
            KeyFiles,
            &["Key files", "Read first", "关键文件", "Wichtige Dateien"],
        ),
        (
            InProgress,
            &["Now", "Current focus", "Partially done", "Almost done"],
        ),
        (Blockers, &["Blocked by", "ブロッカー"]),
    ];

    #[test]
    fn headings_are_known_by_their_key_words() {
        for (field, headings) in HEADINGS {
            for heading in headings {
                assert_eq!(
                    Meanings::default().of_heading(heading),
                    Some(Meaning::List(field)),
                    "{heading}"
                );
            }
        }
    }

    #[test]
    fn lookalikes_are_no_part_of_a_handoff() {
        for heading in [
            "Definition of done",
            "Next.js setup",
            "Resolved questions",
            "Non-goals",
            "Rejected decisions",
            "Removed constraints",
            "Todo lo que funciona",
            "Not blocking",
            "Abandoned",
            "Deploy notes",
            "Known issues",
            "Notes for the next agent",
        ] {
            assert!(
                Meanings::default()
                    .of_heading(heading)
                    .is_none_or(|meaning| meaning == Meaning::Other),
                "{heading}"
            );
        }
    }

    #[test]
    fn a_project_adds_its_own_words() {
        let meanings =
            Meanings::new([("next_steps".to_owned(), vec!["Volgende stappen".to_owned()])].into());
        assert_eq!(
            meanings.of_heading("Volgende stappen:"),
            Some(Meaning::List(NextSteps))
        );
    }
}
