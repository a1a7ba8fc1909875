//! What stays the same throughout an operation.

use std::cell::{Cell, OnceCell};

use super::caller::Caller;
use super::outbox::Outbox;
use crate::document::Meanings;
use crate::model::handoff::{Naming, branch_key};
use crate::model::messages::Messages;
use crate::project::Project;
use crate::project::git::Checkout;
use crate::store::Store;
use crate::template::Templates;
use crate::text::secrets::Secrets;

pub struct Operation<'a> {
    pub project: &'a Project,
    pub store: &'a Store,
    pub meanings: &'a Meanings,
    pub secrets: &'a Secrets,
    pub caller: &'a Caller,
    pub templates: Templates,
    pub checkout: Checkout,
    pub worktree: String,
    /// The branch, or where there is none, what stands for it.
    pub branch: String,
    pub messages: Outbox,
    /// Git's name for the user, which is read when the first event is signed.
    pub(super) user: OnceCell<Option<String>>,
    recorded: Cell<Recorded>,
    saw_damage: Cell<bool>,
}

/// The most that an operation has committed so far.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Recorded {
    Nothing,
    Events,
    /// A handoff of the caller's own is among them.
    Handoff,
}

impl<'a> Operation<'a> {
    pub fn new(
        project: &'a Project,
        store: &'a Store,
        meanings: &'a Meanings,
        secrets: &'a Secrets,
        caller: &'a Caller,
    ) -> Self {
        let repository = project.repository.as_ref();
        let checkout = repository.map(|git| git.checkout()).unwrap_or_default();
        let worktree = project.worktree_id();

        Self {
            project,
            store,
            meanings,
            secrets,
            caller,
            templates: caller.templates(project, store),
            branch: branch_key(checkout.branch.as_deref(), Some(&worktree)),
            checkout,
            worktree,
            messages: Outbox::default(),
            user: OnceCell::new(),
            recorded: Cell::new(Recorded::Nothing),
            saw_damage: Cell::new(false),
        }
    }

    pub fn session(&self) -> Option<&'a str> {
        self.caller.session.as_deref()
    }

    /// The commit that is checked out.
    pub fn commit(&self) -> Option<&str> {
        self.checkout.commit.as_deref()
    }

    pub fn recorded(&self) -> Recorded {
        self.recorded.get()
    }

    pub fn note_recorded(&self, recorded: Recorded) {
        self.recorded.set(self.recorded.get().max(recorded));
    }

    /// Whether the ledger was damaged when the operation last looked.
    pub fn saw_damage(&self) -> bool {
        self.saw_damage.get()
    }

    pub fn note_damage(&self, is_damaged: bool) {
        self.saw_damage.set(is_damaged);
    }

    /// Whether the ledger is read as it was, so that the files of today say nothing about it.
    pub fn is_in_the_past(&self) -> bool {
        self.caller.at.is_some()
    }

    pub fn naming(&self) -> Naming<'_> {
        Naming {
            session: self.session(),
            is_session_inferred: self.caller.is_session_inferred,
            branch: &self.branch,
        }
    }

    pub fn note(&self, text: String) {
        self.messages.note(text);
    }

    pub fn warn(&self, text: String) {
        self.messages.warn(text);
    }

    /// Runs a rule that has things to say. They are kept even if it refuses.
    pub fn with_messages<T>(&self, rule: impl FnOnce(&mut Messages) -> T) -> T {
        let mut messages = Messages::default();
        let outcome = rule(&mut messages);

        self.messages.extend(messages);
        outcome
    }
}
