//! Writing a handoff.

use crate::error::{Error, Result};
use crate::ledger::{Inputs, Ledger, Receipt};
use crate::model::handoff::{NewHandoff, without_placeholders};
use crate::model::{Author, Draft};
use crate::operation::Context;
use crate::projection::views::{Jsonl, PlanProgress, jsonl};
use crate::projection::{Projection, View};
use crate::query::documents::text_key;
use crate::query::hints::HintHashes;
use crate::query::write::{decide_write, feature_written_to};

impl Ledger {
    /// Records a handoff and renders its views.
    pub fn write(&self, new: &NewHandoff) -> Result<Receipt> {
        // Noted first, because checking takes out a path that is the configured one.
        let asks_for_jsonl = new.jsonl_path.is_some();
        let mut new = self.checked_handoff(new.clone())?;
        let asks_for_configured_jsonl = asks_for_jsonl && new.jsonl_path.is_none();
        let hashes = HintHashes::anchor_and_hash(&self.project, &mut new);

        self.note_if_store_is_in_a_parent();

        let inputs = Inputs::everyday()
            .and(|cx| named_views(cx, &new))
            .and_roles_of(|cx| feature_written_to(cx, &new))
            .except(new.source.as_ref().map(|source| text_key(&source.text)));

        self.record(&inputs, |cx| {
            let mut decided = decide_write(cx, &new)?;

            let body = &mut decided.body;
            hashes.fill_in(cx, body)?;
            body.md_path.clone_from(&new.md_path);
            body.jsonl_path.clone_from(&new.jsonl_path);
            body.jsonl = asks_for_configured_jsonl || jsonl::is_kept(cx.project);

            let session = new.source_session.clone();
            Ok(Draft {
                author: Author::Caller { session },
                ..Draft::new(Some(&decided.feature), &decided.body)
            })
        })
    }

    /// Says which ledger a write from a subfolder goes into. With no git to mark the project's top,
    /// that may not be the one that the writer means.
    fn note_if_store_is_in_a_parent(&self) {
        let project = &self.project;
        let is_usual_store = self.store.home() == project.store_location().home;
        if project.repository.is_some() || !is_usual_store || project.cwd == project.root {
            return;
        }

        self.observer().note(&format!(
            "this goes into the ledger of {}; a folder named .handoff here would start another",
            project.root.display()
        ));
    }

    /// The handoff with no placeholder, no secret in anything that becomes a name, and its views'
    /// paths resolved.
    fn checked_handoff(&self, new: NewHandoff) -> Result<NewHandoff> {
        let mut new = without_placeholders(new, |warning| self.observer().warning(warning))?;
        if let Some(feature) = &new.feature {
            self.refuse_secret_name("feature", feature)?;
        }
        // The task may become the feature's name.
        new.task = new.task.map(|task| self.masked("the task", task));

        let views = &self.project.config.views;
        if let Some(given) = &new.md_path {
            new.md_path = self.resolve_view_path(given, &views.plan_progress)?;
        }
        if let Some(given) = &new.jsonl_path {
            new.jsonl_path = self.resolve_view_path(given, &views.jsonl)?;
        }

        if new.md_path.is_some() && new.md_path == new.jsonl_path {
            let cause = "--md-path and --jsonl-path name one file";
            return Err(Error::refused(cause, "give each view its own"));
        }
        Ok(new)
    }

    /// A view's path as given on a write, from the project's top; `None` if it is the configured one.
    fn resolve_view_path(&self, given: &str, configured: &str) -> Result<Option<String>> {
        self.refuse_secret_name("view's", given)?;

        let project = &self.project;
        let relative = project.relative(&project.cwd, given);
        let relative = relative.unwrap_or_else(|| given.to_owned());
        let path = project.view_path(&relative)?;

        let is_at = |view: &str| project.view_path(view).is_ok_and(|view| view == path);
        if is_at(configured) {
            return Ok(None);
        }

        let views = &project.config.views;
        if is_at(&views.plan_progress) || is_at(&views.progress_table) || is_at(&views.jsonl) {
            let cause = format!("`{given}` is the path of another view");
            return Err(Error::refused(cause, "choose another file"));
        }
        Ok(Some(relative))
    }
}

/// The views that the write names. It is refused if one of those files is someone else's.
fn named_views(cx: &Context, new: &NewHandoff) -> Result<Vec<View>> {
    let mut views = Vec::new();

    if new.md_path.is_some() {
        let named = new.md_path.clone();
        let view = PlanProgress { named };
        if view.is_foreign(cx) {
            return Err(holds_no_handoff(&view.path(cx.project)));
        }
        views.push(view.into());
    }

    if new.jsonl_path.is_some() {
        let named = new.jsonl_path.clone();
        let view = Jsonl { named };
        if view.is_foreign(cx.project) {
            return Err(holds_no_handoff(&view.path(cx.project)));
        }
        views.push(view.into());
    }
    Ok(views)
}

fn holds_no_handoff(path: &str) -> Error {
    Error::refused(
        format!("{path} exists, and holds no handoff"),
        "choose another path, or move that file away",
    )
}
