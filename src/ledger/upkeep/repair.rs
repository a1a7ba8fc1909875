//! Finding damage, and putting the log in order again.

use serde::Serialize;

use crate::error::{Error, Result};
use crate::event::Hash;
use crate::ledger::transaction::Transaction;
use crate::ledger::{Inputs, Ledger, SyncRequest};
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

    /// `checkpoint` is one to hold the ledger against, and what to call it.
    pub(super) fn verify_against(
        &self,
        checkpoint: Option<(&Checkpoint, &str)>,
    ) -> Result<Verification> {
        self.refuse_the_past()?;
        self.join_shared_folder();
        self.store.recover()?;

        let report = self.store.audit(checkpoint)?.report;
        if !report.ok {
            // The cache may hold what the damaged lines used to say.
            let _ = self.store.discard_cache();
        }
        Ok(report)
    }

    /// Sets damaged lines aside, keeps every intact event and records the gaps, so that the log
    /// verifies. What is lost is then refilled from the remotes that this store has synced with.
    pub fn repair(&self) -> Result<Repair> {
        self.repair_and_refill(None)
    }

    /// As [`repair`](Self::repair), refilling from this remote.
    pub fn repair_from(&self, remote: &SyncRequest) -> Result<Repair> {
        self.repair_and_refill(Some(remote))
    }

    fn repair_and_refill(&self, remote: Option<&SyncRequest>) -> Result<Repair> {
        let mut repair = Repair::default();
        if !self.is_empty(&Inputs::none())? {
            repair = self.with_lock(&Inputs::none(), |transaction| self.repair_log(transaction))?;
        }

        repair.refilled = self.refill(remote)?;
        if repair.refilled > 0 {
            repair.gaps = self.store.audit(None)?.lost;
        }
        Ok(repair)
    }

    fn repair_log(&self, transaction: &mut Transaction) -> Result<Repair> {
        let mut audit = self.store.audit(None)?;
        if audit.report.ok {
            return Ok(Repair::default());
        }
        let problems = std::mem::take(&mut audit.report.problems);

        let writer = transaction.writer();
        if !writer.can_rewrite()? {
            let cause = "the store cannot be written from here";
            return Err(Error::refused(cause, "run this outside the sandbox"));
        }

        if writer.split_joined_lines(&audit)? > 0 {
            audit = self.store.audit(None)?;
        }

        // The cache may be from before the damage, and the repair's event must not build on it.
        writer.reload()?;
        let displaced = writer.set_bad_lines_aside(&audit)?;

        // This is recorded first, so that after a crash the damage is still there to be repaired.
        let repaired = LedgerRepaired {
            lines_set_aside: audit.bad_lines.values().map(Vec::len).sum(),
            gaps: audit.gaps.clone(),
        };
        let receipt = transaction.record(Draft::new(None, &repaired))?;
        transaction.writer().mend(&audit)?;

        Ok(Repair {
            hash: Some(receipt.hash),
            problems,
            lines_set_aside: repaired.lines_set_aside,
            displaced: displaced
                .iter()
                .map(|it| it.display().to_string())
                .collect(),
            gaps: repaired.gaps,
            refilled: 0,
        })
    }
}
