//! Which views an operation reads back before it does anything else.

use crate::error::Result;
use crate::event::Hash;
use crate::model::workflow::BACKLOG;
use crate::operation::{Context, Operation};
use crate::projection::views::{Backlog, RoleFile};
use crate::projection::{View, ViewFiles, is_read};

type Source<'a> = Box<dyn Fn(&Context) -> Result<Vec<View>> + 'a>;

/// The views whose edits bear on an operation. Each source is asked in turn, and sees the edits
/// that were found in those before it.
#[derive(Default)]
pub struct Inputs<'a> {
    pub(super) sources: Vec<Source<'a>>,
    being_written: Option<Hash>,
    editor: Option<String>,
}

impl<'a> Inputs<'a> {
    pub fn none() -> Self {
        Self::default()
    }

    /// `plan-progress.md`, the JSONL file and the progress table.
    pub fn everyday() -> Self {
        Self::none().and(|cx| Ok(View::everyday(cx.project)))
    }

    /// The everyday views and the workflow's.
    pub fn for_tickets() -> Self {
        Self::everyday().and(|cx| Ok(View::of_the_workflow(cx.project)))
    }

    /// `backlog/features.json`, if it has changed since it was last read. It may be very long.
    pub fn backlog_if_changed() -> Self {
        Self::none().and(|cx| {
            let project = cx.project;
            if !project.has_workflow() || is_read(cx.store, &project.root.join(BACKLOG)) {
                return Ok(Vec::new());
            }
            Ok(vec![Backlog.into()])
        })
    }

    pub fn and(mut self, source: impl Fn(&Context) -> Result<Vec<View>> + 'a) -> Self {
        self.sources.push(Box::new(source));
        self
    }

    /// Adds the role contexts of the features that `features` names.
    pub fn and_roles_of<F>(self, features: impl Fn(&Context) -> F + 'a) -> Self
    where
        F: IntoIterator<Item = String>,
    {
        self.and(move |cx| {
            let files = features(cx)
                .into_iter()
                .flat_map(|feature| RoleFile::of_feature(cx, &feature, None));
            Ok(files.map(View::from).collect())
        })
    }

    /// Names a document that the operation records itself, and that may be one of the views.
    pub fn except(self, being_written: Option<Hash>) -> Self {
        Self {
            being_written,
            ..self
        }
    }

    /// Names the session that is known to have made the edits.
    pub fn edited_by(self, editor: Option<String>) -> Self {
        Self { editor, ..self }
    }

    pub(super) fn view_files<'o>(&self, operation: &'o Operation<'o>) -> ViewFiles<'o> {
        let mut files = ViewFiles::new(operation);
        files.being_written = self.being_written;
        files.editor.clone_from(&self.editor);
        files
    }
}
