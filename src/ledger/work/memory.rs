//! Remembering and recalling.

use serde::Serialize;

use crate::error::{Error, Result};
use crate::ledger::{Inputs, Ledger, Receipt};
use crate::limits;
use crate::model::items::Item;
use crate::model::memory::{Memory, MemoryKind, MemorySaved};
use crate::model::rules::{self, Rule};
use crate::model::{Draft, patterns};
use crate::operation::Context;
use crate::query;
use crate::query::recall::{self, Recall};
use crate::text::{excerpt, is_blank, terms};

/// A hit is cut to about this many characters.
const HIT_CHARS: usize = 300;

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
                pinned: false,
                paths: Vec::new(),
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

    /// Makes it a rule of the project, which every agent is told until it is forgotten. A text
    /// that is a rule already stays one without this.
    pub fn pin(mut self, is_pinned: bool) -> Self {
        self.body.pinned = is_pinned;
        self
    }

    /// Sets the files, folders and globs that it is about, from the project's top. A memory with
    /// paths is pinned.
    pub fn paths(mut self, paths: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.body.paths = paths.into_iter().map(Into::into).collect();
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
    /// Whether it is a rule of the project.
    pub pinned: bool,
    /// What was recorded. In JSON its keys are at the top level.
    #[serde(flatten)]
    pub receipt: Receipt,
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

        let mut body = new.body.clone();
        body.pinned |= !body.paths.is_empty();
        for path in &mut body.paths {
            *path = self.path_of_rule(path)?;
        }

        let draft = Draft::new(new.feature.as_deref(), &body);
        limits::check_document_size("the memory", draft.body.len())?;

        let decide = |cx: &Context| Ok(rule_with_text(cx, &body.text));
        self.transact(&Inputs::everyday(), decide, |transaction, rule| {
            let pinned = body.pinned || rule.is_some();

            // A rule is replaced only by an event of its own feature. One of another feature would
            // make a second rule with the same text.
            let feature = match rule {
                Some(rule) => rule.feature,
                None => draft.feature,
            };

            let receipt = transaction.record(Draft { feature, ..draft })?;
            Ok(Remembered {
                id: format!("{:.8}-m1", receipt.hash),
                pinned,
                receipt,
            })
        })
    }

    /// A rule's file, folder or glob as it is stored.
    fn path_of_rule(&self, typed: &str) -> Result<String> {
        let refusal = |fault: &str| {
            Error::refused(
                format!("the rule's path `{}` {fault}", excerpt(typed, 200)),
                "give a file, a folder or a glob from the project's top, such as 'src/db/**'",
            )
        };

        if is_blank(typed) || typed.contains(char::is_control) {
            return Err(refusal("is empty, or holds a control character"));
        }
        let Some(path) = self.project.relative(self.root(), typed.trim()) else {
            return Err(refusal("is outside the project"));
        };
        // A real file's name may look like a malformed glob.
        if let Some(fault) = patterns::fault_of(&path)
            && self.project.readable(&path).is_none()
        {
            return Err(refusal(&format!("is no valid glob: {fault}")));
        }
        Ok(path)
    }

    /// The project's rules, oldest first.
    pub fn rules(&self) -> Result<Vec<Rule>> {
        self.query(|snapshot| Ok(query::rules::pinned(snapshot)))
    }

    /// The memories, decisions, constraints, dead ends and answers of any feature that match best,
    /// each cut to the part that matched. A forgotten memory is not among them.
    pub fn recall(&self, recall: &Recall) -> Result<Vec<Memory>> {
        self.join_shared_folder();

        // The index is searched while the cache is closed, as filling it may take long.
        let candidates = recall::candidates(&self.store, recall)?;
        let mut hits = self.query(|snapshot| Ok(recall::hits(snapshot, recall, &candidates)))?;

        for hit in &mut hits {
            if hit.text.chars().count() > HIT_CHARS {
                hit.text = terms::around(&hit.text, &recall.query, HIT_CHARS);
                hit.truncated = true;
            }
        }
        Ok(hits)
    }
}

/// The memory of the rule that says this, if one stands.
fn rule_with_text(cx: &Context, text: &str) -> Option<Item> {
    let stored = cx.secrets.mask(text);
    let mut memories = rules::standing(cx.state).into_iter().map(|(_, item)| item);
    memories.find(|memory| memory.text == stored)
}
