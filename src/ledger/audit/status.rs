//! The ledger at a glance.

use crate::error::Result;
use crate::ledger::work::ChangesFrom;
use crate::ledger::{Inputs, Ledger};
use crate::model::feature::FeatureState;
use crate::model::oversight::LooseChanges;
use crate::model::trail::{EndedBy, OtherSession};
use crate::query::checks::Comparer;
use crate::query::loose;
use crate::query::obstacles::UnsettledCheck;
use crate::query::overview::{self, Overview};
use crate::query::resume::Resume;
use crate::query::stages::{named_views, unshipped};

/// What the ledger says, with all that is needed to check it against the working tree.
struct Loaded {
    overview: Overview,
    noted_changes: Vec<LooseChanges>,
    named_views: Vec<String>,
}

impl Ledger {
    /// Names the store, and lists what is open in one feature or in all.
    pub fn status(&self, feature: Option<&str>) -> Result<Overview> {
        let mut request = Resume::new().bounded(true);
        if let Some(feature) = feature {
            request = request.feature(feature);
        }
        let found = self.resume_without_sync(&request, |_, error| error);
        let current = found.map(|found| found.resumed);

        // A question may have been answered in its role's file.
        let inputs = Inputs::none().and_roles_of(|cx| overview::features_that_ask(cx, feature));
        let loaded = self.inspect_after_edits(&inputs, |cx| {
            let overview = Overview {
                unsynced: self.unsynced(cx.snapshot)?,
                ..overview::overview(cx, feature)?
            };
            Ok(Loaded {
                overview,
                noted_changes: loose::all_noted_here(cx),
                named_views: named_views(cx.snapshot),
            })
        })?;

        let mut overview = loaded.overview;
        overview.spare_missing = self.store.lacks_its_spare()?;
        self.keep_unsettled(&mut overview.checks, loaded.named_views);
        overview.sessions = self.sessions_with_work(feature)?;
        self.add_other_worktrees(&mut overview, feature)?;
        self.add_loose_changes(&mut overview, loaded.noted_changes);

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

    /// Adds those of the noted changes that are still in the working tree. A session that is still
    /// running has not left its changes, so the overview must have its sessions by now.
    fn add_loose_changes(&self, overview: &mut Overview, noted: Vec<LooseChanges>) {
        let mut loose = self.still_loose(noted);
        for session in &overview.sessions {
            if session.ended_by == EndedBy::Running {
                loose.retain(|changes| changes.session_id.as_ref() != Some(&session.session_id));
            }
        }

        let mut loose = loose.into_iter();
        overview.loose_changes = loose.next();
        overview.earlier_loose_changes = loose.collect();
    }

    /// Adds the sessions and the unshipped features of the repository's other worktrees.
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
        let works =
            self.works_without_handoff(&trails, &mut trails.all(), ChangesFrom::Git, |_| true)?;

        let mut sessions: Vec<_> = works.iter().map(|work| work.in_a_line()).collect();
        sessions.retain(|it| feature.is_none() || it.feature.as_deref() == feature);
        Ok(sessions)
    }
}
