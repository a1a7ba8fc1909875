//! Checks every hash and link in the log, without the cache.

mod checkpoint;
mod links;
mod scan;
mod verdicts;

pub use checkpoint::Checkpoint;

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::path::PathBuf;

use serde::Serialize;

use super::Store;
use super::head::Tip;
use super::log_files::Listing;
use crate::error::{Error, Result};
use crate::event::ChainId;
use crate::model::correction::Gap;

/// What is wrong with a part of the log.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ProblemKind {
    /// A line no longer matches its hashes.
    Edited,
    /// Events are missing from a chain that this store held.
    Deleted,
    /// An event stands out of its chain's order.
    Reordered,
    /// A line is no event, or does not belong where it is.
    Inserted,
    /// A chain ends before its last acknowledged event.
    Truncated,
    /// A merge left a conflict marker.
    ConflictMarker,
}

impl ProblemKind {
    /// The kind's name, as in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Edited => "edited",
            Self::Deleted => "deleted",
            Self::Reordered => "reordered",
            Self::Inserted => "inserted",
            Self::Truncated => "truncated",
            Self::ConflictMarker => "conflict_marker",
        }
    }
}

/// Damage at one place in the log.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Problem {
    /// The file, from the store's folder.
    pub file: String,
    /// The line, from 1. For missing events it is the line where they should be.
    pub line: u64,
    /// What sort of damage it is.
    pub kind: ProblemKind,
    /// The details, in words.
    pub message: String,
}

/// The result of checking the whole log.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Verification {
    /// True if there are no problems.
    pub ok: bool,
    /// How many distinct events are intact.
    pub events: usize,
    /// How many chains they are in.
    pub chains: usize,
    /// The damage found, by file and line.
    pub problems: Vec<Problem>,
    /// What is no damage but worth knowing, such as a fork or a gap that a repair recorded.
    pub notes: Vec<String>,
}

/// A verification, with what a repair needs to know.
#[derive(Default)]
pub struct Audit {
    pub report: Verification,
    /// The lines to take out of each file, in order.
    pub bad_lines: BTreeMap<PathBuf, Vec<Range<u64>>>,
    /// Files whose intact lines must be put back in order.
    pub disordered: HashSet<PathBuf>,
    pub gaps: Vec<Gap>,
    /// The gaps that repairs have recorded, and that are still there.
    pub lost: Vec<Gap>,
    /// How many intact events are in the file of received ones.
    pub(super) received: u64,
    /// Each chain that has a problem, and its last intact event.
    pub(super) damaged_chains: BTreeMap<ChainId, Option<Tip>>,
}

impl Store {
    fn scan(&self) -> Result<(scan::Scan, Listing)> {
        // Read first, as it is written after the events that it counts.
        let mut scan = scan::Scan {
            received_count: self.received_count(),
            ..scan::Scan::default()
        };
        let listing = self.list()?;
        let total = listing.files.iter().map(|file| file.length).sum();
        let mut done = 0;
        for (index, file) in listing.files.iter().enumerate() {
            scan.read(index, file, |at| {
                self.observer.progress("verifying", done + at, total)
            })?;
            done += file.length;
        }
        self.observer.progress("verifying", total, total);
        Ok((scan, listing))
    }

    /// `against` is a checkpoint, and what to call it.
    pub fn audit(&self, against: Option<(&Checkpoint, &str)>) -> Result<Audit> {
        let (scan, listing) = self.scan()?;
        let broken = against
            .map(|(checkpoint, name)| checkpoint.problems(&scan, name))
            .unwrap_or_default();
        let mut audit = links::check(scan, &listing);
        audit.report.ok &= broken.is_empty();
        audit.report.problems.extend(broken);
        Ok(audit)
    }

    pub fn checkpoint(&self) -> Result<Checkpoint> {
        let (scan, listing) = self.scan()?;
        let checkpoint = Checkpoint::of(&scan);
        if links::check(scan, &listing).report.ok {
            Ok(checkpoint)
        } else {
            Err(Error::damaged(
                "the ledger is damaged, so no checkpoint is made of it",
            ))
        }
    }
}
