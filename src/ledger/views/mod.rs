//! The files that agents read: which there are, how they are written, and how edits to them come back.

mod contexts;
mod edits;
mod growing;
mod marks;
mod render;
mod rows;
mod workflow;

pub(super) use contexts::role_of_file;
pub(super) use edits::{Found, modified};
pub use render::{RenderedView, ViewState};
pub(super) use rows::{LineSource, Tally};

use std::io::Read;
use std::path::PathBuf;

use super::work::{Work, load_handoff};
use crate::error::Result;
use crate::event::Order;
use crate::model::handoff::{self, Field, Handoff, NewHandoff};
use crate::model::role::{self, RoleMark};
use crate::model::ticket::Page;
use crate::model::views::{self, Wanted};
use crate::model::{index, journal, progress};
use crate::store::Snapshot;
use crate::template::Template;
use crate::view::{self, plan_progress};

/// A file that is projected from the ledger. A path of `None` is the configured one.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum View {
    PlanProgress(Option<String>),
    Jsonl(Option<String>),
    Table,
    Index {
        feature: String,
        file: String,
    },
    Role {
        feature: String,
        role: String,
        scope: Option<String>,
        task_dir: String,
        file: String,
    },
    Journal {
        id: String,
        folder: String,
    },
    Backlog,
    Page(Page),
    RuntimeStatus,
}

impl View {
    pub fn of_role(
        RoleMark {
            feature,
            role,
            scope,
            task_dir,
            file,
            ..
        }: RoleMark,
    ) -> Self {
        Self::Role {
            feature,
            role,
            scope,
            task_dir,
            file,
        }
    }

    pub fn of_journal(kept: journal::Kept) -> Self {
        Self::Journal {
            id: kept.journal.id,
            folder: kept.folder,
        }
    }

    /// Whether edits to it are not read back, so that only a mark can tell our text from another's.
    fn is_output_only(&self) -> bool {
        matches!(self, Self::Index { .. } | Self::Journal { .. })
    }

    /// Whether it is appended to, rather than replaced.
    fn grows(&self) -> bool {
        matches!(self, Self::Jsonl(_) | Self::Table)
    }
}

