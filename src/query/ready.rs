//! What can start, which includes the tickets whose holders have died.

use crate::model::lifecycle::FeatureReopened;
use crate::model::ticket::backlog::Claim;
use crate::model::ticket::graph::Graph;
use crate::model::ticket::ready::{Extent, Ready, TicketSummary, survey};
use crate::model::ticket::{self, LeftoversSaved, Ticket};
use crate::model::trail::EndedBy;
use crate::operation::Context;
use crate::store::Turn;
use crate::trail::Trails;

/// What a brief or an overview has room and time for.
const NEXT_FEW: Extent = Extent {
    most_ready: 3,
    most_blocked: 0,
    most_examined: 256,
};

/// How the claim on a ticket in progress stands. Only a trail can tell that its holder has died.
pub fn claim_on(cx: &Context, ticket: &Ticket) -> Claim {
    let Some(run) = &ticket.run else {
        return Claim::Unwatched;
    };
    let Some(session) = run.holder.session.as_deref() else {
        return Claim::Unwatched;
    };
    if cx.session() == Some(session) || cx.is_in_the_past() || !cx.project.config.hooks.trails {
        return Claim::Unwatched;
    }

    let trails = Trails::new(cx.project, cx.store, cx.secrets);
    match trails.ending_of(&run.worktree, session) {
        None => Claim::Unwatched,
        Some(EndedBy::Running) => Claim::Alive,
        // A runner that it started may have outlived it.
        Some(_) if Turn::is_taken(cx.store.layout(), &ticket.feature) => Claim::Alive,
        Some(_) => Claim::Lapsed,
    }
}

/// The ticket that a session claimed last in this worktree.
pub fn ticket_held_by(cx: &Context, session: &str) -> Option<String> {
    let mut held = ticket::in_progress(cx.state, Some(&cx.worktree));
    held.retain(|ticket| ticket.holding_session() == Some(session));

    let latest = held.into_iter().max_by_key(|ticket| ticket.last)?;
    Some(latest.feature)
}

pub fn summary_of(cx: &Context, ticket: Ticket) -> TicketSummary {
    let last_output = output_when_parked(cx, &ticket).unwrap_or_default();
    TicketSummary {
        last_output,
        leftovers: way_to_leftovers(cx, &ticket),
        ..TicketSummary::of(cx.state, &mut Graph::new(cx.state), ticket)
    }
}

fn way_to_leftovers(cx: &Context, ticket: &Ticket) -> Option<String> {
    if ticket.run.is_some() {
        return None;
    }
    let (_, saved) = cx.snapshot.load::<LeftoversSaved>(ticket.leftovers?).ok()?;
    saved.command()
}

fn output_when_parked(cx: &Context, ticket: &Ticket) -> Option<String> {
    let event = ticket.parked.as_ref()?.event;
    let (_, reopened) = cx.snapshot.load::<FeatureReopened>(event).ok()?;
    Some(reopened.parked?.output)
}

pub fn ready(cx: &Context, extent: Extent) -> Ready {
    let mut found = survey(cx.state, extent);

    for ticket in ticket::in_progress(cx.state, None) {
        if claim_on(cx, &ticket) != Claim::Lapsed {
            continue;
        }

        let session = ticket.holding_session().unwrap_or_default();
        let mut reason = format!("session {session} held it, and has ended");
        if !ticket.belongs_to(&cx.worktree) {
            reason += "; its files are in another worktree";
        }
        let mut summary = summary_of(cx, ticket);
        summary.add_reason(&reason);
        found.ready.push(summary);
    }

    found.ready.sort_by_key(|summary| summary.rank);
    found.truncated |= found.ready.len() > extent.most_ready;
    found.ready.truncate(extent.most_ready);
    found
}

/// The first few tickets that can start, as far as a short look finds any.
pub fn next_few(cx: &Context) -> Vec<TicketSummary> {
    ready(cx, NEXT_FEW).ready
}
