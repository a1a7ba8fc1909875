//! One operation on the ledger. The same code runs with the lock, or without it as a rehearsal.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;

use super::views::View;
use super::{Ledger, SyncDirection, UNKNOWN};
use crate::error::{Error, ErrorKind, Result};
use crate::event::{Event, Hash, Header, Timestamp};
use crate::model::handoff::{Naming, branch_key};
use crate::model::{Author, Draft, EVENT_TYPES};
use crate::project::git::Checkout;
pub(super) use crate::query::handoff::{current_handoff, load_handoff};
use crate::store::{Cut, Session, Snapshot};
use crate::template::Templates;

/// A read that waits longer than this to record an edit answers from memory.
const READER_WAIT: Duration = Duration::from_secs(2);

/// What a write recorded. By the time it is returned the event is on disk.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Receipt {
    /// The event.
    pub hash: Hash,
    /// The feature that it belongs to.
    pub feature: Option<String>,
    /// The views that were written, by their paths in the project.
    pub views: Vec<String>,
}

pub(super) fn masked_warning(place: &str) -> String {
    format!(
        "{place} holds what looks like a secret, which is recorded as {}",
        crate::text::secrets::MASK
    )
}

#[derive(PartialEq)]
enum Message {
    Note(String),
    Warning(String),
}

pub(super) struct Work<'a> {
    pub ledger: &'a Ledger,
    pub session: RefCell<Session<'a>>,
    pub templates: Templates,
    pub checkout: Checkout,
    /// The branch, or what stands for it.
    pub line: String,
    /// The views to render once the events are safe.
    pub changed: BTreeSet<View>,
    /// For each view's file, the hash of the content that is known to be in the ledger.
    pub vouched: HashMap<PathBuf, Hash>,
    /// The session that is known to have edited the views.
    pub editor: Option<String>,
    pub events_recorded: usize,
    /// Whether a handoff is among them, which `sync.auto` pushes.
    pub has_handed_off: bool,
    /// True in a rehearsal that is run again if it records anything, and so may stop at that.
    pub is_probe: bool,
    /// Whether growing views were told to rebuild since the lock was taken.
    pub unsettled: bool,
    /// Held back, so that a rehearsal says nothing.
    messages: Vec<Message>,
}

impl Ledger {
    /// Answers from the log alone: no lock, and no look at the views.
    pub(super) fn query<T>(&self, query: impl Fn(&Snapshot) -> Result<T>) -> Result<T> {
        let work = self.reading()?;
        let answer = work.ask(query);
        work.finish(answer)
    }

    /// Answers after recording what was typed into the views that `query` takes in.
    pub(super) fn look<T>(&self, query: impl Fn(&mut Work) -> Result<T>) -> Result<T> {
        let mut rehearsal = Work {
            is_probe: true,
            ..self.reading()?
        };
        let answer = query(&mut rehearsal);
        if rehearsal.events_recorded == 0 {
            return rehearsal.finish(answer);
        }
        drop(rehearsal);
        let mut work = match self.store.write_within(READER_WAIT) {
            Ok(session) => Work::new(self, session),
            Err(error) => {
                self.observer().warning(&format!(
                    "a changed view is shown but not recorded yet: {error}"
                ));
                self.reading()?
            }
        };
        let answer = query(&mut work);
        work.finish(answer)
    }

    /// Runs `action` under the lock, after recording what was typed into the views.
    pub(super) fn change<T>(&self, action: impl Fn(&mut Work) -> Result<T>) -> Result<T> {
        self.transact(|work| work.absorb_views().and_then(|()| action(work)))
    }

