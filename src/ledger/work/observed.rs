//! Joining the ledger with what is seen on this machine: trails, and whether checks still hold.

use std::cmp::Reverse;

use super::sessions::no_trail;
use crate::error::Result;
use crate::event::Timestamp;
use crate::ledger::Ledger;
use crate::model::check::Check;
use crate::model::handoff::Resumed;
use crate::model::trail::{OtherSession, Recovered, Trail};
use crate::query::checks::{self, MOST_CHECKS};
use crate::query::resume::Resume;
use crate::trail::{Trails, Work};

/// Of how many sessions that have ended a brief tells, besides the one that it recovers.
const OTHER_ENDED_SESSIONS: usize = 3;
/// Of how many of the latest sessions the tests and builds are given.
const SESSIONS_WITH_CHECKS: usize = 5;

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
    /// What a brief tells beyond the handoff, which is of `feature` if there is one.
    pub(crate) fn observe(&self, request: &Resume, feature: Option<&str>) -> Result<Observed> {
        let mut observed = Observed {
            checks: self.recorded_checks(request, feature)?,
            ..Observed::default()
        };
        let trails = if request.reads_trails() {
            self.trails()
        } else {
            None
        };
        let Some(trails) = trails else {
            return match request.named_session() {
                Some(session) => Err(no_trail(session)),
                None => Ok(observed),
            };
        };

        let mut latest = trails.latest();
        let (chosen, others) = self.choose_work(&trails, &mut latest, request)?;
        self.add_seen_checks(&trails, &latest, request, &mut observed.checks);

        let (running, ended): (Vec<_>, Vec<_>) = others.iter().partition(|it| it.is_running());
        let shown = running
            .into_iter()
            .chain(ended.into_iter().take(OTHER_ENDED_SESSIONS));
        observed.other_sessions = shown.map(Work::in_a_line).collect();
        observed.recovered = chosen.map(|work| work.recovered);

        if let Some(own) = latest.iter().find(|trail| self.is_own(trail)) {
            let _ = trails.update(&own.session, |own| own.briefed = Some(Timestamp::now()));
        }
        Ok(observed)
    }

    fn recorded_checks(&self, request: &Resume, feature: Option<&str>) -> Result<Vec<Check>> {
        let mut recorded = self.inspect_again(|cx| checks::latest(cx, feature))?;
        if request.checks_drift() && self.caller.at.is_none() {
            checks::compare(&self.project, &mut recorded);
        }

        recorded.retain(|it| !(it.is_of_other_work && it.check.stale));
        Ok(recorded.into_iter().map(|it| it.check).collect())
    }

    /// Adds the tests and builds that sessions ran, where those are a command's latest result.
    fn add_seen_checks(
        &self,
        trails: &Trails,
        latest: &[Trail],
        request: &Resume,
        checks: &mut Vec<Check>,
    ) {
        let branch = self.branch_key();
        let on_this_branch = latest.iter().filter(|trail| trail.branch == branch);

        for trail in on_this_branch.take(SESSIONS_WITH_CHECKS) {
            for mut seen in Trails::seen_checks(trail) {
                let is_superseded = |it: &Check| it.command == seen.command && it.time >= seen.time;
                if checks.iter().any(is_superseded) {
                    continue;
                }
                if request.checks_drift() {
                    trails.compare_seen_check(&mut seen, trail);
                }
                checks.retain(|earlier| earlier.command != seen.command);
                checks.push(seen);
            }
        }

        // What was recorded, and what failed, gives way last.
        checks.sort_by_key(|check| (check.seen, check.exit_code == 0, Reverse(check.time)));
        checks.truncate(MOST_CHECKS);
        checks.sort_by_key(|check| Reverse(check.time));
    }
}
