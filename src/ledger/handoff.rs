//! Writing a handoff.

use std::collections::BTreeMap;

use super::Ledger;
use super::documents::{task_from_text, text_key};
use super::views::View;
use super::work::{Receipt, Work, current_handoff, load_handoff};
use crate::error::{Error, ErrorKind, Result};
use crate::model::handoff::{self, Decided, Field, FileHash, HandoffWritten, Naming, NewHandoff};
use crate::model::{Author, Draft, feature, ticket};
use crate::store::Snapshot;
use crate::text::{excerpt, prose, shell_flag};

/// How many items a note names before it only counts them.
const NAMED: usize = 10;

/// What each hinted path holds; `None` where there is nothing to hash.
pub(super) type Hashes = BTreeMap<String, Option<FileHash>>;

impl Ledger {
    /// Records a handoff and renders its views.
    pub fn write(&self, new: &NewHandoff) -> Result<Receipt> {
        let mut new = new.clone();
        new.feature
            .iter()
            .try_for_each(|feature| self.check_public("feature", feature))?;
        // The task may become the feature's name.
        new.task = new.task.map(|task| self.masked("the task", task));
        [&new.md_path, &new.jsonl_path]
            .into_iter()
            .flatten()
            .try_for_each(|path| self.check_public("view's", path))?;
        let views = &self.project.config.views;
        new.md_path = self.named_view(new.md_path.as_deref(), &views.plan_progress)?;
        let wants_jsonl = new.jsonl_path.is_some();
        new.jsonl_path = self.named_view(new.jsonl_path.as_deref(), &views.jsonl)?;
        if new.md_path.is_some() && new.md_path == new.jsonl_path {
            return Err(Error::refused(
                "--md-path and --jsonl-path name one file",
                "give each view its own",
            ));
        }
        // Hashed before the lock is taken, so that large files keep no other writer waiting.
        let mut hashes = Hashes::new();
        for (_, hints) in new
            .lists
            .iter_mut()
            .filter(|(field, _)| Field::PATHS.contains(field))
        {
            for path in hints
                .iter_mut()
                .filter_map(|hint| self.project.anchor_hint(hint))
            {
                hashes
                    .entry(path)
                    .or_insert_with_key(|path| self.project.hash_path(path));
            }
        }
        self.transact(|work| work.write_handoff(&new, wants_jsonl, hashes.clone()))
    }

    /// A view's path as given on a write; `None` if it is the configured one.
    fn named_view(&self, given: Option<&str>, configured: &str) -> Result<Option<String>> {
        let Some(given) = given else { return Ok(None) };
        let project = &self.project;
        let relative = project
            .relative(&project.cwd, given)
            .unwrap_or_else(|| given.to_owned());
        let path = project.view_path(&relative)?;
        let is_at = |view: &str| project.view_path(view).is_ok_and(|view| view == path);
        if is_at(configured) {
            return Ok(None);
        }
        let views = &project.config.views;
        if [&views.plan_progress, &views.progress_table, &views.jsonl]
            .iter()
            .any(|view| is_at(view))
        {
            return Err(Error::refused(
                format!("`{given}` is the path of another view"),
                "choose another file",
            ));
        }
        Ok(Some(relative))
    }

    /// Notes in the body what its key files, key folders and artifacts hold now.
    pub(super) fn hash_hints(&self, body: &mut HandoffWritten, mut known: Hashes) {
        let hints = Field::PATHS.iter().flat_map(|field| body.list(*field));
        let paths: indexmap::IndexSet<_> = hints
            .filter_map(|hint| self.project.hinted_path(hint))
            .collect();
        let hashed = paths.iter().filter_map(|path| {
            known
                .remove(path)
                .unwrap_or_else(|| self.project.hash_path(path))
        });
        body.files = hashed.collect();
    }
}

