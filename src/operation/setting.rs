//! What stays the same throughout an operation, and what its events say of that.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell};

use super::outbox::Outbox;
use crate::document::Meanings;
use crate::error::{Error, Result};
use crate::event::Timestamp;
use crate::model::handoff::{Naming, branch_key};
use crate::model::messages::Messages;
use crate::model::{Author, Draft, EVENT_TYPES};
use crate::project::Project;
use crate::project::git::Checkout;
use crate::store::{Store, Unsealed};
use crate::template::Templates;
use crate::text::secrets::{MASK, Secrets};
use crate::text::{excerpt, prose, shell_flag};

/// What an actor or a session is called when nobody says.
pub const UNKNOWN: &str = "unknown";

/// The most characters of a user's or a host's name that an event holds.
const RECORDED_NAME_CHARS: usize = 100;

/// Who calls the library, as they declare it.
#[derive(Clone)]
pub struct Caller {
    pub actor: String,
    /// The agent host, such as `claude`.
    pub host: Option<String>,
    /// The host's conversation.
    pub session: Option<String>,
    /// Whether that comes from the host, and the agent has not named it.
    pub is_session_inferred: bool,
    /// The event or the time at which the ledger is read, if not now.
    pub at: Option<String>,
}

impl Caller {
    /// The flag that ties a printed command to this session, after a space. One that was inferred
    /// will be again.
    pub fn session_flag(&self) -> String {
        match &self.session {
            Some(session) if !self.is_session_inferred => {
                format!(" {}", shell_flag("--session-id", session))
            }
            _ => String::new(),
        }
    }

    pub fn templates(&self, project: &Project, store: &Store) -> Templates {
        let language = project.config.language.as_deref();
        Templates::new(
            project.templates_dir(),
            language.map(prose::language_name),
            self.session_flag(),
            store.observer().clone(),
        )
    }
}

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
    user: OnceCell<Option<String>>,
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

    /// A document's text with its secrets masked, before anything is made of it.
    pub fn masked(&self, name: &str, text: String) -> String {
        match self.secrets.mask(&text) {
            Cow::Borrowed(_) => text,
            Cow::Owned(masked) => {
                self.warn(masked_warning(name));
                masked
            }
        }
    }

    /// Says who recorded the draft and where, and masks its secrets. This may refuse the draft, and
    /// does not touch the store.
    pub fn sign(&self, draft: Draft) -> Result<Unsealed> {
        if let Some(feature) = &draft.feature {
            refuse_secret_name(self.secrets, "feature", feature)?;
        }

        let (actor, session) = match &draft.author {
            Author::Caller { session } => {
                (&*self.caller.actor, self.session().or(session.as_deref()))
            }
            Author::Editor { session } => (UNKNOWN, session.as_deref()),
            Author::Elsewhere => (&*self.caller.actor, None),
        };
        let mut event = Unsealed {
            kind: draft.kind.to_owned(),
            feature: draft.feature,
            time: Timestamp::now(),
            actor: self.secrets.mask(actor).into_owned(),
            user: None,
            host: None,
            session: session.map(|session| self.secrets.mask(session).into_owned()),
            worktree: None,
            branch: None,
            commit: None,
            body: self.masked_body(draft.kind, draft.body)?,
        };

        if draft.author != Author::Elsewhere {
            event.worktree = Some(self.worktree.clone());
            event.branch.clone_from(&self.checkout.branch);
            event.commit.clone_from(&self.checkout.commit);
        }
        // Anyone may have edited a file, and git may have brought the edit from elsewhere.
        if matches!(draft.author, Author::Caller { .. }) {
            event.user = self.user_to_record();
            event.host = self.host_to_record();
        }
        Ok(event)
    }

    fn user_to_record(&self) -> Option<String> {
        if !self.project.config.record.user {
            return None;
        }
        let user = self.user.get_or_init(|| self.project.git_user());
        self.name_to_record(user.as_deref()?)
    }

    fn host_to_record(&self) -> Option<String> {
        if !self.project.config.record.host {
            return None;
        }
        self.name_to_record(self.caller.host.as_deref()?)
    }

    /// A name that the caller did not type is never refused, so it is made to fit.
    fn name_to_record(&self, name: &str) -> Option<String> {
        let masked = self.secrets.mask(name).replace(char::is_control, " ");
        let line = excerpt(&masked, RECORDED_NAME_CHARS);
        (!line.is_empty()).then_some(line)
    }

    fn masked_body(&self, kind: &str, body: String) -> Result<String> {
        let Some(masked) = self.secrets.mask_json(&body) else {
            return Ok(body);
        };

        // A project's pattern may match a word that the format needs.
        let event_type = EVENT_TYPES.iter().find(|known| known.name == kind);
        if event_type.is_some_and(|known| (known.parse)(&masked).is_none()) {
            return Err(Error::refused(
                "a pattern under [secrets] matches one of the ledger's own words",
                "make it more exact in .handoff/config.toml",
            ));
        }

        self.warn(masked_warning("the text"));
        Ok(masked)
    }
}

pub fn masked_warning(place: &str) -> String {
    format!("{place} holds what looks like a secret, which is recorded as {MASK}")
}

/// Refuses a name that would carry a secret into headers and file names, which cannot be redacted.
pub fn refuse_secret_name(secrets: &Secrets, what: &str, name: &str) -> Result<()> {
    if secrets.mask(name) != name {
        let cause = format!("the {what} name looks like a secret");
        return Err(Error::refused(cause, "give another name"));
    }
    Ok(())
}
