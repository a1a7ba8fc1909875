//! The pass over every line: checks its hashes, and gathers runs of events that link up.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::ProblemKind;
use crate::error::{IoContext, Result};
use crate::event::{ChainId, Event, Hash, LineFault};
use crate::model::body_of;
use crate::model::upkeep::{EventRedacted, Gap, LedgerRepaired};
use crate::store::lines::Lines;
use crate::store::log_files::{LogFile, is_torn};

/// A line of one of the listed files.
#[derive(Debug, Clone)]
pub struct Spot {
    pub file: usize,
    pub line: u64,
    pub span: Range<u64>,
}

/// Events of one chain, each linked to the one before it, as they follow each other in one file.
pub struct Run {
    pub chain: ChainId,
    pub start: Spot,
    pub last_line: u64,
    pub first_seq: u64,
    pub prev: Option<Hash>,
    pub hashes: Vec<Hash>,
}

impl Run {
    pub fn last_seq(&self) -> u64 {
        self.first_seq + self.hashes.len() as u64 - 1
    }

    pub fn hash_at(&self, seq: u64) -> Option<Hash> {
        self.hashes.get(usize::try_from(seq.checked_sub(self.first_seq)?).ok()?).copied()
    }
}

pub struct BadLine {
    pub spot: Spot,
    pub kind: ProblemKind,
    pub message: String,
    /// The hash that the line opens with, which ties it to the gap that it leaves.
    pub claims: Option<Hash>,
}

#[derive(Default)]
pub struct Scan {
    pub runs: Vec<Run>,
    pub bad_lines: Vec<BadLine>,
    pub null_bodies: Vec<(Spot, Hash, ChainId, u64)>,
    pub redacted: HashSet<Hash>,
    pub repaired: Vec<Gap>,
    pub torn_files: Vec<usize>,
    pub line_counts: Vec<u64>,
    /// How many events the store says that it has received.
    pub received_count: u64,
}

impl Scan {
    pub fn read(&mut self, index: usize, file: &LogFile, progress: impl Fn(u64)) -> Result<()> {
        let mut lines = Lines::of_file(&file.path, 0..file.length);
        let mut open_runs = HashMap::new();
        let mut seen = HashSet::new();
        let first_run = self.runs.len();
        let mut number = 0;
        while let Some(line) = lines.next_line().doing("read", &file.path)? {
            number += 1;
            if number % 16_384 == 0 {
                progress(line.span.end);
            }
            if line.is_blank() {
                continue;
            }
            let spot = Spot { file: index, line: number, span: line.span.clone() };
            match Event::parse(line.content) {
                Ok(event) => {
                    let header = event.header();
                    let extended =
                        open_runs.get(&header.chain).map(|run: &usize| &self.runs[*run]).is_some_and(|run| {
                            run.last_seq() + 1 == header.seq && run.hashes.last() == header.prev.as_ref()
                        });
                    // Only a file that has gone wrong pays for remembering every hash.
                    if file.chain().is_some() && (!extended || !seen.is_empty()) && self.runs.len() > first_run {
                        if seen.is_empty() {
                            seen.extend(self.runs[first_run..].iter().flat_map(|run| &run.hashes));
                        }
                        if !seen.insert(event.hash()) {
                            let message = format!("the line repeats event {}", event.hash().short());
                            self.bad_lines.push(BadLine { spot, kind: ProblemKind::Inserted, message, claims: None });
                            continue;
                        }
                    }
                    self.note_meaning(&event, &spot);
                    if !extended {
                        open_runs.insert(header.chain, self.runs.len());
                        let (chain, first_seq, prev) = (header.chain, header.seq, header.prev);
                        self.runs.push(Run { chain, start: spot, last_line: 0, first_seq, prev, hashes: Vec::new() });
                    }
                    let run = &mut self.runs[open_runs[&header.chain]];
                    run.hashes.push(event.hash());
                    run.last_line = number;
                }
                Err(_) if is_torn(&line, file.length) => {
                    self.torn_files.push(index);
                    number -= 1;
                }
                Err(fault) => {
                    let kind = match fault {
                        LineFault::ConflictMarker => ProblemKind::ConflictMarker,
                        LineFault::NotAnEvent if memchr::memmem::find(line.content, b"\"digest\"").is_none() => {
                            ProblemKind::Inserted
                        }
                        _ => ProblemKind::Edited,
                    };
                    self.bad_lines.push(BadLine {
                        spot,
                        kind,
                        message: fault.to_string(),
                        claims: Event::claimed_hash(line.content),
                    });
                }
            }
        }
        self.line_counts.push(number);
        Ok(())
    }

    fn note_meaning(&mut self, event: &Event, spot: &Spot) {
        if event.body().is_none() {
            self.null_bodies.push((spot.clone(), event.hash(), event.header().chain, event.header().seq));
        } else if let Some(redaction) = body_of::<EventRedacted>(event) {
            self.redacted.insert(redaction.target);
        } else if let Some(repair) = body_of::<LedgerRepaired>(event) {
            self.repaired.extend(repair.gaps);
        }
    }
}
