//! Joining the ledger with what is seen on this machine: trails, and whether checks still hold.

use std::cmp::Reverse;

use super::sessions::no_trail;
use crate::error::Result;
use crate::event::Timestamp;
use crate::ledger::Ledger;
use crate::model::check::Check;
use crate::model::handoff::Resumed;
use crate::model::trail::{OtherSession, Recovered, Trail};
use crate::query::checks::{self, Comparer, MOST_CHECKS};
use crate::query::resume::Resume;
use crate::query::stages::named_views;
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
        let (recorded, views) =
            self.inspect_again(|cx| Ok((checks::latest(cx, feature)?, named_views(cx.snapshot))))?;
        let compares = request.checks_drift() && self.caller.at.is_none();
        let mut comparer = compares.then(|| Comparer::new(&self.project, views));

        let mut observed = Observed::default();
        for mut recorded in recorded {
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
        match (trails, request.named_session()) {
            (Some(trails), _) => {
                let latest = self.add_sessions(&trails, request, &mut observed)?;
                self.add_seen_checks(&trails, &latest, comparer, &mut observed.checks);
            }
            (None, Some(session)) => return Err(no_trail(session)),
            (None, None) => {}
        }
        Ok(observed)
    }

    /// Gives the latest trails.
    fn add_sessions(
        &self,
        trails: &Trails,
        request: &Resume,
        observed: &mut Observed,
    ) -> Result<Vec<Trail>> {
        let mut latest = trails.latest();
        let (chosen, others) = self.choose_work(trails, &mut latest, request)?;

        let (running, ended): (Vec<_>, Vec<_>) = others.iter().partition(|it| it.is_running());
        let shown = running
            .into_iter()
            .chain(ended.into_iter().take(OTHER_ENDED_SESSIONS));
        observed.other_sessions = shown.map(Work::in_a_line).collect();

        if let Some(Work { mut recovered, .. }) = chosen {
            recovered.was_named = request.named_session().is_some();
            recovered.gone = recovered.paths.clone();
            recovered
                .gone
                .retain(|path| self.project.root.join(path).symlink_metadata().is_err());
            observed.recovered = Some(recovered);
        }

        if let Some(own) = latest.iter().find(|trail| self.is_own(trail)) {
            let _ = trails.update(&own.session, |own| own.briefed = Some(Timestamp::now()));
        }
        Ok(latest)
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

        // What was recorded, and what failed, gives way last.
        checks.sort_by_key(|check| (check.seen, check.exit_code == 0, Reverse(check.time)));
        checks.truncate(MOST_CHECKS);
        checks.sort_by_key(|check| Reverse(check.time));
    }
}
