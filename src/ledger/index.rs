//! Keeping a feature's context index.

use serde::Serialize;

use super::Ledger;
use super::views::View;
use super::work::{Receipt, Work};
use crate::error::{Error, Result};
use crate::event::Timestamp;
use crate::limits;
use crate::model::index::{
    self, ContextIndex, FilesAdded, IndexCreated, Metadata, OutputAdded, PathRemoved,
};
use crate::model::{Body, Draft};
use crate::text::shell_word;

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
        let (context_files, reference_files) = (
            self.stored_paths(&files.context)?,
            self.stored_paths(&files.reference)?,
        );
        self.change(|work| {
            let file = work.ask(|snapshot| match index::find(&snapshot.state, feature) {
                Some(_) => Err(Error::refused(
                    format!("feature `{feature}` has a context index already"),
                    format!(
                        "add to it with `handoff index add-files {}`",
                        shell_word(feature)
                    ),
                )),
                None => Ok(index::file_for(&snapshot.state, feature)),
            })?;
            let body = IndexCreated {
                file,
                context_files: context_files.clone(),
                reference_files: reference_files.clone(),
                ..Default::default()
            };
            work.change_index(feature, &body)
        })
    }

    /// Records that an agent produced a file, with the hash of what it holds. The file need not exist yet.
    pub fn add_output(
        &self,
        feature: &str,
        agent: &str,
        path: &str,
        metadata: &Metadata,
    ) -> Result<Receipt> {
        limits::check_name("agent", agent)?;
        let path = self.stored_path(path)?;
        let content_hash = self
            .project
            .relative(&self.project.root, &path)
            .and_then(|path| self.project.hash_path(&path))
            .map(|file| file.hash);
        let body = OutputAdded {
            agent: agent.to_owned(),
            path,
            content_hash,
            metadata: metadata.clone(),
        };
        self.change(|work| {
            work.ask(|snapshot| index::require(&snapshot.state, feature))?;
            if metadata.bytes() > SMALL_METADATA {
                work.warn(format!(
                    "the metadata is {} bytes; past 2 KiB, put it in a file and pass its path instead",
                    metadata.bytes()
                ));
            }
            work.change_index(feature, &body)
        })
    }

    /// Adds files to an index, skipping those that it lists.
    pub fn add_index_files(&self, feature: &str, files: &IndexFiles) -> Result<Receipt> {
        let body = FilesAdded {
            context_files: self.stored_paths(&files.context)?,
            reference_files: self.stored_paths(&files.reference)?,
        };
        if body.context_files.is_empty() && body.reference_files.is_empty() {
            return Err(Error::usage(
                "no file is named",
                "give --context-files or --reference-files",
            ));
        }
        self.change(|work| {
            work.ask(|snapshot| index::require(&snapshot.state, feature))
                .and_then(|_| work.change_index(feature, &body))
        })
    }

    /// Takes a path out of all of an index's lists. The file is not touched.
    pub fn remove_from_index(&self, feature: &str, path: &str) -> Result<Receipt> {
        let spellings = [
            Some(self.stored_path(path)?),
            Some(path.to_owned()),
            self.project.locate(path),
        ];
        self.change(|work| {
            let path = work.ask(|snapshot| {
                let head = index::require(&snapshot.state, feature)?;
                spellings
                    .iter()
                    .flatten()
                    .find(|path| index::lists(&snapshot.state, &head, path))
                    .cloned()
                    .ok_or_else(|| {
                        Error::not_found(
                            format!("the index does not list {path}"),
                            format!("see `handoff index show {}`", shell_word(feature)),
                        )
                    })
            })?;
            work.change_index(feature, &PathRemoved { path })
        })
    }

    /// A feature's whole index.
    pub fn index(&self, feature: &str) -> Result<ContextIndex> {
        self.query(|snapshot| {
            index::require(&snapshot.state, feature).map(|head| index::whole(&snapshot.state, head))
        })
    }

    /// Every index, by its feature's name.
    pub fn indexes(&self) -> Result<Vec<IndexSummary>> {
        self.query(|snapshot| {
            let summary = |head: index::Head| IndexSummary {
                agents: index::agents(&snapshot.state, &head.feature)
                    .into_iter()
                    .map(|agent| agent.name)
                    .collect(),
                updated: head.updated,
                feature: head.feature,
            };
            Ok(index::all(&snapshot.state)
                .into_iter()
                .map(summary)
                .collect())
        })
    }

    /// A path as it is recorded: as typed where that holds from the project's top, or leads outside it.
    pub(super) fn stored_path(&self, typed: &str) -> Result<String> {
        limits::check_not_blank("path", typed)?;
        limits::check_document_size("the path", typed.len())?;
        let holds_from_top = |located: &String| {
            !std::path::Path::new(typed).is_absolute()
                && self.project.relative(&self.project.root, typed).as_ref() == Some(located)
        };
        Ok(self
            .project
            .locate(typed)
            .filter(|located| !holds_from_top(located))
            .unwrap_or_else(|| typed.to_owned()))
    }

    pub(super) fn stored_paths(&self, typed: &[String]) -> Result<Vec<String>> {
        limits::check_document_size("the list of paths", typed.iter().map(String::len).sum())?;
        typed.iter().map(|path| self.stored_path(path)).collect()
    }
}

impl Work<'_> {
    pub(super) fn index_will_change(&mut self, feature: &str) -> Result<()> {
        let file = self.ask(|snapshot| Ok(index::file_for(&snapshot.state, feature)))?;
        self.will_change(View::Index {
            feature: feature.to_owned(),
            file,
        })
    }

    fn change_index(&mut self, feature: &str, body: &impl Body) -> Result<Receipt> {
        self.index_will_change(feature)?;
        self.conclude(Draft::new(Some(feature), body))
    }
}