impl Work<'_> {
    /// The view's path in the project.
    pub(super) fn name_of(&self, view: &View) -> String {
        let configured = &self.ledger.project.config.views;
        match view {
            View::PlanProgress(path) => path.as_ref().unwrap_or(&configured.plan_progress).clone(),
            View::Jsonl(path) => path.as_ref().unwrap_or(&configured.jsonl).clone(),
            View::Table => configured.progress_table.clone(),
            View::Backlog => crate::model::workflow::BACKLOG.to_owned(),
            View::Page(page) => page.path().to_owned(),
            View::RuntimeStatus => crate::model::workflow::RUNTIME.to_owned(),
            View::Index { file, .. } => format!(
                "{}/{file}.json",
                configured.context_index_dir.trim_end_matches('/')
            ),
            View::Role { task_dir, file, .. } => role::view_path(task_dir, file),
            View::Journal { folder, .. } => {
                format!(
                    "{}/{folder}/context.md",
                    configured.journal_dir.trim_end_matches('/')
                )
            }
        }
    }

    /// The view's file, if there is one that we may read and replace.
    fn existing(&self, view: &View) -> Option<PathBuf> {
        let (name, project) = (self.name_of(view), &self.ledger.project);
        project
            .root
            .join(name.replace('\\', "/"))
            .exists()
            .then(|| project.view_path(&name).ok())?
    }

    /// Whether a path that a write once named holds a file that has nothing to do with handoffs.
    pub(super) fn is_foreign(&self, view: &View) -> bool {
        let is_named = matches!(view, View::PlanProgress(Some(_)) | View::Jsonl(Some(_)));
        let Some(file) = is_named
            .then(|| std::fs::File::open(self.existing(view)?).ok())
            .flatten()
        else {
            return false;
        };
        let mut start = Vec::new();
        let _ = file
            .take(crate::limits::DOCUMENT_BYTES as u64)
            .read_to_end(&mut start);
        let text = crate::text::decode::decode("", &start)
            .unwrap_or_else(|_| String::from_utf8_lossy(&start).into_owned());
        let is_handoff = |new: NewHandoff| {
            new.status.is_some()
                || [Field::Accomplished, Field::NextSteps]
                    .iter()
                    .any(|field| new.lists.contains_key(field))
        };
        match view {
            _ if text
                .trim_matches(|c: char| c.is_whitespace() || c == '\0')
                .is_empty()
                || crate::document::stamp::read(&text).is_some() =>
            {
                false
            }
            View::Jsonl(_) => !text.trim_start().starts_with('{'),
            _ => !crate::document::read_handoff("", &text, &self.ledger.meanings)
                .is_ok_and(|document| is_handoff(document.handoff)),
        }
    }

    pub(super) fn keeps_jsonl(&self) -> bool {
        self.ledger
            .project
            .config
            .views
            .keep_jsonl
            .unwrap_or_else(|| self.existing(&View::Jsonl(None)).is_some())
    }

    /// Whether the project has `plan-progress.md` at its configured path, or should have.
    pub(super) fn shows_plan_progress(&self) -> Result<bool> {
        let requested =
            || self.ask(|snapshot| Ok(views::is_requested(&snapshot.state, Wanted::Markdown)));
        Ok(self.existing(&View::PlanProgress(None)).is_some() || requested()?)
    }

    /// Every view that the ledger calls for in this worktree.
    fn all_views(&self) -> Result<Vec<View>> {
        let (markdown, jsonl) = (self.shows_plan_progress()?, self.keeps_jsonl());
        let jsonl_allowed = self.ledger.project.config.views.keep_jsonl != Some(false);
        self.ask(|snapshot| {
            let state = &snapshot.state;
            let has_handoffs = !handoff::listed_after(state, None, None, 1).is_empty();
            let jsonl = has_handoffs
                && (jsonl || (jsonl_allowed && views::is_requested(state, Wanted::Jsonl)));
            let has_rows = !progress::rows_after(state, None, 1).is_empty();
            let configured = [
                (markdown, View::PlanProgress(None)),
                (jsonl, View::Jsonl(None)),
                (has_rows, View::Table),
            ];
            let mut all: Vec<_> = configured
                .into_iter()
                .filter_map(|(wanted, view)| wanted.then_some(view))
                .collect();
            all.extend(
                views::named_paths(state, Wanted::Markdown)
                    .into_iter()
                    .map(|path| View::PlanProgress(Some(path))),
            );
            all.extend(
                views::named_paths(state, Wanted::Jsonl)
                    .into_iter()
                    .map(|path| View::Jsonl(Some(path))),
            );
            all.extend(index::all(state).into_iter().map(|head| View::Index {
                feature: head.feature,
                file: head.file,
            }));
            all.extend(role::all(state, None).into_iter().map(View::of_role));
            all.extend(journal::all(state, None).into_iter().map(View::of_journal));
            all.extend(
                workflow::VIEWS
                    .into_iter()
                    .filter(|_| self.ledger.project.has_workflow()),
            );
            all.retain(|view| !self.is_foreign(view));
            Ok(all)
        })
    }

    fn shown_handoff(&self, snapshot: &Snapshot, path: Option<&str>) -> Option<Order> {
        match path {
            Some(path) => views::latest_at(&snapshot.state, Wanted::Markdown, path),
            None => handoff::for_view(&snapshot.state, &self.line),
        }
    }

    /// The text of a view that is replaced whole; `None` if it has nothing to show.
    pub(super) fn text_of(&self, view: &View) -> Result<Option<String>> {
        self.ask(|snapshot| match view {
            View::PlanProgress(path) => {
                let Some(rank) = self.shown_handoff(snapshot, path.as_deref()) else {
                    return Ok(None);
                };
                let handoff = Handoff::as_it_stands(
                    &snapshot.state,
                    &load_handoff(snapshot, rank.hash)?,
                    Handoff::STANDING_SHOWN,
                );
                plan_progress::render(&self.templates, &self.ledger.meanings, &handoff).map(Some)
            }
            View::Index { feature, .. } => {
                let head = index::find(&snapshot.state, feature);
                head.map(|head| {
                    view::index::file(&self.templates, &index::whole(&snapshot.state, head))
                })
                .transpose()
            }
            View::Role {
                feature,
                role,
                scope,
                ..
            } => {
                let mark = role::find(
                    &snapshot.state,
                    feature,
                    &role::asker(role, scope.as_deref()),
                );
                mark.map(|mark| {
                    crate::prompt::role::file(
                        &self.templates,
                        &super::roles::load_context(snapshot, &mark)?,
                    )
                })
                .transpose()
            }
            View::Journal { id, .. } => {
                let journal = journal::find(&snapshot.state, id)
                    .map(|kept| journal::with_decisions(&snapshot.state, kept.journal));
                journal
                    .map(|journal| self.templates.render(Template::JOURNAL, &journal))
                    .transpose()
            }
            View::Backlog | View::Page(_) | View::RuntimeStatus => {
                self.workflow_text(snapshot, view)
            }
            View::Jsonl(_) | View::Table => Ok(None),
        })
    }

    /// Records whatever people and other tools have put into the views that every command may change.
    pub(super) fn absorb_views(&mut self) -> Result<()> {
        self.absorb_growing_views()?;
        self.absorb(&View::PlanProgress(None))
    }

    pub(super) fn absorb(&mut self, view: &View) -> Result<()> {
        match view {
            View::PlanProgress(_) => self.absorb_plan_progress(view, None),
            View::Jsonl(_) | View::Table => self.absorb_growing(view),
            View::Role { .. } => self.absorb_context(view, None),
            View::Index { .. } | View::Journal { .. } => self.recognize(view),
            View::Backlog | View::Page(_) | View::RuntimeStatus => self.absorb_workflow_view(view),
        }
    }

    /// Vouches for the file if it is what we last wrote there, or what the ledger gives now.
    fn recognize(&mut self, view: &View) -> Result<()> {
        let Some((bytes, path)) = self
            .existing(view)
            .and_then(|path| Some((std::fs::read(&path).ok()?, path)))
        else {
            return Ok(());
        };
        let content = crate::Hash::of(&bytes);
        let text = || {
            crate::text::decode::decode("", &bytes)
                .ok()
                .map(|text| text.trim().to_owned())
        };
        if matches!(self.mark(&path), Some(marks::Mark::Vouched(ours)) if ours == content)
            || bytes.iter().all(|byte| *byte == 0)
            || (text().is_some()
                && text().as_deref() == self.text_of(view)?.as_deref().map(str::trim))
            || self.is_recorded(super::documents::text_key(&text().unwrap_or_default()))?
        {
            self.vouched.insert(path, content);
        }
        Ok(())
    }

    /// Takes in the view's file, and has it rendered at the end.
    pub(super) fn will_change(&mut self, view: View) -> Result<()> {
        self.absorb(&view)?;
        self.changed.insert(view);
        Ok(())
    }

    pub(super) fn existing_views_will_change(&mut self) -> Result<()> {
        let mut views = self.all_views()?;
        views.retain(|view| self.existing(view).is_some());
        views
            .into_iter()
            .try_for_each(|view| self.will_change(view))
    }

    /// Marks the views that show the feature's questions, answers and standing items.
    pub(super) fn standing_items_changed(&mut self, feature: &str) -> Result<()> {
        let named = self
            .ask(|snapshot| super::work::current_handoff(snapshot, feature))?
            .and_then(|current| current.body.md_path);
        let paths = self
            .shows_plan_progress()?
            .then_some(None)
            .into_iter()
            .chain(named.map(Some));
        for path in paths {
            let shown = self.ask(|snapshot| {
                Ok(self
                    .shown_handoff(snapshot, path.as_deref())
                    .and_then(|rank| snapshot.entry(rank.hash)))
            })?;
            if shown.is_some_and(|entry| *entry.feature == *feature)
                && !self.is_foreign(&View::PlanProgress(path.clone()))
            {
                self.will_change(View::PlanProgress(path))?;
            }
        }
        self.journals_changed(feature)
    }
}
