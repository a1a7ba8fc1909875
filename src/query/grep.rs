//! The words for which a search of the log found each event. What was carried along from handoff to
//! handoff is given once, with the first handoff that has it.

use std::collections::HashMap;
use std::ops::ControlFlow;

use indexmap::IndexSet;

use crate::error::Result;
use crate::event::Event;
use crate::model::handoff::{Field, HandoffWritten};
use crate::model::{body_of, words_of};
use crate::store::Sieve;
use crate::text::{excerpt, is_blank, terms};

/// A longer text is cut to about this many characters around the words.
const EXCERPT_CHARS: usize = 160;
/// How many more events than were asked for may be read, to find where their items began.
const LOOK_BACK_EVENTS: usize = 200;

/// What a search of the log found.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct LogMatches {
    /// The events, newest first.
    pub matches: Vec<LogMatch>,
    /// How many handoffs are left out because they only repeat the words of an earlier one.
    pub repeats_left_out: usize,
    /// True if there are earlier matches than these.
    pub has_more: bool,
}

/// An event that a search found.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct LogMatch {
    /// The event.
    pub event: Event,
    /// Its texts that hold the words, apart from those that an earlier handoff has.
    pub excerpts: Vec<Excerpt>,
    /// True if an undo has taken the event back.
    pub undone: bool,
}

/// A text that holds the words that were searched for.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Excerpt {
    /// In a handoff, the title of the part that holds it, such as `Decisions`.
    pub part: Option<String>,
    /// The text on one line. A long one is cut around the words.
    pub text: String,
    /// How many later handoffs of the feature have the same text in the same part. Where the search
    /// has more, a still earlier handoff may have it too.
    pub repeats: usize,
}

/// One of an event's texts, whole.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Passage {
    part: Option<String>,
    text: String,
}

/// An event, with the passages that match in it and in no earlier handoff that was seen so far.
struct Found {
    event: Event,
    passages: Vec<Passage>,
    is_repeat: bool,
}

/// The earliest handoff that was seen to have a passage.
struct Holder {
    /// Its position among the events that were found.
    position: usize,
    repeats: usize,
}

/// Takes in the events that a filter admits, newest first.
pub struct Grep {
    matcher: Option<Matcher>,
    limit: usize,
    found: Vec<Found>,
    /// By feature and passage.
    holders: HashMap<(String, Passage), Holder>,
    /// True once an event has been turned away.
    has_more: bool,
}

impl Grep {
    /// Gathers at most `limit` events. Without `words` it gives no excerpts, and leaves none out.
    pub fn new(words: Option<&str>, limit: usize) -> Result<Self> {
        Ok(Self {
            matcher: words.map(Matcher::new).transpose()?,
            limit,
            found: Vec::new(),
            holders: HashMap::new(),
            has_more: false,
        })
    }

    /// Adds the next event, or breaks if it has enough.
    pub fn add(&mut self, event: Event) -> Result<ControlFlow<()>> {
        let look_back = if self.holders.is_empty() {
            0
        } else {
            LOOK_BACK_EVENTS
        };
        if self.found.len() >= self.limit.saturating_add(look_back) {
            self.has_more = true;
            return Ok(ControlFlow::Break(()));
        }

        let passages = match &self.matcher {
            Some(matcher) => matcher.passages_in(&event)?,
            None => Vec::new(),
        };
        for passage in passages.iter().filter(|passage| passage.part.is_some()) {
            self.take_over(event.feature(), passage);
        }
        self.found.push(Found {
            event,
            passages,
            is_repeat: false,
        });
        Ok(ControlFlow::Continue(()))
    }

    /// Makes the handoff that is about to be added the holder of the passage, in place of any later.
    fn take_over(&mut self, feature: &str, passage: &Passage) {
        let position = self.found.len();
        let key = (feature.to_owned(), passage.clone());
        let Some(holder) = self.holders.get_mut(&key) else {
            let first = Holder {
                position,
                repeats: 0,
            };
            self.holders.insert(key, first);
            return;
        };

        let later = &mut self.found[holder.position];
        later.passages.retain(|other| other != passage);
        later.is_repeat = later.passages.is_empty();

        holder.position = position;
        holder.repeats += 1;
    }

