//! Finding tickets in the state, and changing one while keeping its lists in step.

use super::guard::lift_guard;
use super::record::Ticket;
use crate::error::{Error, Result};
use crate::event::Event;
use crate::model::feature::{self, BacklogStatus, FeatureState};
use crate::model::index::Metadata;
use crate::model::{Key, State, clash, views};
use crate::text::names::file_stem;
use crate::text::{excerpt, shell_command};

/// The name under which tickets claim their folders.
pub(super) const FOLDER: &str = ":artifacts";
/// What a ticket's clashes are about.
const SUBJECT: &str = "ticket";

fn tickets() -> Key<Ticket> {
    Key::table("ticket")
}

/// The names of the tickets in progress, by worktree.
fn in_progress_list() -> Key<String> {
    Key::table("in-progress")
}

/// The ticket's key in the [`in_progress_list`], if it belongs there.
fn in_progress_key(ticket: &Ticket) -> Option<Key<String>> {
    if ticket.status != BacklogStatus::InProgress {
        return None;
    }

    let worktree = &ticket.run.as_ref()?.worktree;
    Some(in_progress_list().and(worktree).and(&ticket.feature))
}

pub fn find(state: &State, feature: &str) -> Option<Ticket> {
    state.get(&tickets().and(feature))
}

pub fn require(state: &State, feature: &str) -> Result<Ticket> {
    find(state, feature).ok_or_else(|| {
        Error::not_found(
            format!("feature `{feature}` is not in the backlog"),
            format!(
                "add it with `{}`",
                shell_command("feature new", &[feature], " --title …")
            ),
        )
    })
}

/// Every ticket, the oldest first.
pub fn all(state: &State) -> Vec<Ticket> {
    let mut all = state.all(&tickets());
    all.sort_by_key(|ticket| ticket.first);
    all
}

pub fn any(state: &State) -> bool {
    state.last(&tickets()).is_some()
}

/// The tickets in progress in one worktree, or in all.
pub fn in_progress(state: &State, worktree: Option<&str>) -> Vec<Ticket> {
    let names = match worktree {
        Some(worktree) => state.all(&in_progress_list().and(worktree)),
        None => state.all(&in_progress_list()),
    };
    names.iter().filter_map(|name| find(state, name)).collect()
}

/// A name for the feature's folder that no other ticket has claimed.
pub fn folder_for(state: &State, feature: &str) -> String {
    views::free_name(state, FOLDER, file_stem(feature), feature)
}

/// Changes the event's ticket, and keeps all that points to it in step. The ticket is made if the
/// event that created it has not arrived.
pub(super) fn change<R>(
    state: &mut State,
    event: &Event,
    change: impl FnOnce(&mut Ticket) -> R,
) -> R {
    let name = event.feature();
    let mut ticket = find(state, name).unwrap_or_else(|| Ticket {
        feature: name.to_owned(),
        folder: file_stem(name),
        first: event.order(),
        created: event.header().time,
        ..Ticket::default()
    });

    if let Some(key) = in_progress_key(&ticket) {
        state.remove(key);
    }
    let result = change(&mut ticket);
    ticket.last = event.order();
    if let Some(key) = in_progress_key(&ticket) {
        state.put(key, name.to_owned());
    }

    if ticket.running().is_none() {
        lift_guard(state, name);
    }

    feature::change(state, event, |feature| {
        feature.ticket = Some((ticket.status, excerpt(&ticket.title, 120)));
        feature.state = match ticket.status {
            BacklogStatus::Pending | BacklogStatus::InProgress => FeatureState::Open,
            BacklogStatus::Done => FeatureState::Closed,
            BacklogStatus::Abandoned => FeatureState::Abandoned,
        };
    });

    state.put(tickets().and(name), ticket);
    result
}

/// Records that the event could not take its effect on its ticket.
pub(super) fn note_clash(state: &mut State, event: &Event, message: impl Into<String>) {
    clash::note(state, event, SUBJECT, message.into());
}

pub(super) fn settle_clash(state: &mut State, event: &Event) {
    clash::settle(state, event, SUBJECT);
}

/// Follows a plain change of the feature's state. Only its gates can close a ticket, so such an
/// event can only come from a machine that did not know it for one.
pub fn follow_feature(state: &mut State, event: &Event, wanted: FeatureState) {
    let status = match wanted {
        FeatureState::Open => BacklogStatus::Pending,
        FeatureState::Abandoned => BacklogStatus::Abandoned,
        FeatureState::Closed => {
            let message = "it was closed where it was not in the backlog, and stays open";
            note_clash(state, event, message);
            return;
        }
    };

    settle_clash(state, event);
    change(state, event, |ticket| {
        ticket.status = status;
        ticket.completed = None;
        ticket.imported_gates = Metadata::default();

        if let Some(run) = ticket.run.take() {
            ticket.given_up = Some(run.started);
            ticket.was_tried = true;
        }
        // One that was imported as done has had no run here, and may still have left outputs.
        if wanted == FeatureState::Open {
            ticket.was_tried = true;
        }
    });
}
