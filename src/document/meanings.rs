//! What a heading means, by the table of synonyms in `headings.toml`.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use indexmap::IndexMap;
use serde::Deserialize;

use super::phrase::{HEADING_BYTES, Phrase, normalized, padded};
use crate::model::handoff::{Field, Status};

/// A longer heading is a sentence, in which a key word proves nothing.
const HEADING_WORDS: usize = 9;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Meaning {
    Notes,
    Task,
    Status,
    Date,
    Branch,
    Commit,
    Session,
    /// Holds the four kinds of search hint.
    Hints,
    /// A list whose check boxes say what is done and what is next.
    Checklist,
    /// Prose on how things stand, which may hold labelled parts.
    State,
    Other,
    /// The document's own title.
    #[serde(skip)]
    Title,
    #[serde(untagged)]
    List(Field),
}

impl Meaning {
    pub fn named(name: &str) -> Option<Self> {
        serde_json::from_value(name.into()).ok()
    }

    /// Whether the text under it becomes a field of the handoff, whatever it says.
    pub fn is_content(self) -> bool {
        matches!(self, Self::List(_) | Self::Notes)
    }

    /// Whether a view has a section of this meaning.
    pub fn is_part(self) -> bool {
        self.is_content() || self == Self::Hints
    }

    pub fn is_one_value(self) -> bool {
        matches!(
            self,
            Self::Status | Self::Date | Self::Branch | Self::Commit | Self::Session
        )
    }
}

#[derive(Deserialize)]
struct Written {
    negations: String,
    nothing: String,
    titles: String,
    statuses: IndexMap<Status, String>,
    handoff: IndexMap<String, String>,
}

struct Table {
    negations: Vec<Phrase>,
    nothing: Vec<Phrase>,
    titles: Vec<Phrase>,
    statuses: Vec<(Status, Vec<Phrase>)>,
    handoff: Vec<(Meaning, Phrase)>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let written: Written =
        toml::from_str(include_str!("headings.toml")).expect("the built-in table is tested");
    let phrases = |table: &IndexMap<String, String>| {
        let meanings = table.iter().map(|(name, phrases)| {
            (
                Meaning::named(name).expect("the built-in table is tested"),
                phrases,
            )
        });
        meanings
            .flat_map(|(meaning, phrases)| {
                Phrase::list(phrases)
                    .into_iter()
                    .map(move |phrase| (meaning, phrase))
            })
            .collect()
    };
    Table {
        negations: Phrase::list(&written.negations),
        nothing: Phrase::list(&written.nothing),
        titles: Phrase::list(&written.titles),
        statuses: written
            .statuses
            .iter()
            .map(|(status, phrases)| (*status, Phrase::list(phrases)))
            .collect(),
        handoff: phrases(&written.handoff),
    }
});

/// The built-in synonyms, after those that a project adds.
#[derive(Default)]
pub struct Meanings {
    configured: BTreeMap<String, Vec<String>>,
    compiled: OnceLock<Vec<(Meaning, Phrase)>>,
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

    fn phrases(&self) -> impl Iterator<Item = &(Meaning, Phrase)> {
        let added = self.compiled.get_or_init(|| {
            let named = self
                .configured
                .iter()
                .filter_map(|(name, phrases)| Some((Meaning::named(name)?, phrases)));
            named
                .flat_map(|(meaning, phrases)| {
                    phrases
                        .iter()
                        .filter_map(move |phrase| Some((meaning, Phrase::new(phrase)?)))
                })
                .collect()
        });
        added.iter().chain(&TABLE.handoff)
    }

    /// The meaning of a heading that is a known phrase, give or take a word such as "key" or "steps".
    pub fn of_exact(&self, heading: &str) -> Option<Meaning> {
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
        let whole = padded(main_part(heading));
        let core: Vec<_> = whole
            .split_whitespace()
            .filter(|word| !FILLERS.contains(word))
            .collect();
        let negated_done = matches!(core[..], ["not", "done" | "completed" | "finished"])
            .then_some(Meaning::List(Field::NextSteps));
        let exact = |padded: &str| {
            self.phrases()
                .find(|(_, phrase)| phrase.is_all_of(padded))
                .map(|(meaning, _)| *meaning)
        };
        exact(&whole)
            .or_else(|| {
                exact(&format!(" {} ", core.join(" "))).filter(|meaning| meaning.is_content())
            })
            .or(negated_done)
    }

    /// Whether the heading has words that its meaning does not stand for, as in "Done (not pushed)".
    pub fn says_more(&self, heading: &str) -> bool {
        main_part(heading) != heading
            || heading.len() > HEADING_BYTES
            || self.of_exact(heading).is_none()
    }

