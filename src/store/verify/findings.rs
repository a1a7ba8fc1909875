//! What a verification finds.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::path::PathBuf;

use serde::Serialize;

use crate::event::ChainId;
use crate::model::correction::Gap;
use crate::store::head::Tip;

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
    /// The events that are missing or damaged, for a repair to record as lost.
    pub gaps: Vec<Gap>,
    /// The gaps that repairs have recorded, and that are still there.
    pub lost: Vec<Gap>,
    /// How many intact events are in the file of received ones.
    pub(in crate::store) received: u64,
    /// Each chain that has a problem, and its last intact event.
    pub(in crate::store) damaged_chains: BTreeMap<ChainId, Option<Tip>>,
}
