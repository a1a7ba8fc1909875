//! What a heading means, by the table of synonyms in `headings.toml`.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use indexmap::IndexMap;
use serde::Deserialize;

use super::phrase::{HEADING_BYTES, Phrase, normalized, padded};
use crate::model::handoff::{Field, Status};
use crate::text::is_blank;

/// A longer heading is a sentence, in which a key word proves nothing.
const HEADING_WORDS: usize = 9;
/// A phrase of this many words, such as "need to do", counts even in a sentence.
const SURE_PHRASE_WORDS: usize = 3;
/// A text of this length or more is never just a way to say "none".
const NOTHING_BYTES: usize = 60;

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
    /// The meaning of this name in `headings.toml` or a project's configuration.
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

    /// Whether the text under it is a single value that fits on a line.
    pub fn is_one_value(self) -> bool {
        matches!(
            self,
            Self::Status | Self::Date | Self::Branch | Self::Commit | Self::Session
        )
    }
}

/// A phrase, and what a heading that holds it means.
struct Synonym {
    meaning: Meaning,
    phrase: Phrase,
}

/// `headings.toml` as it is written.
#[derive(Deserialize)]
struct WrittenTable {
    negations: String,
    nothing: String,
    statuses: IndexMap<Status, String>,
    handoff: IndexMap<String, String>,
}

struct Table {
    negations: Vec<Phrase>,
    nothing: Vec<Phrase>,
    statuses: Vec<(Status, Vec<Phrase>)>,
    synonyms: Vec<Synonym>,
}

static TABLE: LazyLock<Table> = LazyLock::new(Table::built_in);

impl Table {
    fn built_in() -> Self {
        let written: WrittenTable =
            toml::from_str(include_str!("headings.toml")).expect("the built-in table is tested");

        let mut synonyms = Vec::new();
        for (name, phrases) in &written.handoff {
            let meaning = Meaning::named(name).expect("the built-in table is tested");
            for phrase in Phrase::list(phrases) {
                synonyms.push(Synonym { meaning, phrase });
            }
        }

        let statuses = written
            .statuses
            .iter()
            .map(|(status, phrases)| (*status, Phrase::list(phrases)));
        Self {
            negations: Phrase::list(&written.negations),
            nothing: Phrase::list(&written.nothing),
            statuses: statuses.collect(),
            synonyms,
        }
    }
}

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

/// Whether the text is what people write for an empty list, such as "none" or a dash.
pub fn says_nothing(text: &str) -> bool {
    if text.len() >= NOTHING_BYTES {
        return false;
    }

    let words = format!(" {} ", normalized(text));
    TABLE.nothing.iter().any(|phrase| phrase.is_all_of(&words))
        || text.chars().all(|c| "-—– ".contains(c))
}

/// The status that a text opens with.
#[derive(Debug, PartialEq)]
pub struct StatusReading<S = Status> {
    pub status: S,
    /// True if the text says more than the status does.
    pub says_more: bool,
}

pub fn read_status(text: &str) -> Option<StatusReading> {
    let whole = padded(text);
    if is_blank(&whole) {
        // A tick alone means done, but "✅ 3/5" does not.
        let is_a_tick = text.contains(['✅', '✓', '✔', '☑']) && !text.contains(char::is_numeric);
        return is_a_tick.then_some(StatusReading {
            status: Status::Done,
            says_more: false,
        });
    }

    let first_clause = padded(first_clause(text));
    for (status, phrases) in &TABLE.statuses {
        // "Blocked on review" is blocked, but "Done with the parser" is not done.
        let states_it = |phrase: &Phrase| match status {
            Status::Done => phrase.is_all_of(&first_clause),
            _ => phrase.opens(&whole),
        };

        if phrases.iter().any(states_it) {
            return Some(StatusReading {
                status: *status,
                says_more: !phrases.iter().any(|phrase| phrase.is_all_of(&whole)),
            });
        }
    }
    None
}

fn first_clause(text: &str) -> &str {
    let end = text.find(['—', '–', ',', ';', '(', '.', ':', '\n']);
    let clause = &text[..end.unwrap_or(text.len())];
    clause.split(" - ").next().unwrap_or(clause)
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

    #[test]
    fn a_status_is_known_by_how_it_opens() {
        let only = |status| {
            Some(StatusReading {
                status,
                says_more: false,
            })
        };

        assert_eq!(read_status("DONE"), only(Status::Done));
        assert_eq!(read_status("✅"), only(Status::Done));
        assert_eq!(read_status("Not done"), only(Status::InProgress));
        assert_eq!(
            read_status("In progress — wiring"),
            Some(StatusReading {
                status: Status::InProgress,
                says_more: true
            })
        );
        assert_eq!(read_status("Done with the parser only"), None);
        assert_eq!(read_status("ready"), None);
    }
}