    pub(super) fn transact<T>(&self, action: impl Fn(&mut Work) -> Result<T>) -> Result<T> {
        self.refuse_the_past()?;
        self.join_shared_folder();
        if !self.store.exists() {
            // What is refused, or changes nothing, leaves no store behind.
            let mut rehearsal = Work {
                is_probe: true,
                ..self.reading()?
            };
            let outcome = action(&mut rehearsal);
            if outcome.is_err() || rehearsal.events_recorded == 0 {
                return rehearsal.finish(outcome);
            }
        }
        let mut work = Work::new(self, self.store.write_within(self.lock_wait)?);
        let outcome = action(&mut work);
        work.finish(outcome)
    }

    pub(super) fn refuse_the_past(&self) -> Result<()> {
        match self.at {
            Some(_) => Err(Error::usage(
                "this command works on the ledger as it is now, and takes no --at",
                "leave out --at",
            )),
            None => Ok(()),
        }
    }

    pub(super) fn reading(&self) -> Result<Work<'_>> {
        self.join_shared_folder();
        if self.at.is_some() {
            self.replaying()
        } else {
            Ok(Work::new(self, self.store.read()?))
        }
    }

    pub(super) fn replaying(&self) -> Result<Work<'_>> {
        self.join_shared_folder();
        let cut = self
            .at
            .as_deref()
            .map(|reference| self.cut(reference))
            .transpose()?;
        Ok(Work::new(self, self.store.replay(cut)?))
    }

    pub(super) fn cut(&self, reference: &str) -> Result<Cut> {
        let event = self.store.read()?.ask(|snapshot| snapshot.find(reference));
        match (event, Timestamp::parse_end(reference)) {
            (Ok(event), _) => Ok(Cut::After(event.order())),
            (Err(_), Ok(time)) => Ok(Cut::At(time)),
            (Err(error), Err(_)) if error.kind() != ErrorKind::Usage => Err(error),
            (Err(_), Err(_)) => Err(Error::usage(
                format!("`{reference}` is neither the start of a hash nor a time"),
                "give a hash from `handoff log`, 2026-03-14, 2026-03-14T10:30:00Z or an age such as 2h",
            )),
        }
    }
}

impl<'a> Work<'a> {
    pub fn new(ledger: &'a Ledger, session: Session<'a>) -> Self {
        let checkout = ledger
            .project
            .repository
            .as_ref()
            .map(|git| git.checkout())
            .unwrap_or_default();
        Self {
            ledger,
            session: RefCell::new(session),
            templates: ledger.templates(),
            line: branch_key(
                checkout.branch.as_deref(),
                Some(&ledger.project.worktree_id()),
            ),
            checkout,
            changed: BTreeSet::new(),
            vouched: HashMap::new(),
            editor: None,
            events_recorded: 0,
            has_handed_off: false,
            is_probe: false,
            unsettled: false,
            messages: Vec::new(),
        }
    }

    /// Runs a query, which must have no effects: it is run again if the cache lets it down.
    pub fn ask<T>(&self, query: impl Fn(&Snapshot) -> Result<T>) -> Result<T> {
        self.session.borrow_mut().ask(query)
    }

    pub fn is_locked(&self) -> bool {
        self.session.borrow().is_locked()
    }

