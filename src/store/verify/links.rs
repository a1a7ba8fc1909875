//! Joins the runs that a scan found into chains, and judges what does not fit.

use std::collections::HashSet;

use super::findings::{Audit, Problem, ProblemKind};
use super::scan::{BadLine, Run, Scan};
use super::verdicts::Damage;
use crate::event::{ChainId, Hash};
use crate::model::correction::Gap;
use crate::store::head::Tip;
use crate::store::layout::{RECEIVED, chain_file_name};
use crate::store::listing::Listing;
use crate::store::log_file::LogFile;
use crate::text::counted;

pub fn check(mut scan: Scan, listing: &Listing) -> Audit {
    let mut audit = Audit::default();
    let mut redaction_notes = unfinished_redactions(&scan);
    redaction_notes.extend(check_null_bodies(&mut scan, listing, &mut audit.gaps));
    scan.bad_lines
        .sort_by_key(|bad| (bad.spot.file, bad.spot.line));

    let mut chains = scan.runs_by_chain();
    audit.report.chains = chains.len();
    // A chain that was acknowledged is checked even if nothing is left of it.
    for head in &listing.heads {
        chains.entry(head.tip.chain).or_default();
    }

    let mut judge = Judge {
        scan: &scan,
        listing,
        audit,
    };
    judge.report_bad_lines();
    judge.check_received();
    for (chain, runs) in chains {
        judge.check_chain(chain, runs);
    }
    judge.note_torn_files();

    let mut audit = judge.audit;
    let report = &mut audit.report;
    report.notes.extend(redaction_notes);
    report
        .problems
        .sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    report.ok = report.problems.is_empty();
    audit
}

/// A note for each event that a redaction names, and that still has its body.
fn unfinished_redactions(scan: &Scan) -> Vec<String> {
    let erased: HashSet<_> = scan.null_bodies.iter().map(|event| event.hash).collect();
    let unerased: HashSet<_> = scan.redacted.difference(&erased).collect();
    if unerased.is_empty() {
        return Vec::new();
    }

    let mut notes = Vec::new();
    for hash in scan.runs.iter().flat_map(|run| &run.hashes) {
        if unerased.contains(hash) {
            let id = hash.short();
            notes.push(format!(
                "event {id} is hidden but still on disk; finish with `handoff sync` or \
                 `handoff redact {id} --reason …`"
            ));
        }
    }
    notes
}

/// Judges the null bodies that no redaction names. In a chain's own file, each is a bad line and a
/// gap. A received event may arrive before its redaction, so for those this only returns notes.
fn check_null_bodies(scan: &mut Scan, listing: &Listing, gaps: &mut Vec<Gap>) -> Vec<String> {
    let mut notes = Vec::new();
    for event in &scan.null_bodies {
        if scan.redacted.contains(&event.hash) {
            continue;
        }
        if listing.files[event.spot.file].chain().is_none() {
            let id = event.hash.short();
            notes.push(format!(
                "event {id} came without its text, and its redaction is pending"
            ));
            continue;
        }

        scan.bad_lines.push(BadLine {
            spot: event.spot.clone(),
            damage: Damage {
                kind: ProblemKind::Edited,
                message: "the body is null, and no redaction names it".to_owned(),
                claims: Some(event.hash),
            },
        });
        gaps.push(Gap {
            chain: event.chain,
            first: event.seq,
            last: event.seq,
        });
    }
    notes
}

/// Fills an audit from a finished scan.
struct Judge<'a> {
    scan: &'a Scan,
    listing: &'a Listing,
    audit: Audit,
}

