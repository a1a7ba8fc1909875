//! Joining the ledger with what is seen on this machine: trails, and whether checks still hold.

use std::cmp::Reverse;

use super::sessions::{ChosenWork, no_trail};
use crate::error::Result;
use crate::event::Timestamp;
use crate::ledger::Ledger;
use crate::model::check::Check;
use crate::model::handoff::Resumed;
use crate::model::trail::{OtherSession, Recovered, Trail};
use crate::query::checks::{Comparer, MOST_CHECKS, RecordedChecks};
use crate::query::resume::Resume;
use crate::trail::{Trails, Work};

/// A brief names at most this many sessions that have ended, besides the one that it recovers.
const OTHER_ENDED_SESSIONS: usize = 3;
/// A brief gives the tests and builds of at most this many of the latest sessions.
const SESSIONS_WITH_CHECKS: usize = 5;

/// What a brief tells beyond the handoff.
#[derive(Default)]
pub struct Observed {
    pub recovered: Option<Recovered>,
    pub other_sessions: Vec<OtherSession>,
    pub checks: Vec<Check>,
}

impl Observed {
    pub fn add_to(self, resumed: &mut Resumed) {
        resumed.recovered = self.recovered;
        resumed.other_sessions = self.other_sessions;
        resumed.checks = self.checks;
    }
}

impl Ledger {
    /// What a brief tells beyond the handoff.
    pub(crate) fn observe(&self, request: &Resume, checks: RecordedChecks) -> Result<Observed> {
        // Today's files say nothing about the checks of an earlier point in the ledger.
        let mut comparer = None;
        if request.checks_drift() && self.caller.at.is_none() {
            comparer = Some(Comparer::new(&self.project, checks.views));
        }

        let mut observed = Observed::default();
        for mut recorded in checks.latest {
            if let Some(comparer) = &mut comparer {
                comparer.compare(&mut recorded.check, &recorded.tree);
            }
            if recorded.is_relevant() {
                observed.checks.push(recorded.check);
            }
        }

        let trails = if request.reads_trails() {
            self.trails()
        } else {
            None
        };
        if let Some(trails) = trails {
            let mut latest = trails.latest();
            self.add_sessions(&trails, &mut latest, request, &mut observed)?;
            self.note_briefed_in_own_trail(&trails, &latest);
            self.add_seen_checks(&trails, &latest, comparer, &mut observed.checks);
        } else if let Some(session) = request.named_session() {
            return Err(no_trail(session));
        }
        Ok(observed)
    }

    /// Adds the work that the brief recovers, and a line for each of the other sessions.
    fn add_sessions(
        &self,
        trails: &Trails,
        latest: &mut [Trail],
        request: &Resume,
        observed: &mut Observed,
    ) -> Result<()> {
        let ChosenWork { chosen, others } = self.choose_work(trails, latest, request)?;

        let (running, mut ended): (Vec<_>, Vec<_>) = others.iter().partition(|it| it.is_running());
        ended.truncate(OTHER_ENDED_SESSIONS);
        for work in running.into_iter().chain(ended) {
            observed.other_sessions.push(work.in_a_line());
        }

        if let Some(Work { mut recovered, .. }) = chosen {
            let is_gone = |path: &String| self.project.root.join(path).symlink_metadata().is_err();
            recovered.gone = recovered.paths.clone();
            recovered.gone.retain(is_gone);
            recovered.was_named = request.named_session().is_some();
            observed.recovered = Some(recovered);
        }
        Ok(())
    }

    fn note_briefed_in_own_trail(&self, trails: &Trails, latest: &[Trail]) {
        if let Some(own) = latest.iter().find(|trail| self.is_own_trail(trail)) {
            let _ = trails.update(&own.session, |own| own.briefed = Some(Timestamp::now()));
        }
    }

    /// Adds the tests and builds that sessions ran, where those are a command's latest result.
    fn add_seen_checks(
        &self,
        trails: &Trails,
        latest: &[Trail],
        mut comparer: Option<Comparer>,
        checks: &mut Vec<Check>,
    ) {
        let branch = self.branch_key();
        let on_this_branch = latest.iter().filter(|trail| trail.branch == branch);

        for trail in on_this_branch.take(SESSIONS_WITH_CHECKS) {
            for (mut seen, tree) in trail.commands.iter().filter_map(|it| it.as_a_check()) {
                let supersedes = |it: &Check| it.command == seen.command && it.time >= seen.time;
                if checks.iter().any(supersedes) {
                    continue;
                }

                match (&mut comparer, tree) {
                    (Some(comparer), Some(tree)) => comparer.compare(&mut seen, tree),
                    (Some(_), None) => trails.compare_by_times(&mut seen, trail),
                    (None, _) => {}
                }

                checks.retain(|earlier| earlier.command != seen.command);
                checks.push(seen);
            }
        }

        // If there are too many, recorded checks are kept before seen ones, and failures before passes.
        checks.sort_by_key(|check| (check.seen, check.exit_code == 0, Reverse(check.time)));
        checks.truncate(MOST_CHECKS);
        checks.sort_by_key(|check| Reverse(check.time));
    }
}
