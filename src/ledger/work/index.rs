//! Keeping a feature's context index.

use std::path::Path;

use serde::Serialize;

use crate::error::{Error, Result};
use crate::event::Timestamp;
use crate::ledger::{Inputs, Ledger, Receipt};
use crate::limits;
use crate::model::Draft;
use crate::model::index::{self, ContextIndex, FilesAdded, Metadata, OutputAdded};

/// Larger metadata is passed to every agent that follows, so it gets a warning.
const SMALL_METADATA: usize = 2 << 10;

/// Files for a context index.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct IndexFiles {
    context: Vec<String>,
    reference: Vec<String>,
}

impl IndexFiles {
    /// No files.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the standards and guides, of which each agent gets those that concern it.
    pub fn context(self, paths: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            context: paths.into_iter().map(Into::into).collect(),
            ..self
        }
    }

    /// Sets the existing code to look at.
    pub fn reference(self, paths: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            reference: paths.into_iter().map(Into::into).collect(),
            ..self
        }
    }
}

/// A context index in a line.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct IndexSummary {
    /// The feature.
    pub feature: String,
    /// When the index last changed.
    pub updated: Timestamp,
    /// The agents that have added outputs, in order.
    pub agents: Vec<String>,
}

impl Ledger {
    /// Gives a feature its context index. A second one is refused.
    pub fn create_index(&self, feature: &str, files: &IndexFiles) -> Result<Receipt> {
        limits::check_name("feature", feature)?;
        let context_files = self.stored_paths(&files.context)?;
        let reference_files = self.stored_paths(&files.reference)?;

        self.record(&Inputs::everyday(), |cx| {
            index::decide::create(cx.state, feature, &context_files, &reference_files)
        })
    }

    /// Records that an agent produced a file, with the hash of what it holds. The file need not
    /// exist yet.
    pub fn add_output(
        &self,
        feature: &str,
        agent: &str,
        path: &str,
        metadata: &Metadata,
    ) -> Result<Receipt> {
        limits::check_name("agent", agent)?;

        let path = self.stored_path(path)?;
        let inside = self.project.relative(&self.project.root, &path);
        let file = inside.and_then(|path| self.project.hash_path(&path));
        let body = OutputAdded {
            agent: agent.to_owned(),
            path,
            content_hash: file.map(|file| file.hash),
            metadata: metadata.clone(),
        };

        self.record(&Inputs::everyday(), |cx| {
            index::require(cx.state, feature)?;

            let bytes = metadata.bytes();
            if bytes > SMALL_METADATA {
                cx.warn(format!(
                    "the metadata is {bytes} bytes; past 2 KiB, put it in a file and pass its path \
                     instead"
                ));
            }
            Ok(Draft::new(Some(feature), &body))
        })
    }

    /// Adds files to an index, skipping those that it lists.
    pub fn add_index_files(&self, feature: &str, files: &IndexFiles) -> Result<Receipt> {
        let body = FilesAdded {
            context_files: self.stored_paths(&files.context)?,
            reference_files: self.stored_paths(&files.reference)?,
        };
        if body.context_files.is_empty() && body.reference_files.is_empty() {
            let hint = "give --context-files or --reference-files";
            return Err(Error::usage("no file is named", hint));
        }

        self.record(&Inputs::everyday(), |cx| {
            index::require(cx.state, feature)?;
            Ok(Draft::new(Some(feature), &body))
        })
    }

    /// Takes a path out of all of an index's lists. The file is not touched.
    pub fn remove_from_index(&self, feature: &str, path: &str) -> Result<Receipt> {
        let mut spellings = vec![self.stored_path(path)?, path.to_owned()];
        spellings.extend(self.project.locate(path));

        self.record(&Inputs::everyday(), |cx| {
            index::decide::remove(cx.state, feature, path, &spellings)
        })
    }

    /// A feature's whole index.
    pub fn index(&self, feature: &str) -> Result<ContextIndex> {
        self.query(|snapshot| {
            let head = index::require(&snapshot.state, feature)?;
            Ok(index::whole(&snapshot.state, head))
        })
    }

    /// Every index, by its feature's name.
    pub fn indexes(&self) -> Result<Vec<IndexSummary>> {
        self.query(|snapshot| {
            let mut summaries = Vec::new();
            for head in index::all(&snapshot.state) {
                let agents = index::agents(&snapshot.state, &head.feature);
                summaries.push(IndexSummary {
                    agents: agents.into_iter().map(|agent| agent.name).collect(),
                    updated: head.updated,
                    feature: head.feature,
                });
            }
            Ok(summaries)
        })
    }

    /// A path as it is recorded. It stays as it was typed if that holds from the project's top, or
    /// leads outside the project.
    fn stored_path(&self, typed: &str) -> Result<String> {
        limits::check_not_blank("path", typed)?;
        limits::check_document_size("the path", typed.len())?;

        let Some(located) = self.project.locate(typed) else {
            return Ok(typed.to_owned());
        };

        let from_the_top = self.project.relative(&self.project.root, typed);
        if Path::new(typed).is_relative() && from_the_top.as_ref() == Some(&located) {
            return Ok(typed.to_owned());
        }
        Ok(located)
    }

    pub(super) fn stored_paths(&self, typed: &[String]) -> Result<Vec<String>> {
        let bytes = typed.iter().map(String::len).sum();
        limits::check_document_size("the list of paths", bytes)?;

        typed.iter().map(|path| self.stored_path(path)).collect()
    }
}