    pub fn naming(&self) -> Naming<'_> {
        Naming {
            session: self.ledger.session.as_deref(),
            branch: &self.line,
        }
    }

    /// Folds the draft in as an event. It reaches the disk with the next [`commit`](Self::commit).
    pub fn record(&mut self, draft: Draft) -> Result<Event> {
        let event = self.seal(draft)?;
        self.session.get_mut().stage([event.clone()]);
        Ok(event)
    }

    /// As [`record`](Self::record) for each, but a feature that must be folded again is folded once.
    pub fn record_all(&mut self, drafts: Vec<Draft>) -> Result<Vec<Event>> {
        let events: Vec<_> = drafts
            .into_iter()
            .map(|draft| self.seal(draft))
            .collect::<Result<_>>()?;
        self.session.get_mut().stage(events.clone());
        Ok(events)
    }

    fn seal(
        &mut self,
        Draft {
            kind,
            feature,
            body,
            author,
        }: Draft,
    ) -> Result<Event> {
        let ledger = self.ledger;
        feature
            .iter()
            .try_for_each(|feature| ledger.check_public("feature", feature))?;
        let mut header = Header {
            kind: kind.to_owned(),
            feature,
            actor: ledger.actor.clone(),
            ..Header::default()
        };
        if author != Author::Elsewhere {
            header.worktree = Some(ledger.project.worktree_id());
            Checkout {
                branch: header.branch,
                commit: header.commit,
            } = self.checkout.clone();
        }
        match author {
            Author::Caller { session } => header.session = ledger.session.clone().or(session),
            Author::Editor { session } => {
                (header.actor, header.session) =
                    (UNKNOWN.to_owned(), self.editor.clone().or(session))
            }
            Author::Elsewhere => {}
        }
        header
            .session
            .iter_mut()
            .chain([&mut header.actor])
            .for_each(|name| *name = ledger.secrets.mask(name).into_owned());
        let masked = ledger.secrets.mask_json(&body);
        if let Some(masked) = &masked {
            // A project's pattern may match a word that the format needs.
            if EVENT_TYPES
                .iter()
                .any(|known| known.name == kind && (known.parse)(masked).is_none())
            {
                return Err(Error::refused(
                    "a pattern under [secrets] matches one of the ledger's own words",
                    "make it more exact in .handoff/config.toml",
                ));
            }
            self.warn(masked_warning("the text"));
        }
        self.events_recorded += 1;
        self.session
            .get_mut()
            .seal(header, masked.as_ref().unwrap_or(&body))
    }

    /// A document's text, before anything is made of it.
    pub fn masked(&mut self, name: &str, text: String) -> String {
        let std::borrow::Cow::Owned(masked) = self.ledger.secrets.mask(&text) else {
            return text;
        };
        self.warn(masked_warning(name));
        masked
    }

    pub fn commit(&mut self) -> Result<()> {
        self.session.get_mut().commit()
    }

    /// Records the draft, makes it durable and renders the views that it changed.
    pub fn conclude(&mut self, draft: Draft) -> Result<Receipt> {
        let event = self.record(draft)?;
        self.commit()?;
        Ok(Receipt {
            hash: event.hash(),
            feature: event.header().feature.clone(),
            views: self.render_changed(),
        })
    }

    pub fn note(&mut self, message: String) {
        self.messages.push(Message::Note(message));
    }

    pub fn warn(&mut self, message: String) {
        let message = Message::Warning(message);
        if self.messages.last() != Some(&message) {
            self.messages.push(message);
        }
    }

    /// Lets go of the lock, then says what there is to say.
    pub fn finish<T>(self, outcome: Result<T>) -> Result<T> {
        let damaged = self
            .ask(|snapshot| Ok(snapshot.saw_damage()))
            .unwrap_or(true);
        let has_written = self.events_recorded > 0 && self.is_locked();
        self.session.into_inner().finish();
        if has_written {
            self.ledger
                .sync_unasked(SyncDirection::Push, self.has_handed_off);
        }
        let observer = self.ledger.observer();
        for message in &self.messages {
            match message {
                Message::Note(note) => observer.note(note),
                Message::Warning(warning) => observer.warning(warning),
            }
        }
        match outcome {
            Err(error) if damaged && error.kind() == ErrorKind::NotFound => {
                Err(Error::damaged(format!(
                    "{} in the intact part of the ledger, which is damaged",
                    error.cause()
                )))
            }
            Err(error) if error.kind() == ErrorKind::NotFound && self.ledger.at.is_some() => {
                Err(Error::not_found(
                    format!("at that point, {}", error.cause()),
                    "give a later --at, or leave it out",
                ))
            }
            Ok(_) if damaged => {
                observer.warning(
                    "the ledger is damaged, and only its intact events count; run `handoff verify`",
                );
                outcome
            }
            _ => outcome,
        }
    }
}