impl<'a> Judge<'a> {
    fn file_of(&self, run: &Run) -> &'a LogFile {
        &self.listing.files[run.start.file]
    }

    fn note(&mut self, note: String) {
        self.audit.report.notes.push(note);
    }

    fn problem(&mut self, name: &str, line: u64, kind: ProblemKind, message: String) {
        self.audit.report.problems.push(Problem {
            file: format!("log/{name}"),
            line,
            kind,
            message,
        });
    }

    fn problem_at(&mut self, run: &Run, kind: ProblemKind, message: String) {
        let name = &self.file_of(run).cursor.name;
        self.problem(name, run.start.line, kind, message);
    }

    fn report_bad_lines(&mut self) {
        for BadLine { spot, damage } in &self.scan.bad_lines {
            let file = &self.listing.files[spot.file];
            let message = damage.message.clone();
            self.problem(&file.cursor.name, spot.line, damage.kind, message);

            let spans = self.audit.bad_lines.entry(file.path.clone()).or_default();
            spans.push(spot.span.clone());
        }
    }

    fn note_torn_files(&mut self) {
        for &file in &self.scan.torn_files {
            let name = &self.listing.files[file].cursor.name;
            self.note(format!("log/{name} ends in an unfinished line"));
        }
    }

    /// A gap in a received chain is no damage, but an event that was received and is gone is.
    fn check_received(&mut self) {
        let scan = self.scan;
        let files = &self.listing.files;
        let file = files.iter().position(|file| file.cursor.name == RECEIVED);

        let runs = scan.runs.iter().filter(|run| Some(run.start.file) == file);
        self.audit.received = runs.map(|run| run.hashes.len() as u64).sum();

        let is_received = |bad: &&BadLine| Some(bad.spot.file) == file;
        let damaged = scan.bad_lines.iter().filter(is_received).count() as u64;
        let present = self.audit.received + damaged;
        let missing = scan.received_count.saturating_sub(present);
        if missing > 0 {
            let line = file.map_or(0, |file| scan.line_counts[file]) + 1;
            let message = format!(
                "{} received and then lost",
                counted(missing as usize, "event")
            );
            self.problem(RECEIVED, line, ProblemKind::Deleted, message);
        }
    }

    /// `runs` are in the order in which they were read.
    fn check_chain(&mut self, chain: ChainId, mut runs: Vec<&Run>) {
        let problems_before = self.audit.report.problems.len();
        self.check_file_order(chain, &runs);

        runs.sort_by_key(|run| run.first_seq);
        self.check_links(chain, &runs);
        self.check_end(chain, &runs);

        let is_in_chain = |bad: &BadLine| self.listing.files[bad.spot.file].chain() == Some(chain);
        let has_bad_line = self.scan.bad_lines.iter().any(is_in_chain);
        if has_bad_line || self.audit.report.problems.len() > problems_before {
            let tip = self.last_intact(&runs);
            self.audit.damaged_chains.insert(chain, tip);
        }
    }

    /// In the file that a store wrote it to, a chain only goes forward.
    fn check_file_order(&mut self, chain: ChainId, runs: &[&Run]) {
        let mut own_runs = runs.to_vec();
        own_runs.retain(|run| self.file_of(run).chain() == Some(chain));

        for [above, run] in own_runs.array_windows() {
            if run.last_seq() >= above.first_seq {
                continue;
            }

            let message = format!(
                "event {} of the chain comes after event {}",
                run.first_seq,
                above.last_seq()
            );
            self.problem_at(run, ProblemKind::Reordered, message);

            let path = self.file_of(run).path.clone();
            self.audit.disordered.insert(path);
        }
    }

    /// Counts the chain's events, and finds its gaps, forks and broken links. `runs` are by `seq`.
    fn check_links(&mut self, chain: ChainId, runs: &[&Run]) {
        // These are the earlier runs that touch or overlap the one in hand.
        let mut reaching: Vec<&Run> = Vec::new();
        let mut covered = 0;
        let mut fork = None;

        for run in runs {
            reaching.retain(|earlier| earlier.last_seq() + 1 >= run.first_seq);

            let before = run.first_seq - 1;
            let leads_here = |earlier: &&Run| earlier.hash_at(before) == run.prev;
            if before > covered {
                let gap = Gap {
                    chain,
                    first: covered + 1,
                    last: before,
                };
                self.report_missing(gap, run);
            } else if before > 0 && !reaching.iter().any(leads_here) {
                let gap = Gap {
                    chain,
                    first: before,
                    last: before,
                };
                self.report_broken_link(gap, run);
            }

            // Where runs overlap, an event is either a copy or the other side of a fork.
            let mut repeated = 0;
            for (hash, seq) in run.hashes.iter().zip(run.first_seq..=covered) {
                if reaching.iter().any(|earlier| earlier.holds(seq, *hash)) {
                    repeated += 1;
                } else if fork.is_none() {
                    fork = Some(seq);
                }
            }
            self.audit.report.events += run.hashes.len() - repeated;

            covered = covered.max(run.last_seq());
            reaching.push(run);
        }

        if let Some(seq) = fork {
            self.note(format!(
                "chain {chain} forks at event {seq}; both sides are kept"
            ));
        }
    }

    /// Whether this store once had events of the gap, which lies before `next`.
    fn was_held(&self, gap: Gap, next: &Run) -> bool {
        if self.file_of(next).chain() == Some(next.chain) {
            return true;
        }

        let mut tips = self.listing.heads.iter().map(|head| head.tip);
        tips.any(|tip| tip.chain == next.chain && tip.seq >= gap.first)
    }

    /// Whether repairs have recorded every event of the gap as lost.
    fn is_recorded_as_lost(&self, gap: Gap) -> bool {
        let mut recorded = self.scan.repaired.clone();
        recorded.retain(|known| known.chain == gap.chain);
        recorded.sort_by_key(|known| known.first);

        let mut first_unrecorded = gap.first;
        for known in recorded {
            if known.first <= first_unrecorded {
                first_unrecorded = first_unrecorded.max(known.last.saturating_add(1));
            }
        }
        first_unrecorded > gap.last
    }

    fn note_recorded_loss(&mut self, gap: Gap) {
        self.audit.lost.push(gap);
        self.note(format!(
            "gap: {} of chain {} lost, as a repair recorded",
            events(gap),
            gap.chain
        ));
    }

    /// Whether the edited lines just above `next_line` of `file` account for the whole gap. So does
    /// a line anywhere in the file that claims `last_hash`, for the gap's last event.
    fn is_explained(&self, gap: Gap, file: usize, next_line: u64, last_hash: Option<Hash>) -> bool {
        let mut last_intact_line = 0;
        for run in &self.scan.runs {
            if run.start.file == file && run.last_line < next_line {
                last_intact_line = last_intact_line.max(run.last_line);
            }
        }
        let between = last_intact_line..next_line;

        let mut explained = 0;
        for BadLine { spot, damage } in &self.scan.bad_lines {
            let is_edit = spot.file == file && damage.kind == ProblemKind::Edited;
            let claims_the_last = damage.claims.is_some() && damage.claims == last_hash;
            if is_edit && (between.contains(&spot.line) || claims_the_last) {
                explained += 1;
            }
        }
        explained > gap.last - gap.first
    }

    /// The events before `next` are not there.
    fn report_missing(&mut self, gap: Gap, next: &Run) {
        if self.is_recorded_as_lost(gap) {
            self.note_recorded_loss(gap);
            return;
        }
        if !self.was_held(gap, next) {
            self.note(format!(
                "gap: {} of chain {} not received",
                events(gap),
                gap.chain
            ));
            return;
        }

        self.audit.gaps.push(gap);
        if !self.is_explained(gap, next.start.file, next.start.line, next.prev) {
            let message = format!("{} of the chain missing before this line", events(gap));
            self.problem_at(next, ProblemKind::Deleted, message);
        }
    }

    /// The event before `next` is there, but is not the one that `next` names.
    fn report_broken_link(&mut self, gap: Gap, next: &Run) {
        if self.is_recorded_as_lost(gap) {
            self.note_recorded_loss(gap);
            return;
        }
        let file = self.file_of(next);
        if file.chain() != Some(gap.chain) {
            self.note(format!(
                "gap: a fork of chain {} lacks its {}",
                gap.chain,
                events(gap)
            ));
            return;
        }

        self.audit.gaps.push(gap);
        let line = next.start.line.saturating_sub(1).max(1);
        let message = format!(
            "event {} of the chain is not the one that the next line names",
            gap.first
        );
        self.problem(&file.cursor.name, line, ProblemKind::Edited, message);
    }

    /// The chain must reach its last acknowledged event, unless a repair recorded that as lost.
    fn check_end(&mut self, chain: ChainId, runs: &[&Run]) {
        let last_present = runs.iter().map(|run| run.last_seq()).max().unwrap_or(0);

        let repaired = self.scan.repaired.iter();
        let beyond = repaired.filter(|gap| gap.chain == chain && gap.last > last_present);
        let last_lost = beyond.map(|gap| gap.last).max();
        if let Some(last) = last_lost {
            let gap = Gap {
                chain,
                first: last_present + 1,
                last,
            };
            if self.is_recorded_as_lost(gap) {
                self.note_recorded_loss(gap);
            }
        }

        let mut tips = self.listing.heads.iter().map(|head| head.tip);
        let Some(tip) = tips.find(|tip| tip.chain == chain && tip.seq > 0) else {
            return;
        };
        let is_present = runs.iter().any(|run| run.holds(tip.seq, tip.hash));
        let is_lost = last_lost.is_some_and(|last| last >= tip.seq);
        if !is_present && !is_lost {
            self.report_missing_tip(tip, last_present);
        }
    }

    /// The chain ends at `last_present`, and lacks the event that was last acknowledged.
    fn report_missing_tip(&mut self, tip: Tip, last_present: u64) {
        let gap = Gap {
            chain: tip.chain,
            first: tip.seq.min(last_present + 1),
            last: tip.seq,
        };
        self.audit.gaps.push(gap);

        let name = chain_file_name(tip.chain);
        let files = &self.listing.files;
        let file = files
            .iter()
            .position(|file| file.chain() == Some(tip.chain));
        let line_count = file.map_or(0, |file| self.scan.line_counts[file]);

        if last_present >= tip.seq {
            let message = format!(
                "event {} of the chain is not the one that was acknowledged",
                tip.seq
            );
            self.problem(&name, line_count, ProblemKind::Edited, message);
            return;
        }

        let next_line = line_count + 1;
        let is_explained =
            file.is_some_and(|file| self.is_explained(gap, file, next_line, Some(tip.hash)));
        if !is_explained {
            let message = format!(
                "the chain is cut short: {} acknowledged but missing",
                events(gap)
            );
            self.problem(&name, next_line, ProblemKind::Truncated, message);
        }
    }

    /// The latest event of these runs that no bad line claims to be.
    fn last_intact(&self, runs: &[&Run]) -> Option<Tip> {
        let bad_lines = self.scan.bad_lines.iter();
        let claimed: HashSet<_> = bad_lines.filter_map(|bad| bad.damage.claims).collect();

        let tips = runs.iter().filter_map(|run| {
            let index = run
                .hashes
                .iter()
                .rposition(|hash| !claimed.contains(hash))?;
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
