//! A journal: a feature's story, for people. Edits to it are not read back.

use crate::error::Result;
use crate::model::handoff::HandoffWritten;
use crate::model::journal::{self, JournalCreated, JournalUpdated, Kept};
use crate::operation::Context;
use crate::project::Project;
use crate::projection::output_only;
use crate::projection::view::{Change, Form, FoundFile, ItemsOf, Projection, ReadBack, WholeFile};
use crate::template::Template;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct JournalFile {
    pub id: String,
    pub folder: String,
}

impl From<Kept> for JournalFile {
    fn from(kept: Kept) -> Self {
        Self {
            id: kept.journal.id,
            folder: kept.folder,
        }
    }
}

impl Projection for JournalFile {
    fn all(cx: &Context) -> Result<Vec<Self>> {
        let journals = journal::all(cx.state, None);
        Ok(journals.into_iter().map(Self::from).collect())
    }

    fn affected_by(cx: &Context, change: &Change) -> Result<Vec<Self>> {
        let mut affected = Vec::new();
        let Some(feature) = change.feature() else {
            return Ok(affected);
        };

        if let Some(created) = change.body::<JournalCreated>() {
            affected.push(Self {
                id: created.id.clone(),
                folder: created.folder.clone(),
            });
        }
        if let Some(updated) = change.body::<JournalUpdated>() {
            let mut journals = journal::all(cx.state, Some(feature));
            journals.retain(|kept| kept.hash == updated.journal);
            affected.extend(journals.into_iter().map(Self::from));
        }

        // Every journal of a feature shows the decisions that stand for it.
        let handoff = change.body::<HandoffWritten>();
        if handoff.is_some_and(|handoff| !handoff.decisions.is_empty())
            || matches!(change.changes_items_of(cx.state), Some(ItemsOf::Feature))
        {
            let journals = journal::all(cx.state, Some(feature));
            affected.extend(journals.into_iter().map(Self::from));
        }
        Ok(affected)
    }

    fn path(&self, project: &Project) -> String {
        let journals = project.config.views.journal_dir.trim_end_matches('/');
        format!("{journals}/{}/context.md", self.folder)
    }

    fn form(&self) -> Form<'_> {
        Form::Whole(self)
    }
}

impl WholeFile for JournalFile {
    fn render(&self, cx: &Context) -> Result<Option<String>> {
        let Some(kept) = journal::find(cx.state, &self.id) else {
            return Ok(None);
        };

        let journal = journal::with_decisions(cx.state, kept.journal);
        cx.templates.render(Template::JOURNAL, &journal).map(Some)
    }

    fn read_back(&self, cx: &Context, found: &FoundFile) -> Result<ReadBack> {
        output_only::read_back(cx, found, self)
    }

    fn is_stamped(&self) -> bool {
        false
    }
}
