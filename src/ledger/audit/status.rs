//! The ledger at a glance.

use crate::error::Result;
use crate::ledger::{Inputs, Ledger};
use crate::model::feature::FeatureState;
use crate::model::trail::{EndedBy, OtherSession};
use crate::query::checks::Comparer;
use crate::query::loose;
use crate::query::obstacles::UnsettledCheck;
use crate::query::overview::{self, Overview};
use crate::query::resume::Resume;
use crate::query::stages::{named_views, unshipped};

impl Ledger {
    /// Names the store, and lists what is open in one feature or in all.
    pub fn status(&self, feature: Option<&str>) -> Result<Overview> {
        let mut request = Resume::new().bounded(true);
        if let Some(feature) = feature {
            request = request.feature(feature);
        }
        let current = self.resume_here(&request, |_, error| error);

        // A question may have been answered in its role's file.
        let inputs = Inputs::none().and_roles_of(|cx| overview::features_that_ask(cx, feature));
        let (mut overview, noted, views) = self.inspect_after_edits(&inputs, |cx| {
            let overview = Overview {
                unsynced: self.unsynced(cx.snapshot)?,
                ..overview::overview(cx, feature)?
            };
            Ok((
                overview,
                loose::all_noted_here(cx),
                named_views(cx.snapshot),
            ))
        })?;

        overview.spare_missing = self.store.lacks_its_spare()?;
        self.keep_unsettled(&mut overview.checks, views);
        overview.sessions = self.sessions_with_work(feature)?;
        self.add_other_worktrees(&mut overview, feature)?;

        // A session that is still running has not left its changes.
        let mut loose = self.still_loose(noted).into_iter().filter(|changes| {
            let mut sessions = overview.sessions.iter();
            !sessions.any(|it| {
                it.ended_by == EndedBy::Running
                    && Some(&it.session_id) == changes.session_id.as_ref()
            })
        });
        overview.loose_changes = loose.next();
        overview.earlier_loose_changes = loose.collect();

        if let Ok(current) = current
            && current.feature_state == FeatureState::Open
        {
            overview.current_handoff_time = Some(current.handoff.time);
            overview.current_feature = Some(current.handoff.feature);
            overview.drift = current.drift;
        }
        Ok(overview)
    }

    /// Leaves out the checks that passed, and still hold.
    fn keep_unsettled(&self, checks: &mut Vec<UnsettledCheck>, views: Vec<String>) {
        let mut comparer = Comparer::new(&self.project, views);
        for unsettled in checks.iter_mut() {
            if let Some(tree) = unsettled.tree.take() {
                comparer.compare(&mut unsettled.check, &tree);
            }
        }
        checks.retain(|it| it.check.exit_code != 0 || it.check.stale);
    }

    fn add_other_worktrees(&self, overview: &mut Overview, feature: Option<&str>) -> Result<()> {
        for root in self.project.sibling_roots() {
            // A worktree that cannot be read is no reason to say nothing of this one.
            let Ok(Some(there)) = self.seen_from(&root) else {
                continue;
            };
            for session in there.sessions_with_work(feature)? {
                overview.sessions_elsewhere.push((root.clone(), session));
            }

            for closed in there.inspect_again(|cx| Ok(unshipped(cx)))? {
                let is_listed = overview
                    .unshipped
                    .iter()
                    .any(|it| it.feature == closed.feature);
                if !is_listed && feature.is_none_or(|name| name == closed.feature) {
                    overview.unshipped_elsewhere.push((root.clone(), closed));
                }
            }
        }
        Ok(())
    }

    /// The sessions in this worktree that are running, or that left work with no handoff.
    fn sessions_with_work(&self, feature: Option<&str>) -> Result<Vec<OtherSession>> {
        let Some(trails) = self.trails() else {
            return Ok(Vec::new());
        };
        let works = self.works(&trails, &mut trails.all(), true, |_| true)?;

        let mut sessions: Vec<_> = works.iter().map(|work| work.in_a_line()).collect();
        sessions.retain(|it| feature.is_none() || it.feature.as_deref() == feature);
        Ok(sessions)
    }
}
