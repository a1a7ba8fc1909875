//! The ledger at a glance.

use crate::error::Result;
use crate::ledger::{Inputs, Ledger};
use crate::model::feature::FeatureState;
use crate::query::loose;
use crate::query::overview::{self, Overview};
use crate::query::resume::Resume;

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
