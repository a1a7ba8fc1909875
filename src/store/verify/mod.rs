//! Checks every hash and link in the log, without the cache.

mod links;
mod scan;

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::path::PathBuf;

use serde::Serialize;

use super::Store;
use super::head::Tip;
use crate::error::Result;
use crate::event::ChainId;
use crate::model::upkeep::Gap;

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
    /// Each chain that has a problem, and its last intact event.
    pub(super) damaged_chains: BTreeMap<ChainId, Option<Tip>>,
}

impl Store {
    pub fn audit(&self) -> Result<Audit> {
        let listing = self.list()?;
        let mut scan = scan::Scan::default();
        let total = listing.files.iter().map(|file| file.length).sum();
        let mut done = 0;
        for (index, file) in listing.files.iter().enumerate() {
            scan.read(index, file, |at| self.observer.progress("verifying", done + at, total))?;
            done += file.length;
        }
        self.observer.progress("verifying", total, total);
        Ok(links::check(scan, &listing))
    }
}
