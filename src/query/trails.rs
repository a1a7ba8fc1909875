//! What the ledger says of a session that has a trail.

use super::handoff::load_handoff;
use crate::error::Result;
use crate::event::Timestamp;
use crate::model::handoff::{self, Briefing};
use crate::model::trail::{Place, Trail};
use crate::operation::Context;

/// `all` are the latest trails.
pub fn place_of(cx: &Context, trail: &Trail, all: &[Trail]) -> Result<Place> {
    let briefing = cx.store.layout().briefing(&trail.session).load();
    let briefing: Briefing = briefing.unwrap_or_default();
    let written = handoff::session_feature(cx.state, Some(&trail.session), &trail.branch);
    let briefed = handoff::briefed_feature(cx.state, &briefing, &trail.branch);

    Ok(Place {
        handed_off: handed_off(cx, trail, all)?,
        written_feature: written.map(|feature| feature.name),
        briefed_feature: briefed.map(|feature| feature.name),
        is_on_this_branch: trail.branch == cx.branch,
    })
}

/// When the last handoff was written that tells of the session's work.
///
/// That is one of its own, or one from this worktree and its branch by someone who knew of the
/// work: a session that was briefed after it, or a writer that no hook has seen.
fn handed_off(cx: &Context, trail: &Trail, all: &[Trail]) -> Result<Option<Timestamp>> {
    let own = handoff::of_session(cx.state, Some(&trail.session));
    let own = own.and_then(|hash| cx.snapshot.entry(hash));
    let mut latest = trail.handed_off.max(own.map(|entry| entry.time));

    let mut ranks = handoff::recent_on(cx.state, &trail.branch);
    if trail.branch != cx.branch {
        ranks.extend(handoff::recent_on(cx.state, &cx.branch));
    }
    for rank in ranks {
        let time = cx.snapshot.entry(rank.hash).map(|entry| entry.time);
        // A clock that runs ahead would hide all work until that time comes.
        if time <= latest.max(trail.began) || time > Some(Timestamp::now()) {
            continue;
        }

        let recorded = load_handoff(cx.snapshot, rank.hash)?;
        let header = recorded.event.header();
        let writer = all
            .iter()
            .find(|it| header.session.as_ref() == Some(&it.session));
        let knew_of_it = writer.is_none_or(|writer| writer.briefed >= Some(trail.last_active()));
        if header.worktree.as_ref() == Some(&cx.worktree) && knew_of_it {
            latest = time;
        }
    }
    Ok(latest)
}
