//! Finding the work that sessions in this worktree have left with no handoff.

use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::model::trail::{EndedBy, Stretch, Trail};
use crate::project::host_process;
use crate::query::resume::Resume;
use crate::query::trails::place_of;
use crate::trail::{Trails, Work, works_in};

impl Ledger {
    /// `None` if trails are turned off, or the past is read, of which they say nothing.
    pub(crate) fn trails(&self) -> Option<Trails<'_>> {
        let is_kept = self.project.config.hooks.trails && self.caller.at.is_none();
        is_kept.then(|| Trails::new(&self.project, &self.store, &self.secrets))
    }

    /// The work to tell of in full, and the rest.
    pub(crate) fn choose_work(
        &self,
        trails: &Trails,
        latest: &mut [Trail],
        request: &Resume,
    ) -> Result<(Option<Work>, Vec<Work>)> {
        if let Some(session) = request.named_session() {
            let trail = trails
                .starting_with(session)
                .ok_or_else(|| no_trail(session))?;
            return Ok((Some(self.work_of(trails, trail, latest)?), Vec::new()));
        }

        let is_news = |trail: &Trail| {
            let is_known = Some(trail.last_active()) <= request.news_since;
            !self.is_own(trail) && (!is_known || Trails::ended_by(trail) == EndedBy::Running)
        };
        let mut works = self.works(trails, latest, request.checks_drift(), is_news)?;
        let is_wanted = |work: &Work| match request.named_feature() {
            Some(feature) => work
                .stretch
                .place
                .feature()
                .is_some_and(|its| its == feature),
            None => work.is_at_hand(),
        };

        let ended = works
            .iter()
            .position(|it| is_wanted(it) && !it.is_running());
        let has_news = |it: &Work| is_wanted(it) && it.recovered.tells_of_work();
        let chosen = ended.or_else(|| works.iter().position(has_news));
        Ok((chosen.map(|at| works.remove(at)), works))
    }

    /// One session's work. If a handoff has followed all of it, that is all that it ever did.
    pub(crate) fn work_of(
        &self,
        trails: &Trails,
        mut trail: Trail,
        latest: &mut [Trail],
    ) -> Result<Work> {
        let had_ended =
            |other: &Trail| other.session == trail.session || other.last_work <= trail.began;
        let mut works = self.works(trails, latest, true, had_ended)?;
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
    pub(crate) fn works(
        &self,
        trails: &Trails,
        latest: &mut [Trail],
        asks_git: bool,
        is_wanted: impl Fn(&Trail) -> bool,
    ) -> Result<Vec<Work>> {
        let wanted: Vec<_> = (0..latest.len())
            .filter(|at| is_wanted(&latest[*at]))
            .collect();
        if wanted.is_empty() {
            return Ok(Vec::new());
        }
        let places = self.inspect_again(|cx| {
            let places = wanted.iter().map(|at| place_of(cx, &latest[*at], latest));
            places.collect::<Result<Vec<_>>>()
        })?;

        let mut stretches = Vec::new();
        for (at, place) in wanted.into_iter().zip(places) {
            let trail = latest[at].clone();
            let mut stretch = Stretch {
                ended_by: Trails::ended_by(&trail),
                trail,
                place,
            };

            if !stretch.is_handed_off() && asks_git {
                trails.note_changes(&mut stretch.trail, latest);
                latest[at].clone_from(&stretch.trail);
                trails.leave_out_undone_changes(&mut stretch.trail);
            } else if !stretch.is_handed_off() {
                trails.assume_changes(&mut stretch.trail);
            }

            // Work that was passed over is worth a line only while it lies about.
            let lies_about = || asks_git && trails.has_uncommitted_changes(&stretch.trail);
            if !stretch.place.was_passed_over || lies_about() {
                stretches.push(stretch);
            }
        }
        Ok(works_in(stretches))
    }

    /// Whether the trail is the caller's. An agent may leave its session out of a command, and is
    /// then known by the host that it runs in.
    pub(in crate::ledger) fn is_own(&self, trail: &Trail) -> bool {
        if let Some(session) = &self.caller.session {
            return trail.session == *session;
        }

        self.caller.host.as_ref() == Some(&trail.host)
            && Trails::ended_by(trail) == EndedBy::Running
            && trail
                .process
                .as_ref()
                .is_some_and(host_process::is_above_us)
    }
}

pub(super) fn no_trail(session: &str) -> Error {
    Error::not_found(
        format!("no trail here belongs to just one session that starts with `{session}`"),
        "see `handoff status` for the sessions; trails are kept for 30 days, unless hooks.trails is false",
    )
}
