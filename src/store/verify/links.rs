//! Joins the runs that a scan found into chains, and judges what does not fit.

use std::collections::{BTreeMap, HashSet};

use super::findings::{Audit, Problem, ProblemKind};
use super::scan::{BadLine, Run, Scan};
use crate::event::{ChainId, Hash};
use crate::model::correction::Gap;
use crate::store::head::Tip;
use crate::store::layout::{RECEIVED, chain_file_name};
use crate::store::listing::Listing;
use crate::text::counted;

struct Judge<'a> {
    scan: &'a Scan,
    listing: &'a Listing,
    audit: Audit,
}

pub fn check(mut scan: Scan, listing: &Listing) -> Audit {
    let mut gaps = Vec::new();
    let erased: HashSet<_> = scan.null_bodies.iter().map(|(_, hash, ..)| *hash).collect();
    let unerased: HashSet<_> = scan.redacted.difference(&erased).collect();
    let held = scan
        .runs
        .iter()
        .filter(|_| !unerased.is_empty())
        .flat_map(|run| &run.hashes)
        .filter(|hash| unerased.contains(hash));
    let mut notes: Vec<_> = held
        .map(|hash| {
            format!(
                "event {0} is hidden but still on disk; finish with `handoff sync` or `handoff redact {0} --reason …`",
                hash.short()
            )
        })
        .collect();
    for (spot, hash, chain, seq) in std::mem::take(&mut scan.null_bodies) {
        if !scan.redacted.contains(&hash) && listing.files[spot.file].chain().is_none() {
            notes.push(format!(
                "event {} came without its text, and its redaction is pending",
                hash.short()
            ));
        } else if !scan.redacted.contains(&hash) {
            let message = "the body is null, and no redaction names it".to_owned();
            scan.bad_lines.push(BadLine {
                spot,
                kind: ProblemKind::Edited,
                message,
                claims: Some(hash),
            });
            gaps.push(Gap {
                chain,
                first: seq,
                last: seq,
            });
        }
    }
    scan.bad_lines
        .sort_by_key(|bad| (bad.spot.file, bad.spot.line));
    let mut chains: BTreeMap<ChainId, Vec<&Run>> = listing
        .heads
        .iter()
        .map(|head| (head.tip.chain, Vec::new()))
        .collect();
    scan.runs
        .iter()
        .for_each(|run| chains.entry(run.chain).or_default().push(run));

    let mut judge = Judge {
        scan: &scan,
        listing,
        audit: Audit {
            gaps,
            ..Audit::default()
        },
    };
    judge.bad_lines();
    judge.received();
    for (chain, runs) in &mut chains {
        let problems = judge.audit.report.problems.len();
        judge.file_order(*chain, runs);
        runs.sort_by_key(|run| run.first_seq);
        judge.links(*chain, runs);
        judge.end(*chain, runs);
        let has_bad_line = scan
            .bad_lines
            .iter()
            .any(|bad| listing.files[bad.spot.file].chain() == Some(*chain));
        if has_bad_line || judge.audit.report.problems.len() > problems {
            let tip = judge.last_intact(runs);
            judge.audit.damaged_chains.insert(*chain, tip);
        }
    }
    let mut audit = judge.audit;
    let torn = scan.torn_files.iter().map(|file| {
        format!(
            "log/{} ends in an unfinished line",
            listing.files[*file].cursor.name
        )
    });
    audit.report.notes.extend(torn.chain(notes));
    audit
        .report
        .problems
        .sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    audit.report.chains = chains.values().filter(|runs| !runs.is_empty()).count();
    audit.report.ok = audit.report.problems.is_empty();
    audit
}

