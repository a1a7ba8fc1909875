//! Joining sessions that went on from each other into one piece of work.

use crate::model::trail::{EndedBy, OtherSession, Recovered, Stretch};

/// A session's work that no handoff tells of, with that of the sessions that it went on from.
pub struct Work {
    /// The last of those sessions.
    pub stretch: Stretch,
    pub recovered: Recovered,
}

impl Work {
    pub fn is_running(&self) -> bool {
        self.recovered.ended_by == EndedBy::Running
    }

    /// Whether it is the work to go on with: it was done on the branch that is checked out, or its
    /// changes have come along, and nobody has since handed off something else.
    pub fn is_at_hand(&self) -> bool {
        let place = &self.stretch.place;
        !place.was_passed_over && (place.is_on_this_branch || !self.recovered.paths.is_empty())
    }

    pub fn in_a_line(&self) -> OtherSession {
        OtherSession::of(&self.recovered, self.stretch.place.feature().cloned())
    }
}

/// The stretches, the one that worked last first, as pieces of work in the same order. One that
/// holds nothing worth telling is left out, unless it is still running.
pub fn works_in(stretches: Vec<Stretch>) -> Vec<Work> {
    let (handed_off, mut open): (Vec<_>, Vec<_>) =
        stretches.into_iter().partition(Stretch::is_handed_off);
    open.retain(|it| it.ended_by == EndedBy::Running || it.is_worth_telling());
    let mut works = Vec::new();

    while !open.is_empty() {
        let stretch = open.remove(0);
        let mut recovered = stretch.recovered();

        let mut earliest = None;
        while let Some(link) = take_the_one_before(earliest.as_ref().unwrap_or(&stretch), &mut open)
        {
            recovered.put_after(link.recovered());
            earliest = Some(link);
        }

        if recovered.main_request.is_none() {
            let first = earliest.as_ref().unwrap_or(&stretch);
            inherit_requests(&mut recovered, first, &handed_off);
        }
        works.push(Work { stretch, recovered });
    }
    works
}

fn had_ended_before(later: &Stretch, earlier: &Stretch) -> bool {
    earlier.ended_by != EndedBy::Running && earlier.trail.last_work <= later.trail.began
}

/// The session that this one was told to go on from: the last to have ended before it began.
fn take_the_one_before(stretch: &Stretch, older: &mut Vec<Stretch>) -> Option<Stretch> {
    if !stretch.trail.goes_on_from_another() || stretch.place.handed_off.is_some() {
        return None;
    }

    let at = older.iter().position(|it| had_ended_before(stretch, it))?;
    Some(older.remove(at))
}

/// Adds the requests of the earlier sessions that `stretch` went on from. A handoff has since covered
/// their work, but if the user has only said "go on", what they were asked is still in force.
fn inherit_requests(recovered: &mut Recovered, stretch: &Stretch, handed_off: &[Stretch]) {
    let mut later = stretch;

    for earlier in handed_off.iter().filter(|it| !it.trail.is_empty()) {
        let was_open_then = earlier.place.handed_off > later.trail.began;
        if later.trail.goes_on_from_another() && had_ended_before(later, earlier) && was_open_then {
            recovered.put_after_requests_of(&earlier.trail);
            later = earlier;
        }
    }
}