    /// The meaning of a heading by its key words. What is in brackets counts only if the rest says nothing.
    pub fn of_heading(&self, heading: &str) -> Option<Meaning> {
        let main = main_part(heading);
        let halves = main
            .split(['/', '|'])
            .filter(|half| half.len() < main.len());
        let translation = heading
            .strip_prefix(main)
            .filter(|aside| aside.is_ascii() != main.is_ascii());
        let mut readings = std::iter::once(main).chain(halves).chain(translation);
        readings.find_map(|reading| self.of_words(&padded(reading)))
    }

    fn of_words(&self, padded: &str) -> Option<Meaning> {
        if padded.split_whitespace().count() > HEADING_WORDS {
            return None;
        }
        let found: Vec<_> = self
            .phrases()
            .filter_map(|(meaning, phrase)| Some((*meaning, phrase.find(padded)?)))
            .collect();
        let inside = |inner: &Range<usize>, outer: &Range<usize>| {
            outer.start <= inner.start && inner.end <= outer.end
        };
        let is_longest = |span: &Range<usize>| {
            !found
                .iter()
                .any(|(_, other)| other != span && inside(span, other))
        };
        let (meaning, span) = found.iter().find(|(_, span)| is_longest(span))?;
        let negated = TABLE
            .negations
            .iter()
            .filter_map(|negation| negation.find(padded))
            .any(|negation| !inside(&negation, span))
            || padded[span.clone()].starts_with("pas ")
                && *meaning == Meaning::List(Field::Accomplished);
        match meaning {
            Meaning::List(Field::Accomplished) if negated => Some(Meaning::List(Field::NextSteps)),
            Meaning::List(Field::FailedApproaches) => Some(*meaning),
            _ if negated => Some(Meaning::Other),
            _ => Some(*meaning),
        }
    }
}

fn main_part(heading: &str) -> &str {
    heading
        .find(['(', '（'])
        .filter(|at| heading[..*at].contains(char::is_alphabetic))
        .map_or(heading, |at| &heading[..at])
}

pub fn says_nothing(text: &str) -> bool {
    let words = format!(" {} ", normalized(text));
    text.len() < 60
        && (TABLE.nothing.iter().any(|phrase| phrase.is_all_of(&words))
            || text.chars().all(|c| "-—– ".contains(c)))
}

pub fn is_generic_title(title: &str) -> bool {
    let words = padded(title.trim_end_matches(".md"));
    words.trim().is_empty() || TABLE.titles.iter().any(|phrase| phrase.is_all_of(&words))
}

/// Whether a line only says what kind of document or section follows.
pub fn is_boilerplate(line: &str) -> bool {
    let label = line.split_once(':').map_or(line, |(label, _)| label);
    is_generic_title(line) || Meanings::default().of_exact(label).is_some()
}

/// The status that the text opens with, and whether the text says no more than that.
pub fn status_of(text: &str) -> Option<(Status, bool)> {
    let whole = padded(text);
    if whole.trim().is_empty() {
        return (text.contains(['✅', '✓', '✔', '☑']) && !text.contains(char::is_numeric))
            .then_some((Status::Done, true));
    }
    let first_clause = padded(
        text.split(['—', '–', ',', ';', '(', '.', ':', '\n'])
            .next()?
            .split(" - ")
            .next()?,
    );
    TABLE.statuses.iter().find_map(|(status, phrases)| {
        // "Blocked on review" is blocked, but "Done with the parser" is not done.
        let opens = |phrase: &Phrase| match status {
            Status::Done => phrase.is_all_of(&first_clause),
            _ => phrase.find(&whole).is_some_and(|found| found.start == 1),
        };
        phrases.iter().any(opens).then(|| {
            (
                *status,
                phrases.iter().any(|phrase| phrase.is_all_of(&whole)),
            )
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use Field::*;

    #[test]
    fn headings_are_known_by_their_key_words() {
        let cases: [(Field, &[&str]); 9] = [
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
            (Blockers, &["Known issues", "ブロッカー"]),
        ];
        for (field, headings) in cases {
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

    #[test]
    fn a_status_is_known_by_how_it_opens() {
        assert_eq!(status_of("DONE"), Some((Status::Done, true)));
        assert_eq!(status_of("✅"), Some((Status::Done, true)));
        assert_eq!(
            status_of("In progress — wiring"),
            Some((Status::InProgress, false))
        );
        assert_eq!(status_of("Not done"), Some((Status::InProgress, true)));
        assert_eq!(status_of("Done with the parser only"), None);
        assert_eq!(status_of("ready"), None);
    }
}
