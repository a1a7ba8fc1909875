//! Searches memories, and the decisions, constraints, dead ends and answers of every feature.
//!
//! The index has a row for each item of each event, so that an item is ranked by its own words.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::event::Event;
use crate::model::items::{self, ItemKind, ItemRef};
use crate::model::memory::{Memory, MemoryKind};
use crate::model::recallable::{RECALLED_TYPES, Recallable, recallable_in};
use crate::model::rules;
use crate::store::{Corpus, Passage, SearchIndex, Snapshot, Store};
use crate::text::{json, terms};

/// What is left of an item's merit once it has ended. It then follows standing ones that match
/// about as well, and still leads those that match far less.
const MERIT_OF_ENDED: f64 = 0.5;

const ITEMS: Corpus = Corpus::of_passages(RECALLED_TYPES, passages_of);

/// What to recall.
#[derive(Debug, Clone)]
#[must_use]
pub struct Recall {
    pub(crate) query: String,
    limit: usize,
    kind: Option<MemoryKind>,
    tag: Option<String>,
}

impl Recall {
    /// The five best matches for these words. Punctuation has no meaning.
    pub fn new(query: impl Into<String>) -> Self {
        Self {
            query: query.into(),
            limit: 5,
            kind: None,
            tag: None,
        }
    }

    /// Gives at most this many.
    pub fn limit(self, limit: usize) -> Self {
        Self { limit, ..self }
    }

    /// Only what has this [`Memory::kind`].
    pub fn kind(self, kind: MemoryKind) -> Self {
        Self {
            kind: Some(kind),
            ..self
        }
    }

    /// Only memories with this tag.
    pub fn tag(self, tag: impl Into<String>) -> Self {
        Self {
            tag: Some(tag.into()),
            ..self
        }
    }

    /// Any of the query's terms; `None` if it has none. Quoted, and made of letters and digits only,
    /// no term can pass for the index's own syntax.
    fn index_query(&self) -> Option<String> {
        let mut quoted = Vec::new();
        for (term, is_prefix) in terms::wanted(&self.query) {
            let star = if is_prefix { "*" } else { "" };
            quoted.push(format!("\"{term}\"{star}"));
        }

        (!quoted.is_empty()).then(|| quoted.join(" OR "))
    }

    fn wants(&self, memory: &Memory) -> bool {
        let has_tag = |wanted: &String| {
            let wanted = wanted.to_lowercase();
            memory.tags.iter().any(|tag| tag.to_lowercase() == wanted)
        };

        self.kind.is_none_or(|kind| memory.kind == kind) && self.tag.as_ref().is_none_or(has_tag)
    }
}

/// What the index keeps beside an item's terms.
#[derive(Serialize, Deserialize)]
struct Label {
    /// The start of its [`Recallable::sameness`].
    sameness: String,
    at: ItemRef,
}

fn passages_of(event: &Event) -> Vec<Passage> {
    let mut passages = Vec::new();
    for found in recallable_in(event) {
        let label = Label {
            sameness: format!("{:.20}", found.sameness()),
            at: found.held.at,
        };
        passages.push(Passage {
            terms: terms::indexed(&found.words()),
            label: json::to_line(&label),
        });
    }
    passages
}

/// An item that matches, with each place where an event gives it.
pub struct Candidate {
    merit: f64,
    places: Vec<ItemRef>,
}

/// The items that match, the best first. Some may be redacted, or lie past the point being read.
pub fn candidates(store: &Store, recall: &Recall) -> Result<Vec<Candidate>> {
    let Some(query) = recall.index_query() else {
        return Ok(Vec::new());
    };

    let mut candidates = IndexMap::new();
    for (label, merit) in SearchIndex::open(store, &ITEMS)?.best(&query)? {
        let Ok(Label { sameness, at }) = serde_json::from_str(&label) else {
            continue;
        };
        let candidate = candidates.entry(sameness).or_insert(Candidate {
            merit,
            places: Vec::new(),
        });
        candidate.places.push(at);
    }
    Ok(candidates.into_values().collect())
}

struct Hit {
    /// Its candidate's merit, less what is taken off if the item has ended.
    merit: f64,
    memory: Memory,
}

/// The best of the candidates that may be shown, and that are wanted.
pub fn hits(snapshot: &Snapshot, recall: &Recall, candidates: &[Candidate]) -> Vec<Memory> {
    let mut hits: Vec<Hit> = Vec::new();

    for candidate in candidates {
        // No candidate from here on has more merit than this one has before any is taken off.
        let unbeatable = hits.partition_point(|hit| hit.merit > candidate.merit);
        let are_all_standing = hits.iter().take(recall.limit).all(|hit| hit.memory.stands);
        if unbeatable >= recall.limit || (hits.len() >= recall.limit && are_all_standing) {
            break;
        }

        if let Some(memory) = candidate.load(snapshot)
            && recall.wants(&memory)
        {
            let share = if memory.stands { 1.0 } else { MERIT_OF_ENDED };
            let merit = candidate.merit * share;
            let position = hits.partition_point(|other| other.merit >= merit);
            hits.insert(position, Hit { merit, memory });
        }
    }

    hits.truncate(recall.limit);
    hits.into_iter().map(|hit| hit.memory).collect()
}

impl Candidate {
    /// The item where it stands, else where it was first given. `None` for a forgotten memory.
    fn load(&self, snapshot: &Snapshot) -> Option<Memory> {
        // The newest places come first, and an item usually stands at its oldest.
        let mut places = self.places.iter().rev().copied();

        let stands = |at: &ItemRef| items::standing(&snapshot.state, *at).is_some();
        if let Some(at) = places.clone().find(stands) {
            return hit_at(snapshot, at);
        }
        places.find_map(|at| hit_at(snapshot, at))
    }
}

/// The item at this place, if the snapshot has its event and may show it.
fn hit_at(snapshot: &Snapshot, at: ItemRef) -> Option<Memory> {
    let standing = items::standing(&snapshot.state, at);
    if at.kind == ItemKind::Memory && standing.is_none() {
        return None;
    }

    let entry = snapshot.entry(at.event)?;
    let event = snapshot.shown(snapshot.event(&entry)?);
    let mut in_event = recallable_in(&event).into_iter();
    let found: Recallable = in_event.find(|found| found.held.at == at)?;

    let text = found.text();
    let pinned = at.kind == ItemKind::Memory
        && rules::pin_of(&snapshot.state, event.feature(), &text).is_some();
    let stands = standing.is_some();
    let item = standing.unwrap_or(found.held).item;

    Some(Memory {
        id: item.id,
        kind: found.kind,
        text,
        truncated: false,
        tags: found.tags,
        feature: item.feature,
        time: item.time,
        hash: at.event,
        item_kind: at.kind,
        stands,
        pinned,
    })
}
