//! The files that agents read: which there are, how they are written, and how edits to them come back.

mod edits;
mod growing;
mod marks;
mod render;
mod rows;

pub use render::{RenderedView, ViewState};

use std::path::PathBuf;

use super::work::{Work, load_handoff};
use crate::error::Result;
use crate::event::Order;
use crate::model::handoff::{self, Handoff};
use crate::model::progress;
use crate::model::views::{self, Wanted};
use crate::store::Snapshot;
use crate::view::plan_progress;

/// A file that is projected from the ledger. A path of `None` is the configured one.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum View {
    PlanProgress(Option<String>),
    Jsonl(Option<String>),
    Table,
}

impl View {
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
        }
    }

    /// The view's file, if there is one that we may read and replace.
    fn existing(&self, view: &View) -> Option<PathBuf> {
        let (name, project) = (self.name_of(view), &self.ledger.project);
        project.root.join(name.replace('\\', "/")).exists().then(|| project.view_path(&name).ok())?
    }

    pub(super) fn keeps_jsonl(&self) -> bool {
        self.ledger.project.config.views.keep_jsonl.unwrap_or_else(|| self.existing(&View::Jsonl(None)).is_some())
    }

    /// Whether the project has `plan-progress.md` at its configured path, or should have.
    pub(super) fn shows_plan_progress(&self) -> Result<bool> {
        let requested = || self.ask(|snapshot| Ok(views::is_requested(&snapshot.state, Wanted::Markdown)));
        Ok(self.existing(&View::PlanProgress(None)).is_some() || requested()?)
    }

    /// Every view that the ledger calls for in this worktree.
    fn all_views(&self) -> Result<Vec<View>> {
        let (markdown, jsonl) = (self.shows_plan_progress()?, self.keeps_jsonl());
        let jsonl_allowed = self.ledger.project.config.views.keep_jsonl != Some(false);
        self.ask(|snapshot| {
            let state = &snapshot.state;
            let has_handoffs = !handoff::listed_after(state, None, None, 1).is_empty();
            let jsonl = has_handoffs && (jsonl || (jsonl_allowed && views::is_requested(state, Wanted::Jsonl)));
            let has_rows = !progress::rows_after(state, None, 1).is_empty();
            let configured =
                [(markdown, View::PlanProgress(None)), (jsonl, View::Jsonl(None)), (has_rows, View::Table)];
            let mut all: Vec<_> = configured.into_iter().filter_map(|(wanted, view)| wanted.then_some(view)).collect();
            all.extend(
                views::named_paths(state, Wanted::Markdown).into_iter().map(|path| View::PlanProgress(Some(path))),
            );
            all.extend(views::named_paths(state, Wanted::Jsonl).into_iter().map(|path| View::Jsonl(Some(path))));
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
    fn text_of(&self, view: &View) -> Result<Option<String>> {
        self.ask(|snapshot| match view {
            View::PlanProgress(path) => {
                let Some(rank) = self.shown_handoff(snapshot, path.as_deref()) else { return Ok(None) };
                let handoff = Handoff::as_it_stands(
                    &snapshot.state,
                    &load_handoff(snapshot, rank.hash)?,
                    Handoff::STANDING_SHOWN,
                );
                plan_progress::render(&self.templates, &self.ledger.meanings, &handoff).map(Some)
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
        }
    }

    /// Takes in the view's file, and has it rendered at the end.
    pub(super) fn will_change(&mut self, view: View) -> Result<()> {
        self.absorb(&view)?;
        self.changed.insert(view);
        Ok(())
    }

    /// Marks the views that show the feature's questions, answers and standing items.
    pub(super) fn standing_items_changed(&mut self, feature: &str) -> Result<()> {
        let named = self
            .ask(|snapshot| super::work::current_handoff(snapshot, feature))?
            .and_then(|current| current.body.md_path);
        let paths = self.shows_plan_progress()?.then_some(None).into_iter().chain(named.map(Some));
        for path in paths {
            let shown = self.ask(|snapshot| {
                Ok(self.shown_handoff(snapshot, path.as_deref()).and_then(|rank| snapshot.entry(rank.hash)))
            })?;
            if shown.is_some_and(|entry| *entry.feature == *feature) {
                self.will_change(View::PlanProgress(path))?;
            }
        }
        Ok(())
    }
}
