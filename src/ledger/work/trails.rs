//! Making trails from transcripts, and a handoff from a trail.

use crate::error::{Error, Result};
use crate::event::Timestamp;
use crate::ledger::{Ledger, Receipt};
use crate::model::handoff::NewHandoff;
use crate::model::trail::EndedBy;
use crate::prompt::shared_trail;
use crate::query::resume::Resume;
use crate::trail::{ImportedSession, Trails};

impl Ledger {
    /// Makes trails from this project's latest transcripts in each host's usual folder.
    pub fn import_sessions(&self, dry_run: bool) -> Result<Vec<ImportedSession>> {
        self.require_trails()?.import(&self.branch_key(), dry_run)
    }

    /// Records as a handoff what was seen of a session: the one whose id starts with `session`, else
    /// the one that `resume` recovers. `amend` may change the handoff first.
    ///
    /// The user's words are then in the ledger for good, and go wherever it is synced.
    pub fn write_recovered(
        &self,
        session: Option<&str>,
        amend: impl FnOnce(NewHandoff) -> NewHandoff,
    ) -> Result<Receipt> {
        let trails = self.require_trails()?;
        let mut request = Resume::new();
        if let Some(session) = session {
            request = request.recovered(session);
        }

        let found = self.choose_work(&trails, &mut trails.latest(), &request)?;
        let Some(work) = found.chosen else {
            return Err(Error::not_found(
                "no session here has left work that no handoff tells of",
                "see `handoff status`, or take in earlier sessions with `handoff import --sessions`",
            ));
        };
        let recovered = &work.recovered;
        if recovered.ended_by == EndedBy::Running && session.is_none() {
            return Err(Error::refused(
                format!("session {} is still running", recovered.session_id),
                "wait for it to end, or name it after --recovered",
            ));
        }

        // Every session is briefed on the latest feature, whatever it is then asked to do. So that
        // feature counts only if the session went on with it.
        let place = &work.stretch.place;
        let goes_on = recovered.main_request.is_none() || recovered.follows_a_handoff;
        let mut feature = place.written_feature.as_deref();
        if feature.is_none() && goes_on {
            feature = place.briefed_feature.as_deref();
        }

        let handoff = shared_trail::as_a_handoff(recovered, feature);
        let receipt = self.write(&amend(handoff))?;

        // If this is not noted, the next brief only tells of the work twice.
        for session in recovered.continues.iter().chain([&recovered.session_id]) {
            let _ = trails.update(session, |trail| trail.handed_off = Some(Timestamp::now()));
        }
        Ok(receipt)
    }

    fn require_trails(&self) -> Result<Trails<'_>> {
        self.refuse_the_past()?;
        self.trails().ok_or_else(|| {
            Error::refused(
                "trails are turned off",
                "take `trails = false` out of [hooks] in .handoff/config.toml",
            )
        })
    }
}
