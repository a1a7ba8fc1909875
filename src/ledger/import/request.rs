//! What to import, and what became of it.

use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;

use crate::event::Hash;
use crate::model::handoff::Handoff;

/// What to import.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Import {
    pub(super) paths: Vec<PathBuf>,
    pub(super) given: Vec<(String, Arc<[u8]>)>,
    pub(super) feature: Option<String>,
    pub(super) dry_run: bool,
}

impl Import {
    /// Whatever is found under the usual names, unless a path or a text is added.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a file, or a folder of files.
    pub fn path(mut self, path: impl Into<PathBuf>) -> Self {
        self.paths.push(path.into());
        self
    }

    /// Adds a file's content, with a name for messages.
    pub fn content(mut self, name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        self.given.push((name.into(), bytes.into().into()));
        self
    }

    /// Puts handoffs and role contexts in this feature, whatever they say.
    pub fn feature(self, feature: impl Into<String>) -> Self {
        Self {
            feature: Some(feature.into()),
            ..self
        }
    }

    /// Reads everything, and records nothing.
    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }
}

/// What a file was read as.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ImportKind {
    /// One handoff, in Markdown, plain text or JSON.
    Handoff,
    /// A handoff on each line.
    HandoffLog,
    /// A progress table.
    ProgressTable,
    /// A context index.
    ContextIndex,
    /// A journal.
    Journal,
    /// A role's context.
    RoleContext,
    /// A tracker's tickets.
    Tickets,
}

/// What became of one file.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct ImportedFile {
    /// The file.
    pub path: String,
    /// What it was read as; none if it could not be read.
    pub kind: Option<ImportKind>,
    /// How many of its records were new.
    pub imported: usize,
    /// How many the ledger had already.
    pub known: usize,
    /// What could not be read, and why.
    pub problems: Vec<String>,
    /// For a file of one record, its feature.
    pub feature: Option<String>,
    /// For a file of one new record, its event; none in a dry run.
    pub hash: Option<Hash>,
    /// For one new handoff, how it was read.
    pub handoff: Option<Handoff>,
}
