//! Remembering and recalling.

use serde::Serialize;

use super::Ledger;
use super::work::Receipt;
use crate::error::Result;
use crate::limits;
use crate::model::memory::{Memory, MemoryKind, MemorySaved};
use crate::model::{Body, Draft, body_of};
use crate::store::search::Corpus;
use crate::text::terms;

/// A hit is cut to about this many characters.
const HIT_CHARS: usize = 300;

const MEMORIES: Corpus = Corpus {
    name: "memories",
    kind: Some(MemorySaved::TYPE),
    text: |event| {
        body_of::<MemorySaved>(event).map(|saved| {
            format!(
                "{} {} {}",
                saved.text,
                saved.tags.join(" "),
                saved.kind.as_str()
            )
        })
    },
};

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
        new.body
            .tags
            .iter()
            .try_for_each(|tag| limits::check_name("tag", tag))?;
        new.feature
            .iter()
            .try_for_each(|feature| limits::check_name("feature", feature))?;
        let draft = Draft::new(new.feature.as_deref(), &new.body);
        limits::check_document_size("the memory", draft.body.len())?;
        let receipt = self.change(|work| work.conclude(draft.clone()))?;
        Ok(Remembered {
            id: format!("{:.8}-m1", receipt.hash),
            receipt,
        })
    }

    /// The memories that match best, each cut to the part that matched.
    pub fn recall(&self, recall: &Recall) -> Result<Vec<Memory>> {
        let is_wanted = |memory: &Memory| {
            recall.kind.is_none_or(|kind| memory.kind == kind)
                && recall.tag.as_ref().is_none_or(|wanted| {
                    memory
                        .tags
                        .iter()
                        .any(|tag| tag.to_lowercase() == wanted.to_lowercase())
                })
        };
        let mut hits = self.query(|snapshot| {
            let mut hits = Vec::new();
            self.store
                .search(snapshot, &MEMORIES, &recall.query, |hash| {
                    let saved = snapshot.load::<MemorySaved>(hash).ok();
                    hits.extend(
                        saved
                            .and_then(|(event, saved)| saved.standing(&snapshot.state, &event))
                            .filter(is_wanted),
                    );
                    hits.len() < recall.limit
                })?;
            Ok(hits)
        })?;
        hits.truncate(recall.limit);
        for hit in hits
            .iter_mut()
            .filter(|hit| hit.text.chars().count() > HIT_CHARS)
        {
            (hit.text, hit.truncated) = (terms::around(&hit.text, &recall.query, HIT_CHARS), true);
        }
        Ok(hits)
    }
}
