//! One pass over the whole log, and what is made of it.

use super::checkpoint::Checkpoint;
use super::findings::Audit;
use super::links;
use super::scan::Scan;
use crate::error::{Error, Result};
use crate::seam;
use crate::store::erase::Eraser;
use crate::store::head;
use crate::store::listing::Listing;
use crate::store::place::Store;
use crate::store::reader::{ATTEMPTS, keeps_changing};

const TASK: &str = "verifying";

impl Store {
    /// Verifies the whole log. `against` is a checkpoint to hold it against, and that one's name.
    pub fn audit(&self, against: Option<(&Checkpoint, &str)>) -> Result<Audit> {
        let (scan, listing) = self.scan()?;
        let broken_promises = match against {
            Some((checkpoint, name)) => checkpoint.problems(&scan, name),
            None => Vec::new(),
        };

        let mut audit = links::check(scan, &listing);
        audit.report.ok &= broken_promises.is_empty();
        audit.report.problems.extend(broken_promises);

        if let Some(eraser) = self.unfinished_eraser() {
            let command = match eraser {
                Eraser::Redact => "the same `handoff redact`",
                Eraser::Sync => "`handoff sync`",
            };
            audit.report.notes.push(format!(
                "a redaction has not finished, so its text may still be on disk; unless it is \
                 running now, run {command} again"
            ));
        }
        Ok(audit)
    }

    pub fn checkpoint(&self) -> Result<Checkpoint> {
        let (scan, listing) = self.scan()?;
        let checkpoint = Checkpoint::of(&scan);

        if !links::check(scan, &listing).report.ok {
            let cause = "the ledger is damaged, so no checkpoint is made of it";
            return Err(Error::damaged(cause));
        }
        Ok(checkpoint)
    }

    /// A scan that a rewrite got in the way of has read parts of two files, and would call that
    /// damage. So it is thrown away, and made again.
    fn scan(&self) -> Result<(Scan, Listing)> {
        for _ in 0..ATTEMPTS {
            // The count is read first, as it is written after the events that it counts.
            let received_count = head::received_count(self.layout());
            let listing = self.list()?;
            seam::pause("before verifying");

            let scanned = self.scan_files(&listing, received_count);
            // A repair lowers the count after its rewrite.
            if listing.is_current() && head::received_count(self.layout()) >= received_count {
                return Ok((scanned?, listing));
            }
        }
        Err(keeps_changing())
    }

    fn scan_files(&self, listing: &Listing, received_count: u64) -> Result<Scan> {
        let mut scan = Scan {
            received_count,
            ..Scan::default()
        };
        let observer = self.observer();
        let total = listing.files.iter().map(|file| file.length).sum();

        let mut done = 0;
        for (position, file) in listing.files.iter().enumerate() {
            scan.read(position, file, |at| {
                observer.progress(TASK, done + at, total);
            })?;
            done += file.length;
        }

        observer.progress(TASK, total, total);
        Ok(scan)
    }
}
