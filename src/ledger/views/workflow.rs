//! The workflow's views: what they show, and what is taken in from the files found in their place.

use super::{View, modified};
use crate::document::backlog::read_backlog;
use crate::document::stamp;
use crate::error::Result;
use crate::event::Hash;
use crate::ledger::work::Work;
use crate::model::ticket::{self, BacklogStatus, FeatureCreated, Flow, Page, TextAdopted, Ticket};
use crate::model::workflow::BACKLOG;
use crate::model::{Author, Draft, Origin};
use crate::store::Snapshot;
use crate::text::counted;
use crate::text::decode::decode;
use crate::view::workflow::{self as rendered, Staged};

pub(super) const VIEWS: [View; 4] = [
    View::Backlog,
    View::Page(Page::Current),
    View::Page(Page::History),
    View::RuntimeStatus,
];

fn own_text(snapshot: &Snapshot, event: Option<Hash>) -> Result<(Hash, String)> {
    let loaded = event
        .filter(|event| snapshot.entry(*event).is_some())
        .map(|event| snapshot.load::<TextAdopted>(event))
        .transpose()?;
    Ok(loaded
        .map(|(event, body)| (event.hash(), body.text))
        .unwrap_or_default())
}

impl Work<'_> {
    pub(in crate::ledger) fn workflow_views_will_change(&mut self) -> Result<()> {
        VIEWS
            .into_iter()
            .filter(|_| self.ledger.project.has_workflow())
            .try_for_each(|view| self.will_change(view))
    }

    pub(super) fn workflow_text(&self, snapshot: &Snapshot, view: &View) -> Result<Option<String>> {
        let Some(workflow) = self.ledger.project.workflow()? else {
            return Ok(None);
        };
        let state = &snapshot.state;
        let staged = |tickets: Vec<Ticket>| -> Vec<Staged> {
            tickets
                .into_iter()
                .map(|ticket| Flow::new(ticket, workflow.clone()))
                .map(|flow| (flow.ticket.clone(), flow.summaries()))
                .collect()
        };
        let current = || {
            staged(ticket::in_progress(
                state,
                Some(&self.ledger.project.worktree_id()),
            ))
        };
        let done = || {
            let mut done = ticket::all(state);
            done.retain(|ticket| ticket.closed_at().is_some());
            done.sort_by_key(Ticket::closed_at);
            staged(done)
        };
        let text = match *view {
            View::Backlog => rendered::backlog(&self.templates, &staged(ticket::all(state))),
            View::Page(page) => {
                let tickets = if page == Page::Current {
                    current()
                } else {
                    done()
                };
                rendered::page(
                    &self.templates,
                    page,
                    &tickets,
                    own_text(snapshot, ticket::adopted(state, page))?,
                )
            }
            _ => rendered::runtime_status(&self.templates, &current()),
        };
        text.map(Some)
    }

    /// Records what is new in the file, and vouches for it if nothing else would be lost.
    pub(super) fn absorb_workflow_view(&mut self, view: &View) -> Result<()> {
        let Some((bytes, path)) = self
            .existing(view)
            .and_then(|path| Some((std::fs::read(&path).ok()?, path)))
        else {
            return Ok(());
        };
        let (name, content) = (self.name_of(view), Hash::of(&bytes));
        let is_first = !self.ask(|snapshot| Ok(ticket::any(&snapshot.state)))?;
        let text = decode(&name, &bytes).and_then(|text| match view {
            View::Backlog if is_first && !text.trim().is_empty() => {
                read_backlog(&text).map(|_| text)
            }
            _ => Ok(text),
        });
        // Before the first feature, the file is the project's own, and is not ours to move.
        let text = if is_first && bytes.iter().any(|byte| *byte != 0) {
            Some(text.map_err(|error| error.with_hint("correct that file, or move it away"))?)
        } else {
            text.ok()
        };
        let Some(text) = text.filter(|text| {
            self.vouched.get(&path) != Some(&content) && !stamp::has_conflict_markers(text)
        }) else {
            return Ok(());
        };
        let stamp = stamp::read(&text).filter(|stamp| stamp.unedited);
        let is_accounted_for = match *view {
            _ if text.trim().is_empty() => true,
            View::Page(page) => self.adopt(page, &text)?,
            View::Backlog
                if !self.ask(|snapshot| {
                    Ok(stamp.is_some_and(|stamp| snapshot.entry(stamp.event).is_some()))
                })? =>
            {
                let text = self.masked(&name, text);
                self.import_backlog(&text, modified(&path))?
            }
            _ => stamp.is_some(),
        };
        self.commit()?;
        self.vouched
            .extend(is_accounted_for.then_some((path, content)));
        Ok(())
    }

    /// Keeps the text above the divider. Says whether the rest is as it was rendered.
    fn adopt(&mut self, page: Page, text: &str) -> Result<bool> {
        let (own, below) = rendered::split_page(text);
        let (own, stamp) = (
            self.masked(page.path(), own.to_owned()),
            below.and_then(stamp::read),
        );
        if crate::limits::check_document_size("", own.len()).is_err() {
            return Ok(false);
        }
        // After a branch switch the file may show an earlier text, which is no edit.
        let is_known = self.ask(|snapshot| {
            let is_redacted = |event: Hash| {
                snapshot
                    .entry(event)
                    .and_then(|entry| snapshot.event(&entry))
                    .is_some_and(|event| snapshot.shown(event).body().is_none())
            };
            let shown = stamp.map(|stamp| stamp.event);
            Ok(
                own_text(snapshot, ticket::adopted(&snapshot.state, page))?.1 == own
                    || shown.is_some_and(is_redacted)
                    || (shown.is_some()
                        && own_text(snapshot, shown).is_ok_and(|(_, text)| text == own)),
            )
        })?;
        if !is_known {
            self.record(Draft {
                author: Author::Editor { session: None },
                ..Draft::new(None, &TextAdopted { page, text: own })
            })?;
        }
        Ok(below.is_none() || stamp.is_some_and(|stamp| stamp.unedited))
    }

    /// Adds the features that the ledger lacks. Says whether that takes in all of the text.
    fn import_backlog(&mut self, text: &str, undated: crate::Timestamp) -> Result<bool> {
        let Ok(backlog) = read_backlog(text)
            .map_err(|error| self.warn(format!("{}, so it is not imported", error.cause())))
        else {
            return Ok(false);
        };
        let (is_first, mut new, total) = (
            !self.ask(|snapshot| Ok(ticket::any(&snapshot.state)))?,
            0,
            backlog.entries.len(),
        );
        let (mut started, mut known, is_rendered) = (
            None,
            0,
            stamp::read(text).is_some_and(|stamp| stamp.unedited),
        );
        for entry in backlog.entries {
            let folder = self.ask(|snapshot| {
                Ok(ticket::find(&snapshot.state, &entry.id)
                    .is_none()
                    .then(|| ticket::folder_for(&snapshot.state, &entry.id)))
            })?;
            let Some(folder) = folder else {
                let is_ahead = entry.status == BacklogStatus::Done
                    && self.ticket(Some(&entry.id))?.status != BacklogStatus::Done;
                if is_ahead && is_rendered {
                    self.warn(format!(
                        "{BACKLOG} says that `{}` was closed elsewhere; `handoff sync` brings in its events",
                        entry.id
                    ));
                }
                known += usize::from(is_rendered && !is_ahead);
                continue;
            };
            let is_started = entry.status == BacklogStatus::InProgress;
            started = started.or(is_started.then(|| entry.id.clone()));
            let body = FeatureCreated {
                imported: Some(Origin {
                    key: Hash::of(format!("{BACKLOG} {}", entry.id)),
                    time: entry.created.unwrap_or(undated),
                    ..Origin::default()
                }),
                status: if is_started {
                    BacklogStatus::Pending
                } else {
                    entry.status
                },
                title: entry.title,
                description: entry.description,
                gates: entry.gates,
                extra: entry.extra,
                folder,
            };
            self.record(Draft::new(Some(&entry.id), &body))?;
            new += 1;
        }
        // In a file that a ledger rendered, the feature is in progress with whoever has that ledger.
        if let Some(id) = started.filter(|_| is_first && stamp::read(text).is_none()) {
            let draft = self.decide_start(&self.ticket(Some(&id))?)?;
            self.record(draft)?;
        }
        if new > 0 {
            self.note(format!(
                "imported {} from {BACKLOG}",
                counted(new, "feature")
            ));
        }
        Ok(new + known == total && !backlog.has_more)
    }
}
