//! Finding damage, and putting the log in order again.

use serde::Serialize;

use super::{Ledger, SyncRequest};
use crate::error::Result;
use crate::event::Hash;
use crate::model::Draft;
use crate::model::correction::{Gap, LedgerRepaired};
use crate::store::verify::{Checkpoint, Problem, Verification};

/// What a repair did.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Repair {
    /// The event that records it; none if nothing was damaged.
    pub hash: Option<Hash>,
    /// The damage that was found.
    pub problems: Vec<Problem>,
    /// How many lines were taken out of the log.
    pub lines_set_aside: usize,
    /// The files that hold those lines now.
    pub displaced: Vec<String>,
    /// How many events came back from remotes.
    pub refilled: usize,
    /// The events that are lost.
    pub gaps: Vec<Gap>,
}

impl Ledger {
    /// Checks every hash and link in the log. Damage is part of the result, not an error.
    pub fn verify(&self) -> Result<Verification> {
        self.verify_against(None)
    }

    pub(super) fn verify_against(
        &self,
        checkpoint: Option<(&Checkpoint, &str)>,
    ) -> Result<Verification> {
        self.refuse_the_past()?;
        self.join_shared_folder();
        self.store.restore_if_deleted()?;
        let report = self.store.audit(checkpoint)?.report;
        if !report.ok {
            // It may hold what the damaged lines used to say.
            let _ = self.store.discard_cache();
        }
        Ok(report)
    }

    /// Sets damaged lines aside, keeps every intact event and records the gaps, so that the log verifies.
    /// What is lost is then refilled from the remotes that this store has synced with.
    pub fn repair(&self) -> Result<Repair> {
        self.repair_and_refill(None)
    }

    /// As [`repair`](Self::repair), refilling from this remote.
    pub fn repair_from(&self, remote: &SyncRequest) -> Result<Repair> {
        self.repair_and_refill(Some(remote))
    }

    fn repair_and_refill(&self, remote: Option<&SyncRequest>) -> Result<Repair> {
        let mut repair = self.mend()?;
        repair.refilled = self.refill(remote)?;
        if repair.refilled > 0 {
            repair.gaps = self.store.audit(None)?.lost;
        }
        Ok(repair)
    }

    fn mend(&self) -> Result<Repair> {
        self.transact(|work| {
            let mut audit = self.store.audit(None)?;
            if audit.report.ok {
                return Ok(Repair::default());
            }
            if self.store.is_annexed() {
                return Err(crate::Error::refused(
                    "the store cannot be written from here",
                    "run this outside the sandbox",
                ));
            }
            let problems = std::mem::take(&mut audit.report.problems);
            if work.session.get_mut().split_joined_lines(&audit)? {
                audit = self.store.audit(None)?;
            }
            work.session.get_mut().reload()?;
            let displaced = self.store.set_aside_bad_lines(&audit)?;
            let lines_set_aside = audit.bad_lines.values().map(Vec::len).sum();
            // Recorded first: after a crash from here on, the damage is still there to be repaired.
            let event = work.record(Draft::new(
                None,
                &LedgerRepaired {
                    lines_set_aside,
                    gaps: audit.gaps.clone(),
                },
            ))?;
            work.commit()?;
            work.session.get_mut().mend(&audit)?;
            Ok(Repair {
                hash: Some(event.hash()),
                problems,
                lines_set_aside,
                displaced: displaced
                    .iter()
                    .map(|path| path.display().to_string())
                    .collect(),
                gaps: audit.gaps,
                refilled: 0,
            })
        })
    }
}
