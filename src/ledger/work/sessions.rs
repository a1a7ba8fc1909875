//! Finding the work that sessions in this worktree have left with no handoff.

use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::model::trail::{EndedBy, Stretch, Trail};
use crate::project::host_process;
use crate::query::resume::Resume;
use crate::query::trails::place_of;
use crate::trail::{Trails, Work, works_in};

/// The sessions' work, parted into what a brief tells of in full and the rest.
pub(super) struct ChosenWork {
    pub chosen: Option<Work>,
    pub others: Vec<Work>,
}

/// How to find out which files a session changed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::ledger) enum ChangesFrom {
    Git,
    /// The files' times alone, which is quicker and less sure.
    FileTimes,
}

impl Ledger {
    /// `None` if trails are turned off, or the past is read, of which they say nothing.
    pub(crate) fn trails(&self) -> Option<Trails<'_>> {
        let is_kept = self.project.config.hooks.trails && self.caller.at.is_none();
        is_kept.then(|| Trails::new(&self.project, &self.store, &self.secrets))
    }

    /// Chooses the work to tell of in full: the named session's, else the latest that has ended,
    /// else the latest that is still going on and has something to tell.
    pub(super) fn choose_work(
        &self,
        trails: &Trails,
        latest: &mut [Trail],
        request: &Resume,
    ) -> Result<ChosenWork> {
        if let Some(session) = request.named_session() {
            let Some(trail) = trails.starting_with(session) else {
                return Err(no_trail(session));
            };
            return Ok(ChosenWork {
                chosen: Some(self.work_of_session(trails, trail, latest)?),
                others: Vec::new(),
            });
        }

        let changes_from = if request.checks_drift() {
            ChangesFrom::Git
        } else {
            ChangesFrom::FileTimes
        };
        let is_news = |trail: &Trail| {
            let is_known = Some(trail.last_active()) <= request.news_since;
            !self.is_own_trail(trail) && (!is_known || Trails::ended_by(trail) == EndedBy::Running)
        };
        let mut works = self.works_without_handoff(trails, latest, changes_from, is_news)?;

        let is_wanted = |work: &Work| match request.named_feature() {
            Some(named) => work.stretch.place.feature().is_some_and(|its| its == named),
            None => work.is_at_hand(),
        };
        let has_ended = |work: &Work| is_wanted(work) && !work.is_running();
        let has_news = |work: &Work| is_wanted(work) && work.recovered.tells_of_work();

        let first_ended = works.iter().position(has_ended);
        let position = first_ended.or_else(|| works.iter().position(has_news));
        let chosen = position.map(|at| works.remove(at));
        Ok(ChosenWork {
            chosen,
            others: works,
        })
    }

    /// What one session did since its last handoff. If that is nothing, it is all that the session
    /// ever did.
    pub(crate) fn work_of_session(
        &self,
        trails: &Trails,
        mut trail: Trail,
        latest: &mut [Trail],
    ) -> Result<Work> {
        // Sessions that ended before this one began are read too, since it may continue them.
        let is_it_or_earlier =
            |other: &Trail| other.session == trail.session || other.last_work <= trail.began;
        let mut works =
            self.works_without_handoff(trails, latest, ChangesFrom::Git, is_it_or_earlier)?;
        works.retain(|it| it.stretch.trail.session == trail.session);
        if let Some(work) = works.pop_if(|it| it.recovered.tells_of_work()) {
            return Ok(work);
        }

        let mut place = self.inspect_again(|cx| place_of(cx, &trail, latest))?;
        place.handed_off = None;
        trails.note_changes(&mut trail, latest);
        trails.leave_out_undone_changes(&mut trail);

        let ended_by = Trails::ended_by(&trail);
        let stretch = Stretch {
            trail,
            ended_by,
            place,
        };
        let recovered = stretch.recovered();
        Ok(Work { stretch, recovered })
    }

    /// The work in the wanted trails that no handoff tells of, the latest first. The trails learn
    /// which files their sessions changed.
    pub(in crate::ledger) fn works_without_handoff(
        &self,
        trails: &Trails,
        latest: &mut [Trail],
        changes_from: ChangesFrom,
        is_wanted: impl Fn(&Trail) -> bool,
    ) -> Result<Vec<Work>> {
        let wanted: Vec<_> = (0..latest.len())
            .filter(|at| is_wanted(&latest[*at]))
            .collect();
        if wanted.is_empty() {
            return Ok(Vec::new());
        }

        let places = self.inspect_again(|cx| {
            let mut places = Vec::new();
            for &at in &wanted {
                places.push(place_of(cx, &latest[at], latest)?);
            }
            Ok(places)
        })?;

        let mut stretches = Vec::new();
        for (at, place) in wanted.into_iter().zip(places) {
            let trail = latest[at].clone();
            let mut stretch = Stretch {
                ended_by: Trails::ended_by(&trail),
                trail,
                place,
            };

            if !stretch.is_handed_off() {
                match changes_from {
                    ChangesFrom::Git => {
                        trails.note_changes(&mut stretch.trail, latest);
                        latest[at].clone_from(&stretch.trail);
                        trails.leave_out_undone_changes(&mut stretch.trail);
                    }
                    ChangesFrom::FileTimes => trails.assume_changes(&mut stretch.trail),
                }
            }

            // Work that a later session passed over is worth a line only while it is uncommitted.
            let is_uncommitted = || {
                changes_from == ChangesFrom::Git && trails.has_uncommitted_changes(&stretch.trail)
            };
            if !stretch.place.was_passed_over || is_uncommitted() {
                stretches.push(stretch);
            }
        }
        Ok(works_in(stretches))
    }

    /// Whether the trail is the caller's. An agent may leave its session out of a command, and is
    /// then known by the host that it runs in.
    pub(in crate::ledger) fn is_own_trail(&self, trail: &Trail) -> bool {
        if let Some(session) = &self.caller.session {
            return trail.session == *session;
        }

        let Some(process) = &trail.process else {
            return false;
        };
        self.caller.host.as_ref() == Some(&trail.host)
            && Trails::ended_by(trail) == EndedBy::Running
            && host_process::is_above_us(process)
    }
}

pub(super) fn no_trail(session: &str) -> Error {
    Error::not_found(
        format!("no trail here belongs to just one session that starts with `{session}`"),
        "see `handoff status` for the sessions; trails are kept for 30 days, unless hooks.trails is false",
    )
}
