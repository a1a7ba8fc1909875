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

    /// Whether it was done on the branch that is checked out, or its changes have come along.
    pub fn is_here(&self) -> bool {
        self.stretch.place.is_on_this_branch || !self.recovered.paths.is_empty()
    }

    pub fn in_a_line(&self) -> OtherSession {
        OtherSession::of(&self.recovered, self.stretch.place.feature().cloned())
    }
}

/// The stretches, the one that worked last first, as pieces of work in the same order. One that
/// holds nothing worth telling is left out, unless it is still running.
pub fn works_in(mut stretches: Vec<Stretch>) -> Vec<Work> {
    stretches.retain(|it| it.ended_by == EndedBy::Running || it.is_worth_telling());
    let mut works = Vec::new();

    while !stretches.is_empty() {
        let stretch = stretches.remove(0);
        let mut recovered = stretch.recovered();

        let mut earlier = take_the_one_before(&stretch, &mut stretches);
        while let Some(link) = earlier {
            recovered.put_after(link.recovered());
            earlier = take_the_one_before(&link, &mut stretches);
        }
        works.push(Work { stretch, recovered });
    }
    works
}

/// The session that this one was told to go on from: the last to have ended before it began.
fn take_the_one_before(stretch: &Stretch, older: &mut Vec<Stretch>) -> Option<Stretch> {
    if !stretch.goes_on_from_another() {
        return None;
    }

    let had_ended = |other: &Stretch| {
        other.ended_by != EndedBy::Running && other.trail.last_work <= stretch.trail.began
    };
    let at = older.iter().position(had_ended)?;
    Some(older.remove(at))
}
