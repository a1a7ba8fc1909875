//! Remembering and recalling.

use serde::Serialize;

use crate::error::Result;
use crate::event::Event;
use crate::ledger::{Inputs, Ledger, Receipt};
use crate::limits;
use crate::model::memory::{Memory, MemoryKind, MemorySaved};
use crate::model::{Body, Draft, body_of};
use crate::store::{Corpus, Row, SearchIndex, Snapshot};
use crate::text::terms;

/// A hit is cut to about this many characters.
const HIT_CHARS: usize = 300;

const MEMORIES: Corpus = Corpus::of_memories(MemorySaved::TYPE, terms_of_memory);

fn terms_of_memory(event: &Event) -> String {
    let Some(saved) = body_of::<MemorySaved>(event) else {
        return String::new();
    };

    let tags = saved.tags.join(" ");
    terms::indexed(&format!("{} {tags} {}", saved.text, saved.kind.as_str()))
}

/// Something to remember.
#[derive(Debug, Clone)]
#[must_use]
pub struct NewMemory {
    feature: Option<String>,
    body: MemorySaved,
}

impl NewMemory {
    /// A discovery with this text.
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            feature: None,
            body: MemorySaved {
                text: text.into(),
                kind: MemoryKind::default(),
                tags: Vec::new(),
            },
        }
    }

    /// Says what sort of thing it is.
    pub fn kind(mut self, kind: MemoryKind) -> Self {
        self.body.kind = kind;
        self
    }

    /// Sets more words to find it by.
    pub fn tags(mut self, tags: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.body.tags = tags.into_iter().map(Into::into).collect();
        self
    }

    /// Notes the feature during which it was learnt. It is recalled from any other too.
    pub fn feature(self, feature: impl Into<String>) -> Self {
        Self {
            feature: Some(feature.into()),
            ..self
        }
    }
}

/// A memory that was saved.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Remembered {
    /// The id that `forget` takes.
    pub id: String,
    /// What was recorded. In JSON its keys are at the top level.
    #[serde(flatten)]
    pub receipt: Receipt,
}

/// What to recall.
#[derive(Debug, Clone)]
#[must_use]
pub struct Recall {
    query: String,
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

    /// Only memories of this kind.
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
}

impl Ledger {
    /// Saves something for any later feature to [`recall`](Self::recall).
    pub fn remember(&self, new: &NewMemory) -> Result<Remembered> {
        limits::check_not_blank("memory", &new.body.text)?;
        for tag in &new.body.tags {
            limits::check_name("tag", tag)?;
        }
        if let Some(feature) = &new.feature {
            limits::check_name("feature", feature)?;
        }
        let draft = Draft::new(new.feature.as_deref(), &new.body);
        limits::check_document_size("the memory", draft.body.len())?;

        let receipt = self.record(&Inputs::everyday(), |_| Ok(draft.clone()))?;
        Ok(Remembered {
            id: format!("{:.8}-m1", receipt.hash),
            receipt,
        })
    }

    /// The memories that match best, each cut to the part that matched.
    pub fn recall(&self, recall: &Recall) -> Result<Vec<Memory>> {
        self.join_shared_folder();

        // The index is searched while the cache is closed, as filling it may take long.
        let mut rows = Vec::new();
        if let Some(query) = recall.index_query() {
            rows = SearchIndex::open(&self.store, &MEMORIES)?.best(&query)?;
        }
        let mut hits = self.query(|snapshot| Ok(recall.hits(snapshot, &rows)))?;

        for hit in &mut hits {
            if hit.text.chars().count() > HIT_CHARS {
                hit.text = terms::around(&hit.text, &recall.query, HIT_CHARS);
                hit.truncated = true;
            }
        }
        Ok(hits)
    }
}

impl Recall {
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

    /// The first of these rows' memories that still stand, and that are wanted.
    fn hits(&self, snapshot: &Snapshot, rows: &[Row]) -> Vec<Memory> {
        rows.iter()
            .flat_map(|row| row.entries(snapshot))
            .filter_map(|entry| snapshot.event(&entry))
            .filter_map(|event| {
                let event = snapshot.shown(event);
                body_of::<MemorySaved>(&event)?.standing(&snapshot.state, &event)
            })
            .filter(|memory| self.wants(memory))
            .take(self.limit)
            .collect()
    }

    fn wants(&self, memory: &Memory) -> bool {
        let has_tag = |wanted: &String| {
            let wanted = wanted.to_lowercase();
            memory.tags.iter().any(|tag| tag.to_lowercase() == wanted)
        };

        self.kind.is_none_or(|kind| memory.kind == kind) && self.tag.as_ref().is_none_or(has_tag)
    }
}
