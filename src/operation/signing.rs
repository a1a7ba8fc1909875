//! Makes a draft ready to be recorded: says who made it and where, and masks its secrets.

use std::borrow::Cow;

use super::setting::Operation;
use crate::error::{Error, Result};
use crate::event::Timestamp;
use crate::model::{Author, Draft, EVENT_TYPES, UNKNOWN};
use crate::store::Unsealed;
use crate::text::excerpt;
use crate::text::secrets::{MASK, Secrets};

/// The most characters of a user's or a host's name that an event holds.
const RECORDED_NAME_CHARS: usize = 100;

impl Operation<'_> {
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

        // An edit that was found in a file gets no user or host: anyone may have made it, and git
        // may have brought it from elsewhere.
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
