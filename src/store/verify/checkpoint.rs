//! A checkpoint: a small statement of every chain's heads, against which the ledger can be held later.

use std::collections::{BTreeMap, HashSet};
use std::fmt;

use super::findings::{Problem, ProblemKind};
use super::scan::{Run, Scan};
use crate::event::{ChainId, Hash, Timestamp};

const TITLE: &str = "handoff-ledger checkpoint 1";

/// An event that no other follows, and how far back its links lead.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Reach {
    chain: ChainId,
    first: u64,
    last: u64,
    hash: Hash,
}

pub struct Checkpoint {
    pub time: Timestamp,
    heads: Vec<Reach>,
}

fn by_chain(scan: &Scan) -> BTreeMap<ChainId, Vec<&Run>> {
    let mut chains = BTreeMap::<_, Vec<_>>::new();
    scan.runs
        .iter()
        .for_each(|run| chains.entry(run.chain).or_default().push(run));
    chains
}

/// The lowest `seq` to which unbroken links lead from this event; `None` if it is not there.
fn first_reached(runs: &[&Run], seq: u64, hash: Hash) -> Option<u64> {
    let holding = |seq, hash| {
        runs.iter()
            .filter(|run| run.hash_at(seq) == Some(hash))
            .min_by_key(|run| run.first_seq)
    };
    std::iter::successors(holding(seq, hash), |run| {
        holding(run.first_seq - 1, run.prev?)
    })
    .last()
    .map(|run| run.first_seq)
}

impl Checkpoint {
    pub(super) fn of(scan: &Scan) -> Self {
        let mut heads = Vec::new();
        for (chain, runs) in by_chain(scan) {
            let followed: HashSet<_> = runs.iter().filter_map(|run| run.prev).collect();
            let ends = runs
                .iter()
                .filter_map(|run| Some((run.last_seq(), *run.hashes.last()?)));
            let is_head = |(seq, hash): &(u64, Hash)| {
                !followed.contains(hash)
                    && !runs
                        .iter()
                        .any(|run| run.last_seq() > *seq && run.hash_at(*seq) == Some(*hash))
            };
            heads.extend(ends.filter(is_head).filter_map(|(last, hash)| {
                Some(Reach {
                    chain,
                    first: first_reached(&runs, last, hash)?,
                    last,
                    hash,
                })
            }));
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
        lines.next().filter(|line| *line == TITLE).ok_or(1_usize)?;
        let time = lines
            .next()
            .and_then(|line| Timestamp::from_written(line.strip_prefix("time ")?))
            .ok_or(2_usize)?;
        let count = lines
            .next()
            .and_then(|line| line.strip_prefix("heads ")?.parse::<usize>().ok())
            .ok_or(3_usize)?;
        let reach = |line: &str| match line.split(' ').collect::<Vec<_>>()[..] {
            [chain, first, last, hash] => Some(Reach {
                chain: ChainId::from_hex(chain)?,
                first: first.parse().ok()?,
                last: last.parse().ok()?,
                hash: Hash::from_hex(hash)?,
            }),
            _ => None,
        };
        let heads: Vec<_> = lines
            .zip(4..)
            .map(|(line, number)| reach(line).ok_or(number))
            .collect::<Result<_, usize>>()?;
        if heads.len() == count {
            Ok(Self { time, heads })
        } else {
            Err(heads.len().min(count) + 4)
        }
    }

    /// What it covered that is no longer there. `name` is what the problems call it.
    pub(super) fn problems(&self, scan: &Scan, name: &str) -> Vec<Problem> {
        let chains = by_chain(scan);
        let judged = self.heads.iter().zip(4..).filter_map(
            |(
                Reach {
                    chain,
                    first,
                    last,
                    hash,
                },
                line,
            )| {
                let runs = chains.get(chain).map_or(&[][..], Vec::as_slice);
                let (kind, message) = match (
                    first_reached(runs, *last, *hash),
                    runs.iter().map(|run| run.last_seq()).max(),
                ) {
                    (Some(reached), _) if reached <= *first => return None,
                    (Some(reached), _) => (
                        ProblemKind::Deleted,
                        format!("chain {chain} has lost events before event {reached}"),
                    ),
                    (None, None) => (ProblemKind::Deleted, format!("chain {chain} is gone")),
                    (None, Some(end)) if end < *last => (
                        ProblemKind::Truncated,
                        format!("chain {chain} ends at event {end}, and had {last}"),
                    ),
                    (None, Some(_)) => (
                        ProblemKind::Edited,
                        format!("event {last} of chain {chain} is not the one that was there"),
                    ),
                };
                Some(Problem {
                    file: name.to_owned(),
                    line,
                    kind,
                    message,
                })
            },
        );
        judged.collect()
    }
}

impl fmt::Display for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "{TITLE}\ntime {}\nheads {}",
            self.time.to_rfc3339_seconds(),
            self.heads.len()
        )?;
        self.heads.iter().try_for_each(
            |Reach {
                 chain,
                 first,
                 last,
                 hash,
             }| writeln!(f, "{chain} {first} {last} {hash}"),
        )
    }
}
