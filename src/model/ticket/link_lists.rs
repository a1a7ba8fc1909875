//! The lists by which tickets are found through their links.

use super::record::Ticket;
use crate::model::Key;

/// The names of a ticket's open children.
pub(super) fn children_list(parent: &str) -> Key<String> {
    Key::table("children").and(parent)
}

/// The names of the open tickets whose links were edited.
pub(super) fn relinked_list() -> Key<String> {
    Key::table("relinked")
}

/// The ticket's keys in those lists.
pub(super) fn listings(ticket: &Ticket) -> Vec<Key<String>> {
    let mut keys = Vec::new();
    if !ticket.is_open() {
        return keys;
    }

    if let Some(parent) = &ticket.links.parent {
        keys.push(children_list(parent).and(&ticket.feature));
    }
    if ticket.was_relinked {
        keys.push(relinked_list().and(&ticket.feature));
    }
    keys
}
