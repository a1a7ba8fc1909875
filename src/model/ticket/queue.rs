//! The pending tickets, the most urgent and then the oldest first.

use serde::{Deserialize, Serialize};

use super::{BacklogStatus, Links, Ticket};
use crate::event::{Order, Timestamp};
use crate::model::{Key, State};

/// A ticket's place in the queue. Ranks compare by their fields in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    priority: u8,
    created: Timestamp,
    first_event: Order,
}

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
        Self {
            priority: ticket.links.priority(),
            created: ticket.created,
            first_event: ticket.first,
        }
    }

    pub(super) fn key(self) -> Key<Queued> {
        let micros = u64::try_from(self.created.micros()).unwrap_or(0);
        queue()
            .number(self.priority.into())
            .number(micros)
            .order(self.first_event)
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