impl Work<'_> {
    fn write_handoff(
        &mut self,
        new: &NewHandoff,
        wants_jsonl: bool,
        hashes: Hashes,
    ) -> Result<Receipt> {
        let given = new.source.as_ref().map(|source| text_key(&source.text));
        if let Some(view) = [
            View::PlanProgress(new.md_path.clone()),
            View::Jsonl(new.jsonl_path.clone()),
        ]
        .iter()
        .find(|view| self.is_foreign(view))
        {
            return Err(Error::refused(
                format!("{} exists, and holds no handoff", self.name_of(view)),
                "choose another path, or move that file away",
            ));
        }
        self.absorb_growing_views()?;
        self.absorb_plan_progress(&View::PlanProgress(None), given)?;
        if new.md_path.is_some() {
            self.absorb_plan_progress(&View::PlanProgress(new.md_path.clone()), given)?;
        }
        if new.jsonl_path.is_some() {
            self.absorb_growing(&View::Jsonl(new.jsonl_path.clone()))?;
        }
        let session = self
            .ledger
            .session
            .as_deref()
            .or(new.source_session.as_deref());
        let naming = Naming {
            session,
            ..self.naming()
        };
        let (mut decided, notes) =
            self.ask(
                |snapshot| match (decide(snapshot, new, naming), &new.source) {
                    (Err(error), Some(source)) if error.kind() == ErrorKind::Usage => {
                        decide(snapshot, &new.clone().task(task_from_text(source)), naming)
                    }
                    (decided, _) => decided,
                },
            )?;
        let body = &mut decided.body;
        self.ledger.hash_hints(body, hashes);
        (body.md_path, body.jsonl_path) = (new.md_path.clone(), new.jsonl_path.clone());
        body.jsonl = (wants_jsonl && new.jsonl_path.is_none()) || self.keeps_jsonl();
        self.handoff_changed(body)?;
        if !body.decisions.is_empty() {
            self.journals_changed(&decided.feature)?;
        }
        self.absorb_roles(&decided.feature, None)?;
        let worded = new.lists.iter().filter(|(field, _)| {
            !Field::PATHS.contains(field)
                && !matches!(
                    field,
                    Field::GrepPatterns | Field::Symbols | Field::Verification
                )
        });
        let texts = worded
            .flat_map(|(_, items)| items)
            .chain(&new.task)
            .chain(&new.notes);
        prose::warnings(self.ledger.project.config.language.as_deref(), texts)
            .into_iter()
            .for_each(|warning| self.warn(warning));
        if decided.body.status == "done"
            && let Some(ticket) = self
                .ask(|snapshot| Ok(ticket::find(&snapshot.state, &decided.feature)))?
                .filter(|ticket| ticket.completed.is_none())
        {
            self.note(format!(
                "feature `{}` stays open, as it closes only through its gates: `{}`",
                ticket.feature,
                ticket.command("close")
            ));
        }
        notes.into_iter().for_each(|note| self.note(note));
        self.has_handed_off = true;
        let author = Author::Caller {
            session: new.source_session.clone(),
        };
        self.conclude(Draft {
            author,
            ..Draft::new(Some(&decided.feature), &decided.body)
        })
    }

    /// Marks the views that show a new handoff.
    pub(super) fn handoff_changed(&mut self, body: &HandoffWritten) -> Result<()> {
        if body.md_path.is_none() || self.shows_plan_progress()? {
            self.changed.insert(View::PlanProgress(None));
        }
        let views = [
            body.md_path
                .is_some()
                .then(|| View::PlanProgress(body.md_path.clone())),
            body.jsonl_path
                .is_some()
                .then(|| View::Jsonl(body.jsonl_path.clone())),
            body.jsonl.then_some(View::Jsonl(None)),
            body.progress_row.then_some(View::Table),
        ];
        self.changed.extend(views.into_iter().flatten());
        Ok(())
    }
}

/// The handoff to store, and what its writer should be told.
fn decide(snapshot: &Snapshot, new: &NewHandoff, naming: Naming) -> Result<(Decided, Vec<String>)> {
    let state = &snapshot.state;
    let name = handoff::name_feature(state, new, naming)?;
    let current = current_handoff(snapshot, &name)?;
    let here = handoff::on_this_branch(state, &name, naming.branch).filter(|here| {
        current
            .as_ref()
            .is_some_and(|current| current.event.hash() != here.hash)
    });
    let previous = current.map(|current| current.body);
    let decided = handoff::decide(state, name, new, previous.as_ref())?;
    let mut notes = Vec::new();
    if let Some(here) = here {
        let (steps, _) =
            handoff::left_out(state, &decided, &load_handoff(snapshot, here.hash)?.body);
        notes.extend(listed(
            "the feature went on in another branch, and these next steps from this one are left out",
            steps,
        ));
    }
    let heads = feature::find(state, &decided.feature)
        .map(|feature| feature.heads)
        .unwrap_or_default();
    for other in heads.iter().rev().skip(1) {
        let (steps, questions) =
            handoff::left_out(state, &decided, &load_handoff(snapshot, *other)?.body);
        notes.extend(listed(
            &format!(
                "handoff {} was written apart, and these of its items are left out",
                other.short()
            ),
            [steps, questions].concat(),
        ));
    }
    match &previous {
        Some(previous) if !new.update => {
            let (steps, questions) = handoff::left_out(state, &decided, previous);
            notes.extend(listed(
                "these earlier next steps are left out (--update keeps what is not given)",
                steps,
            ));
            notes.extend(listed(
                "these earlier open questions are left out",
                questions,
            ));
        }
        Some(_) => {}
        None => {
            let open = feature::open(state, Some(naming.branch), 5).into_iter();
            let heading = format!(
                "started feature `{}` beside open ones; to continue one of them, give",
                decided.feature
            );
            notes.extend(listed(
                &heading,
                open.map(|feature| shell_flag("--feature", &feature.name))
                    .collect(),
            ));
        }
    }
    Ok((decided, notes))
}

fn listed(heading: &str, items: Vec<String>) -> Option<String> {
    let mut lines: Vec<_> = items
        .iter()
        .take(NAMED)
        .map(|item| format!("\n  {}", excerpt(item, 220)))
        .collect();
    lines.extend((items.len() > NAMED).then(|| format!("\n  and {} more", items.len() - NAMED)));
    (!items.is_empty()).then(|| format!("{heading}:{}", lines.concat()))
}
