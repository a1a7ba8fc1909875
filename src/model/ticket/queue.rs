//! The pending tickets, the most urgent and then the oldest first.

use serde::{Deserialize, Serialize};

use super::{BacklogStatus, Links, Ticket};
use crate::event::{Order, Timestamp};
use crate::model::{Key, State};

/// A ticket's place in the queue.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank(u8, Timestamp, Order);

/// Enough of a pending ticket to pass it over.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Queued {
    pub id: String,
    pub links: Links,
}

pub(super) fn queue() -> Key<Queued> {
    Key::table("pending")
}

impl Rank {
    pub(super) fn of(ticket: &Ticket) -> Self {
        Self(ticket.links.priority(), ticket.created, ticket.first)
    }

    pub(super) fn key(self) -> Key<Queued> {
        let Self(priority, created, first) = self;
        let micros = u64::try_from(created.micros()).unwrap_or(0);
        queue().number(priority.into()).number(micros).order(first)
    }
}

pub(super) fn enqueue(state: &mut State, ticket: &Ticket) {
    if ticket.status == BacklogStatus::Pending {
        let queued = Queued {
            id: ticket.feature.clone(),
            links: ticket.links.clone(),
        };
        state.put(Rank::of(ticket).key(), queued);
    }
}

pub(super) fn dequeue(state: &mut State, ticket: &Ticket) {
    if ticket.status == BacklogStatus::Pending {
        state.remove(Rank::of(ticket).key());
    }
}
