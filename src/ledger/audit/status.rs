//! The ledger at a glance.

use crate::error::Result;
use crate::ledger::{Inputs, Ledger};
use crate::model::feature::FeatureState;
use crate::model::trail::EndedBy;
use crate::query::loose;
use crate::query::overview::{self, Overview};
use crate::query::resume::Resume;

impl Ledger {
    /// Names the store, and lists what is open in one feature or in all.
    pub fn status(&self, feature: Option<&str>) -> Result<Overview> {
        let mut overview = self.status_without_trails(feature)?;

        if let Some(trails) = self.trails() {
            let works = self.works(&trails, &mut trails.latest(), true, |_| true)?;
            overview.sessions = works.iter().map(|work| work.in_a_line()).collect();
        }
        overview
            .sessions
            .retain(|it| feature.is_none() || it.feature.as_deref() == feature);

        // A session that is still running has not left its changes.
        let is_running = |session: &Option<String>| {
            let mut sessions = overview.sessions.iter();
            sessions.any(|it| {
                it.ended_by == EndedBy::Running && Some(&it.session_id) == session.as_ref()
            })
        };
        overview
            .loose_changes
            .take_if(|loose| is_running(&loose.session_id));
        Ok(overview)
    }

    pub(super) fn status_without_trails(&self, feature: Option<&str>) -> Result<Overview> {
        let mut request = Resume::new().bounded(true);
        if let Some(feature) = feature {
            request = request.feature(feature);
        }
        let current = self.resume_here(&request, |_, error| error);

        // A question may have been answered in its role's file.
        let inputs = Inputs::none().and_roles_of(|cx| overview::features_that_ask(cx, feature));
        let (mut overview, noted) = self.inspect_after_edits(&inputs, |cx| {
            let overview = Overview {
                unsynced: self.unsynced(cx.snapshot)?,
                ..overview::overview(cx, feature)?
            };
            Ok((overview, loose::noted_here(cx)))
        })?;
        overview.loose_changes = self.still_loose(noted).into_iter().next();
        overview.spare_missing = self.store.lacks_its_spare()?;

        if let Ok(current) = current
            && current.feature_state == FeatureState::Open
        {
            overview.current_feature = Some(current.handoff.feature);
            overview.drift = current.drift;
        }
        Ok(overview)
    }
}