impl Judge<'_> {
    fn problem(&mut self, name: &str, line: u64, kind: ProblemKind, message: String) {
        self.audit.report.problems.push(Problem {
            file: format!("log/{name}"),
            line,
            kind,
            message,
        });
    }

    fn problem_at(&mut self, run: &Run, kind: ProblemKind, message: String) {
        self.problem(
            &self.listing.files[run.start.file].cursor.name,
            run.start.line,
            kind,
            message,
        );
    }

    fn bad_lines(&mut self) {
        for bad in &self.scan.bad_lines {
            let file = &self.listing.files[bad.spot.file];
            self.problem(
                &file.cursor.name,
                bad.spot.line,
                bad.kind,
                bad.message.clone(),
            );
            self.audit
                .bad_lines
                .entry(file.path.clone())
                .or_default()
                .push(bad.spot.span.clone());
        }
    }

    /// A gap in a received chain is no damage, but an event that was received and is gone is.
    fn received(&mut self) {
        let file = self
            .listing
            .files
            .iter()
            .position(|file| file.cursor.name == RECEIVED);
        let runs = self
            .scan
            .runs
            .iter()
            .filter(|run| Some(run.start.file) == file);
        self.audit.received = runs.map(|run| run.hashes.len() as u64).sum();
        let damaged = self
            .scan
            .bad_lines
            .iter()
            .filter(|bad| Some(bad.spot.file) == file)
            .count() as u64;
        let missing = self
            .scan
            .received_count
            .saturating_sub(self.audit.received + damaged);
        if missing > 0 {
            let line = file.map_or(0, |file| self.scan.line_counts[file]) + 1;
            self.problem(
                RECEIVED,
                line,
                ProblemKind::Deleted,
                format!(
                    "{} received and then lost",
                    counted(missing as usize, "event")
                ),
            );
        }
    }

    /// In the file that a store wrote it to, a chain only goes forward.
    fn file_order(&mut self, chain: ChainId, runs: &[&Run]) {
        let own: Vec<_> = runs
            .iter()
            .filter(|run| self.listing.files[run.start.file].chain() == Some(chain))
            .collect();
        for pair in own
            .windows(2)
            .filter(|pair| pair[1].last_seq() < pair[0].first_seq)
        {
            let message = format!(
                "event {} of the chain comes after event {}",
                pair[1].first_seq,
                pair[0].last_seq()
            );
            self.problem_at(pair[1], ProblemKind::Reordered, message);
            self.audit
                .disordered
                .insert(self.listing.files[pair[1].start.file].path.clone());
        }
    }

    /// Counts the chain's events, and finds its gaps, forks and broken links. `runs` are by `seq`.
    fn links(&mut self, chain: ChainId, runs: &[&Run]) {
        let mut reaching: Vec<&Run> = Vec::new();
        let (mut covered, mut fork) = (0, None);
        for run in runs {
            reaching.retain(|earlier| earlier.last_seq() + 1 >= run.first_seq);
            let before = run.first_seq - 1;
            if before > covered {
                self.missing(
                    Gap {
                        chain,
                        first: covered + 1,
                        last: before,
                    },
                    run,
                );
            } else if before > 0
                && !reaching
                    .iter()
                    .any(|earlier| earlier.hash_at(before) == run.prev)
            {
                self.broken_link(
                    Gap {
                        chain,
                        first: before,
                        last: before,
                    },
                    run,
                );
            }
            let overlap = run.hashes.iter().zip(run.first_seq..=covered);
            let mut repeated = 0;
            for (hash, seq) in overlap {
                if reaching
                    .iter()
                    .any(|earlier| earlier.hash_at(seq) == Some(*hash))
                {
                    repeated += 1;
                } else {
                    fork = fork.or(Some(seq));
                }
            }
            self.audit.report.events += run.hashes.len() - repeated;
            covered = covered.max(run.last_seq());
            reaching.push(run);
        }
        self.audit.report.notes.extend(
            fork.map(|seq| format!("chain {chain} forks at event {seq}; both sides are kept")),
        );
    }

    fn was_held(&self, gap: Gap, run: &Run) -> bool {
        self.listing.files[run.start.file].chain() == Some(run.chain)
            || self
                .listing
                .heads
                .iter()
                .any(|head| head.tip.chain == run.chain && head.tip.seq >= gap.first)
    }

    /// Whether repairs have recorded every event of the gap as lost; if so, it becomes a note.
    fn excuse(&mut self, gap: Gap) -> bool {
        let mut recorded: Vec<_> = self
            .scan
            .repaired
            .iter()
            .filter(|known| known.chain == gap.chain)
            .collect();
        recorded.sort_by_key(|known| known.first);
        let reached = recorded.iter().fold(gap.first, |next, known| {
            if known.first <= next {
                next.max(known.last.saturating_add(1))
            } else {
                next
            }
        });
        if reached > gap.last {
            self.audit.lost.push(gap);
            self.audit.report.notes.push(format!(
                "gap: {} of chain {} lost, as a repair recorded",
                events(gap),
                gap.chain
            ));
        }
        reached > gap.last
    }

    /// Whether damaged lines of `file`, from `lines` on back, account for the whole gap.
    fn is_explained(&self, gap: Gap, file: usize, next_line: u64, last_hash: Option<Hash>) -> bool {
        let previous_line = self
            .scan
            .runs
            .iter()
            .filter(|run| run.start.file == file && run.last_line < next_line)
            .map(|run| run.last_line)
            .max();
        let between = previous_line.unwrap_or(0)..next_line;
        let bad = self
            .scan
            .bad_lines
            .iter()
            .filter(|bad| bad.spot.file == file && bad.kind == ProblemKind::Edited);
        let count = bad
            .filter(|bad| {
                between.contains(&bad.spot.line)
                    || (bad.claims.is_some() && bad.claims == last_hash)
            })
            .count();
        count as u64 > gap.last - gap.first
    }

    fn missing(&mut self, gap: Gap, next: &Run) {
        if self.excuse(gap) {
            return;
        }
        if !self.was_held(gap, next) {
            self.audit.report.notes.push(format!(
                "gap: {} of chain {} not received",
                events(gap),
                gap.chain
            ));
            return;
        }
        self.audit.gaps.push(gap);
        if !self.is_explained(gap, next.start.file, next.start.line, next.prev) {
            self.problem_at(
                next,
                ProblemKind::Deleted,
                format!("{} of the chain missing before this line", events(gap)),
            );
        }
    }

    /// The event before `next` is there, but is not the one that `next` names.
    fn broken_link(&mut self, gap: Gap, next: &Run) {
        if self.excuse(gap) {
            return;
        }
        let file = &self.listing.files[next.start.file];
        if file.chain() == Some(gap.chain) {
            self.audit.gaps.push(gap);
            let message = format!(
                "event {} of the chain is not the one that the next line names",
                gap.first
            );
            self.problem(
                &file.cursor.name,
                next.start.line.saturating_sub(1).max(1),
                ProblemKind::Edited,
                message,
            );
        } else {
            self.audit.report.notes.push(format!(
                "gap: a fork of chain {} lacks its {}",
                gap.chain,
                events(gap)
            ));
        }
    }

    /// The chain must reach its last acknowledged event.
    fn end(&mut self, chain: ChainId, runs: &[&Run]) {
        let last = runs.iter().map(|run| run.last_seq()).max().unwrap_or(0);
        let lost = self
            .scan
            .repaired
            .iter()
            .filter(|gap| gap.chain == chain && gap.last > last)
            .map(|gap| gap.last)
            .max();
        if let Some(lost) = lost {
            self.excuse(Gap {
                chain,
                first: last + 1,
                last: lost,
            });
        }
        let Some(tip) = self
            .listing
            .heads
            .iter()
            .map(|head| head.tip)
            .find(|tip| tip.chain == chain && tip.seq > 0)
        else {
            return;
        };
        let gap = Gap {
            chain,
            first: tip.seq.min(last + 1),
            last: tip.seq,
        };
        if runs
            .iter()
            .any(|run| run.hash_at(tip.seq) == Some(tip.hash))
            || lost >= Some(tip.seq)
        {
            return;
        }
        let file = self
            .listing
            .files
            .iter()
            .position(|file| file.chain() == Some(chain));
        let lines = file.map_or(0, |file| self.scan.line_counts[file]);
        self.audit.gaps.push(gap);
        if last >= tip.seq {
            let message = format!(
                "event {} of the chain is not the one that was acknowledged",
                tip.seq
            );
            self.problem(&chain_file_name(chain), lines, ProblemKind::Edited, message);
        } else if !file.is_some_and(|file| self.is_explained(gap, file, lines + 1, Some(tip.hash)))
        {
            let message = format!(
                "the chain is cut short: {} acknowledged but missing",
                events(gap)
            );
            self.problem(
                &chain_file_name(chain),
                lines + 1,
                ProblemKind::Truncated,
                message,
            );
        }
    }

    fn last_intact(&self, runs: &[&Run]) -> Option<Tip> {
        let bad: HashSet<_> = self
            .scan
            .bad_lines
            .iter()
            .filter_map(|bad| bad.claims)
            .collect();
        let tips = runs.iter().filter_map(|run| {
            let index = run.hashes.iter().rposition(|hash| !bad.contains(hash))?;
            Some(Tip {
                chain: run.chain,
                seq: run.first_seq + index as u64,
                hash: run.hashes[index],
            })
        });
        tips.max_by_key(|tip| tip.seq)
    }
}

fn events(gap: Gap) -> String {
    if gap.first == gap.last {
        format!("event {}", gap.first)
    } else {
        format!("events {} to {}", gap.first, gap.last)
    }
}
