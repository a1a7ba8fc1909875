//! Which tickets that were given up have left something in each worktree.

use serde::{Deserialize, Serialize};

use super::Ticket;
use crate::event::{Event, Hash};
use crate::model::changes::Changes;
use crate::model::{Key, State};

/// A run that was given up, and whose changes are still in its worktree.
#[derive(Clone, Serialize, Deserialize)]
pub struct GivenUp {
    pub feature: String,
    pub started: Hash,
}

/// What could not be set aside.
#[derive(Clone, Serialize, Deserialize)]
pub struct InTheWay {
    pub feature: String,
    pub kept: Changes,
    pub commits: Vec<String>,
}

pub(super) fn given_up_list(worktree: &str) -> Key<GivenUp> {
    Key::table("given-up").and(worktree)
}

pub(super) fn in_the_way_list(worktree: &str) -> Key<InTheWay> {
    Key::table("in-the-way").and(worktree)
}

pub fn given_up_in(state: &State, worktree: &str) -> Vec<GivenUp> {
    state.all(&given_up_list(worktree))
}

pub fn in_the_way(state: &State, worktree: &str) -> Vec<InTheWay> {
    state.all(&in_the_way_list(worktree))
}

/// Notes that the ticket's changes are still to be set aside. Doing so is a step of its own, which
/// may have to wait: after a crash, or when the ticket was given up from another worktree.
pub(super) fn note_given_up(state: &mut State, ticket: &Ticket) {
    if let Some(run) = &ticket.run
        && run.sets_aside
        && ticket.completed.is_none()
    {
        let given_up = GivenUp {
            feature: ticket.feature.clone(),
            started: run.started,
        };
        state.put(given_up_list(&run.worktree).and(&ticket.feature), given_up);
    }
}

/// The event's feature goes on in the event's worktree, so nothing of it is left over there.
pub(super) fn note_taken_up(state: &mut State, event: &Event) {
    let worktree = event.header().worktree.as_deref().unwrap_or_default();
    state.remove(given_up_list(worktree).and(event.feature()));
    state.remove(in_the_way_list(worktree).and(event.feature()));
}
