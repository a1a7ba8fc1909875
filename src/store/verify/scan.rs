//! The pass over every line, which gathers runs of events that link up.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::findings::ProblemKind;
use super::verdicts::{self, Link, Meaning, Verdict};
use crate::error::{IoContext, Result};
use crate::event::{ChainId, Hash};
use crate::model::correction::Gap;
use crate::store::log_file::LogFile;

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
        self.hashes
            .get(usize::try_from(seq.checked_sub(self.first_seq)?).ok()?)
            .copied()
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
        let mut open_runs = HashMap::new();
        let mut seen = HashSet::new();
        let first_run = self.runs.len();
        let mut number = 0;
        let visit = |span: Range<u64>, verdict: Verdict| {
            number += 1;
            if number % 16_384 == 0 {
                progress(span.end);
            }
            let spot = Spot {
                file: index,
                line: number,
                span,
            };
            let link = match verdict {
                Verdict::Intact(link) => link,
                Verdict::Blank => return,
                Verdict::Torn => {
                    number -= 1;
                    return self.torn_files.push(index);
                }
                Verdict::Bad {
                    kind,
                    message,
                    claims,
                } => {
                    return self.bad_lines.push(BadLine {
                        spot,
                        kind,
                        message,
                        claims,
                    });
                }
            };
            let extended = open_runs.get(&link.chain).copied().filter(|run: &usize| {
                self.runs[*run].last_seq() + 1 == link.seq
                    && self.runs[*run].hashes.last() == link.prev.as_ref()
            });
            // Only a file that has gone wrong pays for remembering every hash.
            if (extended.is_none() || !seen.is_empty())
                && self.runs.len() > first_run
                && file.chain().is_some()
            {
                if seen.is_empty() {
                    seen.extend(self.runs[first_run..].iter().flat_map(|run| &run.hashes));
                }
                if !seen.insert(link.hash) {
                    let message = format!("the line repeats event {}", link.hash.short());
                    return self.bad_lines.push(BadLine {
                        spot,
                        kind: ProblemKind::Inserted,
                        message,
                        claims: None,
                    });
                }
            }
            let Link {
                hash,
                chain,
                seq,
                prev,
                meaning,
            } = link;
            match meaning {
                Meaning::Ordinary => {}
                Meaning::NoBody => self.null_bodies.push((spot.clone(), hash, chain, seq)),
                Meaning::Redacts(target) => _ = self.redacted.insert(target),
                Meaning::Repairs(gaps) => self.repaired.extend(gaps),
            }
            let run = extended.unwrap_or_else(|| {
                open_runs.insert(chain, self.runs.len());
                self.runs.push(Run {
                    chain,
                    start: spot,
                    last_line: 0,
                    first_seq: seq,
                    prev,
                    hashes: Vec::new(),
                });
                self.runs.len() - 1
            });
            self.runs[run].hashes.push(hash);
            self.runs[run].last_line = number;
        };
        verdicts::each(file, visit).doing("read", &file.path)?;
        self.line_counts.push(number);
        Ok(())
    }
}
