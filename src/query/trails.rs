//! What the ledger says of a session that has a trail.

use super::handoff::load_handoff;
use super::ready::ticket_held_by;
use crate::error::Result;
use crate::event::Timestamp;
use crate::model::handoff::{self, Briefing};
use crate::model::trail::{Place, Trail};
use crate::operation::Context;

/// Where the session stands in the ledger: its feature, and how much of its work a handoff tells of.
/// `all` are the latest trails, among which the writers of other handoffs are looked for.
pub fn place_of(cx: &Context, trail: &Trail, all: &[Trail]) -> Result<Place> {
    let briefing = cx.store.layout().briefing(&trail.session).load();
    let briefing: Briefing = briefing.unwrap_or_default();
    let written = handoff::session_feature(cx.state, Some(&trail.session), &trail.branch);
    let briefed = handoff::briefed_feature(cx.state, &briefing, &trail.branch);
    let claimed = ticket_held_by(cx, &trail.session);

    let own = handoff::of_session(cx.state, Some(&trail.session));
    let own = own.and_then(|hash| cx.snapshot.entry(hash));
    let mut place = Place {
        handed_off: trail.handed_off.max(own.map(|entry| entry.time)),
        was_passed_over: false,
        written_feature: written.map(|feature| feature.name),
        briefed_feature: claimed.or(briefed.map(|feature| feature.name)),
        is_on_this_branch: trail.branch == cx.branch,
    };
    take_in_others_handoffs(cx, trail, all, &mut place)?;
    Ok(place)
}

/// A handoff from this worktree and the session's branch tells of its work too, if the writer knew
/// of that: a session that was briefed after it, or someone whom no hook has seen.
fn take_in_others_handoffs(
    cx: &Context,
    trail: &Trail,
    all: &[Trail],
    place: &mut Place,
) -> Result<()> {
    let mut ranks = handoff::recent_on(cx.state, &trail.branch);
    if trail.branch != cx.branch {
        ranks.extend(handoff::recent_on(cx.state, &cx.branch));
    }

    for rank in ranks {
        let time = cx.snapshot.entry(rank.hash).map(|entry| entry.time);
        // A clock that runs ahead would hide all work until that time comes.
        if time <= place.handed_off.max(trail.began) || time > Some(Timestamp::now()) {
            continue;
        }
        let recorded = load_handoff(cx.snapshot, rank.hash)?;
        let header = recorded.event.header();
        if header.worktree.as_ref() != Some(&cx.worktree) {
            continue;
        }

        let is_the_writers = |other: &&Trail| header.session.as_ref() == Some(&other.session);
        match all.iter().find(is_the_writers) {
            // The writer was not briefed after the session's last activity, so cannot tell of it.
            Some(writer) if writer.briefed < Some(trail.last_active()) => {}
            Some(writer) if did_other_work(writer, trail) => place.was_passed_over = true,
            _ => place.handed_off = time,
        }
    }

    if place.handed_off >= trail.last_work {
        place.was_passed_over = false;
    }
    Ok(())
}

/// Whether the session was cut off among files of which the writer, with a task of its own, has
/// touched none.
fn did_other_work(writer: &Trail, trail: &Trail) -> bool {
    let has_its_own_task = writer.names_its_work() && !writer.goes_on_from_another();
    let shares_a_file = trail
        .paths()
        .any(|path| writer.paths().any(|other| other == path));

    trail.was_cut_off() && has_its_own_task && !shares_a_file
}
