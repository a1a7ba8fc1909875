//! Loads what a new handoff builds on.

use super::handoff::{common_base, current_handoff, load_handoff, load_known};
use crate::error::Result;
use crate::model::feature;
use crate::model::handoff::{self, Briefing, Earlier, NewHandoff, StepId};
use crate::operation::Context;

/// `None` if the feature has no handoff.
pub fn load_earlier(cx: &Context, feature: &str, new: &NewHandoff) -> Result<Option<Earlier>> {
    let Some(current) = current_handoff(cx.snapshot, feature)? else {
        return Ok(None);
    };
    let current_hash = current.event.hash();
    let mut earlier = Earlier::only(current);

    let mut heads = feature::require(cx.state, feature)?.heads;
    heads.retain(|head| *head != current_hash);
    earlier.apart = load_known(cx.snapshot, &heads)?;
    if !earlier.apart.is_empty() {
        earlier.followed = load_known(cx.snapshot, &earlier.current.body.follows)?;
    }
    for other in &earlier.apart {
        if let Some(base) = common_base(cx.snapshot, &earlier.current, other)? {
            earlier.bases.insert(other.event.hash(), base);
        }
    }

    if let Some(here) = handoff::on_this_branch(cx.state, feature, &cx.branch)
        && here.hash != current_hash
        && !heads.contains(&here.hash)
    {
        earlier.left_here = Some(load_handoff(cx.snapshot, here.hash)?);
    }

    let briefing = cx.briefing();
    find_unseen(cx, &briefing, &mut earlier)?;
    for word in new.done.iter().chain(&new.dropped) {
        if let Some(step) = step_named(cx, &briefing, &earlier, word)? {
            earlier.named_steps.insert(word.clone(), step);
        }
    }
    Ok(Some(earlier))
}

/// Notes which of the feature's heads the session has not seen, and if there are any, which handoffs
/// it has seen.
fn find_unseen(cx: &Context, briefing: &Briefing, earlier: &mut Earlier) -> Result<()> {
    let Some(session) = cx.session() else {
        return Ok(());
    };
    let own = handoff::latest_in_session(cx.state, session, Some(earlier.feature()));

    earlier.unseen = earlier
        .heads()
        .filter(|head| briefing.has_missed(session, own, head))
        .map(|head| head.event.hash())
        .collect();
    if earlier.unseen.is_empty() {
        return Ok(());
    }

    let briefed = briefing.of_feature(earlier.feature());
    let mut seen = Vec::from_iter(briefed.map(|briefed| briefed.handoff));
    seen.extend(own.map(|rank| rank.hash));
    earlier.seen = load_known(cx.snapshot, &seen)?;
    Ok(())
}

/// The step that a number or an id stands for. A number counts in the session's last brief, since
/// that is the list which the writer is looking at, however it has changed since.
fn step_named(
    cx: &Context,
    briefing: &Briefing,
    earlier: &Earlier,
    word: &str,
) -> Result<Option<String>> {
    let Some(id) = StepId::parse(word) else {
        return Ok(None);
    };

    let hash = match (&id.digits, briefing.of_feature(earlier.feature())) {
        (Some(digits), _) => cx.snapshot.find(digits).ok().map(|event| event.hash()),
        (None, Some(briefed)) => Some(briefed.handoff),
        (None, None) => {
            let shown = earlier.left_here.as_ref().unwrap_or(&earlier.current);
            Some(shown.event.hash())
        }
    };
    let handoff = load_known(cx.snapshot, hash.as_slice())?.pop();
    Ok(handoff.and_then(|handoff| id.text_in(&handoff.body)))
}