    pub fn finish(mut self) -> LogMatches {
        let mut result = LogMatches {
            matches: Vec::new(),
            repeats_left_out: 0,
            has_more: self.has_more,
        };

        for found in std::mem::take(&mut self.found) {
            if found.is_repeat {
                result.repeats_left_out += 1;
            } else if result.matches.len() < self.limit {
                result.matches.push(self.with_excerpts(found));
            } else {
                result.has_more = true;
                break;
            }
        }
        result
    }

    fn with_excerpts(&self, found: Found) -> LogMatch {
        let words = self.matcher.as_ref().map_or("", |matcher| &matcher.words);

        let mut excerpts = Vec::new();
        for passage in found.passages {
            let key = (found.event.feature().to_owned(), passage);
            let repeats = self.holders.get(&key).map_or(0, |holder| holder.repeats);
            let (_, Passage { part, text }) = key;

            let text = if text.chars().count() > EXCERPT_CHARS {
                terms::around(&text, words, EXCERPT_CHARS)
            } else {
                excerpt(&text, EXCERPT_CHARS)
            };
            excerpts.push(Excerpt {
                part,
                text,
                repeats,
            });
        }
        LogMatch {
            event: found.event,
            excerpts,
            undone: false,
        }
    }
}

/// Finds the words in an event's texts, in any of the forms in which the index finds them.
struct Matcher {
    words: String,
    /// For all the words, and failing that, for any. There are none if the words are punctuation.
    queries: Vec<String>,
    sieve: Sieve,
}

impl Matcher {
    fn new(words: &str) -> Result<Self> {
        let phrases = terms::required_phrases(words);
        let queries = if phrases.is_empty() {
            Vec::new()
        } else {
            vec![phrases.join(" AND "), phrases.join(" OR ")]
        };

        Ok(Self {
            words: words.to_owned(),
            queries,
            sieve: Sieve::new()?,
        })
    }

    fn passages_in(&self, event: &Event) -> Result<Vec<Passage>> {
        if let Some(handoff) = body_of::<HandoffWritten>(event) {
            let matching = self.matching(passages_of_handoff(&handoff))?;
            if !matching.is_empty() {
                return Ok(matching);
            }
        }

        let words = event.body().map(words_of).unwrap_or_default();
        let lines = words.lines().map(|line| Passage {
            part: None,
            text: line.to_owned(),
        });
        self.matching(lines.collect())
    }

    fn matching(&self, mut passages: IndexSet<Passage>) -> Result<Vec<Passage>> {
        if self.queries.is_empty() {
            passages.retain(|passage| passage.text.contains(&self.words));
            return Ok(passages.into_iter().collect());
        }

        let indexed = |passage: &Passage| terms::indexed(&passage.text);
        let texts: Vec<_> = passages.iter().map(indexed).collect();
        let positions = self.sieve.matching(&texts, &self.queries)?;
        Ok(positions
            .into_iter()
            .map(|at| passages[at].clone())
            .collect())
    }
}

/// A handoff's task, each item of its lists, and each line of its prose.
fn passages_of_handoff(handoff: &HandoffWritten) -> IndexSet<Passage> {
    let mut passages = IndexSet::new();
    let mut add = |part: &str, text: &str| {
        if !is_blank(text) {
            passages.insert(Passage {
                part: Some(part.to_owned()),
                text: text.to_owned(),
            });
        }
    };

    add("Task", &handoff.task);
    for &field in Field::ALL {
        for item in handoff.list(field) {
            add(field.title(), item);
        }
    }
    for line in handoff.notes.lines() {
        add("Notes", line);
    }
    for section in &handoff.sections {
        for line in section.text.lines() {
            add(&section.heading, line);
        }
    }
    passages
}
