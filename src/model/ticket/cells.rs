//! Finding tickets in the state, and changing one while keeping its lists in step.

use std::collections::HashSet;

use super::guard::lift_guard;
use super::parking::Parked;
use super::record::Ticket;
use super::{given_up, link_lists, queue};
use crate::error::{Error, Result};
use crate::event::Event;
use crate::model::feature::{self, BacklogStatus, FeatureState};
use crate::model::index::Metadata;
use crate::model::{Direction, Key, State, clash, views};
use crate::text::names::{case_folded, file_stem, fingerprint};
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

/// The names of the tickets that were closed through their gates, by worktree and time.
fn closed_list(worktree: &str) -> Key<String> {
    Key::table("closed-ticket").and(worktree)
}

/// The names of the tickets that an unattended run has parked.
fn parked_list() -> Key<String> {
    Key::table("parked")
}

/// The ticket's keys in the lists that hold its name.
fn listings(ticket: &Ticket) -> Vec<Key<String>> {
    let mut keys = link_lists::listings(ticket);
    if let Some(parked) = &ticket.parked
        && parked.outcome.is_some()
    {
        keys.push(parked_list().and(&ticket.feature));
    }
    let Some(run) = &ticket.run else {
        return keys;
    };

    if ticket.status == BacklogStatus::InProgress {
        keys.push(in_progress_list().and(&run.worktree).and(&ticket.feature));
    }
    if let Some((event, time)) = ticket.completed {
        let micros = u64::try_from(time.micros()).unwrap_or(0);
        keys.push(closed_list(&run.worktree).number(micros).hash(event));
    }
    keys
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
    let names = state.all(&in_progress_list().and_if_some(worktree));
    names.iter().filter_map(|name| find(state, name)).collect()
}

pub fn parked_by_a_run(state: &State, limit: usize) -> Vec<Ticket> {
    let names = state.scan(&parked_list(), Direction::Ascending, limit);
    names.iter().filter_map(|name| find(state, name)).collect()
}

/// The last few tickets that were closed in the worktree, the latest first.
pub fn last_closed_in(state: &State, worktree: &str, limit: usize) -> Vec<Ticket> {
    let names = state.scan(&closed_list(worktree), Direction::Descending, limit);
    names.iter().filter_map(|name| find(state, name)).collect()
}

/// A name for the feature's folder that no other ticket has claimed.
pub fn folder_for(state: &State, feature: &str) -> String {
    views::free_name(state, FOLDER, file_stem(feature), feature)
}

/// Gives out folders to the tickets of one import, which the state does not know of yet.
#[derive(Default)]
pub struct Folders {
    /// As a file system that ignores case would see them.
    given: HashSet<String>,
}

impl Folders {
    pub fn next_for(&mut self, state: &State, feature: &str) -> String {
        let mut folder = folder_for(state, feature);
        if self.given.contains(&case_folded(&folder)) {
            folder = format!("{folder}-{}", fingerprint(feature));
        }

        self.given.insert(case_folded(&folder));
        folder
    }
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

    for key in listings(&ticket) {
        state.remove(key);
    }
    queue::dequeue(state, &ticket);

    let result = change(&mut ticket);
    ticket.last = event.order();

    for key in listings(&ticket) {
        state.put(key, name.to_owned());
    }
    queue::enqueue(state, &ticket);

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

/// Brings the ticket in line with an event that reopens, abandons or closes its feature.
///
/// Only its gates can close a ticket. So a plain close comes from a machine that did not know the
/// feature to be in the backlog, and is noted as a clash.
pub fn follow_feature(
    state: &mut State,
    event: &Event,
    wanted: FeatureState,
    parked: Option<Parked>,
) {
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
    if let Some(ticket) = find(state, event.feature()) {
        given_up::note_given_up(state, &ticket);
    }

    change(state, event, |ticket| {
        ticket.status = status;
        ticket.parked = parked;
        ticket.completed = None;
        ticket.imported_gates = Metadata::default();

        if let Some(run) = ticket.run.take() {
            ticket.asked_for = run.asked_for();
            ticket.given_up = Some(run.started);
            ticket.leftovers = None;
            ticket.was_tried = true;
        }
        // One that was imported as done has had no run here, and may still have left outputs.
        if wanted == FeatureState::Open {
            ticket.was_tried = true;
        }
    });
}
