//! Telling whether someone is about to approve their own work.

use serde::{Deserialize, Serialize};

use super::messages::Messages;
use super::names::UNKNOWN;
use crate::error::{Error, Result};
use crate::event::Event;

/// Who someone says they are. Both parts are only declared, so this catches slips and not fraud.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    pub actor: Option<String>,
    pub session: Option<String>,
}

impl Identity {
    pub fn new(actor: &str, session: Option<&str>) -> Self {
        Self {
            actor: (actor != UNKNOWN).then(|| actor.to_owned()),
            session: session.map(str::to_owned),
        }
    }

    pub fn of(event: &Event) -> Self {
        let header = event.header();
        Self::new(&header.actor, header.session.as_deref())
    }

    pub fn is_unknown(&self) -> bool {
        self.actor.is_none() && self.session.is_none()
    }

    /// Gives true, with a warning, if this approver is one of the `workers`. If approving one's own
    /// work `is_forbidden`, that is refused instead, and so is an approver who gives no name.
    pub fn check_apart_from(
        &self,
        workers: &[Self],
        is_forbidden: bool,
        messages: &mut Messages,
    ) -> Result<bool> {
        if is_forbidden && self.is_unknown() {
            return Err(Error::refused(
                "the workflow has `separate_duties`, and nobody is named as approving",
                "give --actor NAME",
            ));
        }
        let Some(who) = workers.iter().find_map(|worker| self.shared_with(worker)) else {
            return Ok(false);
        };

        if is_forbidden {
            return Err(Error::refused(
                format!("{who} did the work, and the workflow has `separate_duties`"),
                "leave the approval to another actor in another session, or to a runner",
            ));
        }
        messages.warn(format!("{who} did the work, and now approves it"));
        Ok(true)
    }

    /// What the two have in common, as in `the actor ann`.
    fn shared_with(&self, other: &Self) -> Option<String> {
        if let Some(actor) = &self.actor
            && self.actor == other.actor
        {
            return Some(format!("the actor {actor}"));
        }
        if let Some(session) = &self.session
            && self.session == other.session
        {
            return Some(format!("the session {session}"));
        }
        None
    }
}
