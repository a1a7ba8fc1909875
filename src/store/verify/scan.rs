//! The pass over every line, which gathers runs of events that link up.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use super::findings::ProblemKind;
use super::verdicts::{self, CheckedLine, Damage, Link, Meaning, Verdict};
use crate::error::{IoContext, Result};
use crate::event::{ChainId, Hash};
use crate::model::correction::Gap;
use crate::store::log_file::LogFile;

const LINES_PER_PROGRESS_REPORT: u64 = 16_384;

/// A line of one of the listed files.
#[derive(Debug, Clone)]
pub struct Spot {
    /// The file's position in the listing.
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
        let index = usize::try_from(seq.checked_sub(self.first_seq)?).ok()?;
        self.hashes.get(index).copied()
    }

    pub fn holds(&self, seq: u64, hash: Hash) -> bool {
        self.hash_at(seq) == Some(hash)
    }

    fn is_continued_by(&self, link: &Link) -> bool {
        self.last_seq() + 1 == link.seq && self.hashes.last() == link.prev.as_ref()
    }
}

pub struct BadLine {
    pub spot: Spot,
    pub damage: Damage,
}

/// An event without its body, which only a redaction may take away.
pub struct NullBody {
    pub spot: Spot,
    pub hash: Hash,
    pub chain: ChainId,
    pub seq: u64,
}

#[derive(Default)]
pub struct Scan {
    pub runs: Vec<Run>,
    pub bad_lines: Vec<BadLine>,
    pub null_bodies: Vec<NullBody>,
    pub redacted: HashSet<Hash>,
    pub repaired: Vec<Gap>,
    pub torn_files: Vec<usize>,
    pub line_counts: Vec<u64>,
    /// How many events the store says that it has received.
    pub received_count: u64,
}

impl Scan {
    /// Adds the file at this position of the listing. `progress` is told how many bytes are done.
    pub fn read(&mut self, position: usize, file: &LogFile, progress: impl Fn(u64)) -> Result<()> {
        let mut file_scan = FileScan {
            first_run: self.runs.len(),
            scan: self,
            position,
            is_chain_file: file.chain().is_some(),
            line_count: 0,
            open_runs: HashMap::new(),
            seen: HashSet::new(),
        };

        let visit = |line: CheckedLine| {
            if (file_scan.line_count + 1).is_multiple_of(LINES_PER_PROGRESS_REPORT) {
                progress(line.span.end);
            }
            file_scan.add_line(line);
        };
        verdicts::check_lines(file, visit).doing("read", &file.path)?;

        let line_count = file_scan.line_count;
        self.line_counts.push(line_count);
        Ok(())
    }

    /// Each chain's runs, in the order in which they were read.
    pub fn runs_by_chain(&self) -> BTreeMap<ChainId, Vec<&Run>> {
        let mut chains: BTreeMap<ChainId, Vec<&Run>> = BTreeMap::new();
        for run in &self.runs {
            chains.entry(run.chain).or_default().push(run);
        }
        chains
    }
}

/// A scan, while it is in one file.
struct FileScan<'a> {
    scan: &'a mut Scan,
    position: usize,
    is_chain_file: bool,
    line_count: u64,
    /// Where this file's runs start among the scan's.
    first_run: usize,
    /// Where each chain's latest run in this file is among the scan's.
    open_runs: HashMap<ChainId, usize>,
    /// The file's hashes so far. It stays empty for as long as the file is a single run.
    seen: HashSet<Hash>,
}

impl FileScan<'_> {
    fn add_line(&mut self, line: CheckedLine) {
        let spot = Spot {
            file: self.position,
            line: self.line_count + 1,
            span: line.span,
        };

        match line.verdict {
            Verdict::Blank => {}
            Verdict::Intact(link) => self.add_event(spot, link),
            Verdict::Bad(damage) => self.scan.bad_lines.push(BadLine { spot, damage }),
            Verdict::Torn => {
                // An unfinished line is not counted.
                self.scan.torn_files.push(self.position);
                return;
            }
        }
        self.line_count += 1;
    }

    fn add_event(&mut self, spot: Spot, link: Link) {
        let open_run = self.open_runs.get(&link.chain).copied();
        let continued = open_run.filter(|run| self.scan.runs[*run].is_continued_by(&link));

        // Only a file that has gone wrong pays for remembering every hash.
        let has_gone_wrong = continued.is_none() || !self.seen.is_empty();
        if self.is_chain_file && has_gone_wrong && !self.remember(link.hash) {
            let damage = Damage {
                kind: ProblemKind::Inserted,
                message: format!("the line repeats event {}", link.hash.short()),
                claims: None,
            };
            self.scan.bad_lines.push(BadLine { spot, damage });
            return;
        }

        let index = match continued {
            Some(index) => index,
            None => self.start_run(&spot, &link),
        };
        let run = &mut self.scan.runs[index];
        run.hashes.push(link.hash);
        run.last_line = spot.line;

        self.record_meaning(spot, link);
    }

    /// Says whether the hash is new to this file.
    fn remember(&mut self, hash: Hash) -> bool {
        let runs = &self.scan.runs[self.first_run..];
        if runs.is_empty() {
            return true;
        }

        if self.seen.is_empty() {
            self.seen.extend(runs.iter().flat_map(|run| &run.hashes));
        }
        self.seen.insert(hash)
    }

    /// Adds an empty run for this event to begin, and gives its index.
    fn start_run(&mut self, spot: &Spot, link: &Link) -> usize {
        let index = self.scan.runs.len();
        self.open_runs.insert(link.chain, index);
        self.scan.runs.push(Run {
            chain: link.chain,
            start: spot.clone(),
            last_line: spot.line,
            first_seq: link.seq,
            prev: link.prev,
            hashes: Vec::new(),
        });
        index
    }

    fn record_meaning(&mut self, spot: Spot, link: Link) {
        match link.meaning {
            Meaning::Ordinary => {}
            Meaning::NoBody => self.scan.null_bodies.push(NullBody {
                spot,
                hash: link.hash,
                chain: link.chain,
                seq: link.seq,
            }),
            Meaning::Redacts(target) => {
                self.scan.redacted.insert(target);
            }
            Meaning::Repairs(gaps) => self.scan.repaired.extend(gaps),
        }
    }
}
