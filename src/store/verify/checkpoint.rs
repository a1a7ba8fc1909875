//! A checkpoint: a small statement of every chain's heads, to hold the ledger against later.

use std::collections::HashSet;
use std::fmt;

use super::findings::{Problem, ProblemKind};
use super::scan::{Run, Scan};
use crate::event::{ChainId, Hash, Timestamp};

const TITLE: &str = "handoff-ledger checkpoint 1";
/// The title, the time and the count of heads come before it.
const FIRST_HEAD_LINE: usize = 4;

/// An event that no other follows, and how far back its links lead.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Head {
    chain: ChainId,
    first: u64,
    last: u64,
    hash: Hash,
}

/// How the ledger falls short of a head.
struct Loss {
    kind: ProblemKind,
    message: String,
}

pub struct Checkpoint {
    pub time: Timestamp,
    heads: Vec<Head>,
}

impl Checkpoint {
    pub(super) fn of(scan: &Scan) -> Self {
        let mut heads = Vec::new();
        for runs in scan.runs_by_chain().values() {
            heads.extend(heads_of_chain(runs));
        }
        heads.sort();
        heads.dedup();

        Self {
            time: Timestamp::now(),
            heads,
        }
    }

    /// The checkpoint, or the number of the first line that is no part of one.
    pub fn parse(text: &str) -> Result<Self, usize> {
        let mut lines = text.trim_end().lines();
        if lines.next() != Some(TITLE) {
            return Err(1);
        }
        let Some(time) = lines.next().and_then(parse_time) else {
            return Err(2);
        };
        let Some(count) = lines.next().and_then(parse_count) else {
            return Err(3);
        };

        let mut heads = Vec::new();
        for (line, number) in lines.zip(FIRST_HEAD_LINE..) {
            heads.push(Head::parse(line).ok_or(number)?);
        }
        if heads.len() != count {
            return Err(FIRST_HEAD_LINE + heads.len().min(count));
        }
        Ok(Self { time, heads })
    }

    /// What it covered that is no longer there. `name` is what the problems call it.
    pub(super) fn problems(&self, scan: &Scan, name: &str) -> Vec<Problem> {
        let chains = scan.runs_by_chain();

        let mut problems = Vec::new();
        for (head, line) in self.heads.iter().zip(FIRST_HEAD_LINE as u64..) {
            let runs = chains.get(&head.chain).map(Vec::as_slice);
            if let Some(loss) = head.loss(runs.unwrap_or_default()) {
                problems.push(Problem {
                    file: name.to_owned(),
                    line,
                    kind: loss.kind,
                    message: loss.message,
                });
            }
        }
        problems
    }
}

impl fmt::Display for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{TITLE}")?;
        writeln!(f, "time {}", self.time.to_rfc3339_seconds())?;
        writeln!(f, "heads {}", self.heads.len())?;

        for head in &self.heads {
            writeln!(
                f,
                "{} {} {} {}",
                head.chain, head.first, head.last, head.hash
            )?;
        }
        Ok(())
    }
}

impl Head {
    fn parse(line: &str) -> Option<Self> {
        let words: Vec<_> = line.split(' ').collect();
        let [chain, first, last, hash] = words[..] else {
            return None;
        };

        Some(Self {
            chain: ChainId::from_hex(chain)?,
            first: first.parse().ok()?,
            last: last.parse().ok()?,
            hash: Hash::from_hex(hash)?,
        })
    }

    /// `runs` are what the ledger has of this head's chain now.
    fn loss(&self, runs: &[&Run]) -> Option<Loss> {
        let Self { chain, last, .. } = *self;

        if let Some(reached) = first_reached(runs, last, self.hash) {
            if reached <= self.first {
                return None;
            }
            return Some(Loss {
                kind: ProblemKind::Deleted,
                message: format!("chain {chain} has lost events before event {reached}"),
            });
        }

        let loss = match runs.iter().map(|run| run.last_seq()).max() {
            None => Loss {
                kind: ProblemKind::Deleted,
                message: format!("chain {chain} is gone"),
            },
            Some(end) if end < last => Loss {
                kind: ProblemKind::Truncated,
                message: format!("chain {chain} ends at event {end}, and had {last}"),
            },
            Some(_) => Loss {
                kind: ProblemKind::Edited,
                message: format!("event {last} of chain {chain} is not the one that was there"),
            },
        };
        Some(loss)
    }
}

fn parse_time(line: &str) -> Option<Timestamp> {
    Timestamp::from_written(line.strip_prefix("time ")?)
}

fn parse_count(line: &str) -> Option<usize> {
    line.strip_prefix("heads ")?.parse().ok()
}

/// A chain has more than one head where it forks or has a gap.
fn heads_of_chain(runs: &[&Run]) -> Vec<Head> {
    let followed: HashSet<_> = runs.iter().filter_map(|run| run.prev).collect();

    let mut heads = Vec::new();
    for run in runs {
        let last = run.last_seq();
        let Some(&hash) = run.hashes.last() else {
            continue;
        };

        let goes_further = |other: &&Run| other.last_seq() > last && other.holds(last, hash);
        if followed.contains(&hash) || runs.iter().any(goes_further) {
            continue;
        }

        if let Some(first) = first_reached(runs, last, hash) {
            heads.push(Head {
                chain: run.chain,
                first,
                last,
                hash,
            });
        }
    }
    heads
}

/// The lowest `seq` to which unbroken links lead from this event; `None` if it is not there.
fn first_reached(runs: &[&Run], seq: u64, hash: Hash) -> Option<u64> {
    let mut run = earliest_run_holding(runs, seq, hash)?;
    while let Some(prev) = run.prev
        && let Some(earlier) = earliest_run_holding(runs, run.first_seq - 1, prev)
    {
        run = earlier;
    }
    Some(run.first_seq)
}

fn earliest_run_holding<'a>(runs: &[&'a Run], seq: u64, hash: Hash) -> Option<&'a Run> {
    let holding = runs.iter().copied().filter(|run| run.holds(seq, hash));
    holding.min_by_key(|run| run.first_seq)
}
