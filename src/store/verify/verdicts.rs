//! Checks each line by itself, on all cores.

use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::mpsc;
use std::thread;

use super::findings::ProblemKind;
use crate::event::{ChainId, Event, Hash, LineFault};
use crate::model::body_of;
use crate::model::correction::{EventRedacted, Gap, LedgerRepaired};
use crate::store::lines::{FileLines, Line};
use crate::store::log_file::LogFile;

/// How much of a file a thread checks at a time.
const PART: u64 = 1 << 20;

pub enum Verdict {
    Blank,
    Torn,
    Intact(Link),
    Bad {
        kind: ProblemKind,
        message: String,
        claims: Option<Hash>,
    },
}

/// What the check of a chain needs from an event.
pub struct Link {
    pub hash: Hash,
    pub chain: ChainId,
    pub seq: u64,
    pub prev: Option<Hash>,
    pub meaning: Meaning,
}

pub enum Meaning {
    Ordinary,
    NoBody,
    Redacts(Hash),
    Repairs(Vec<Gap>),
}

/// Gives `visit` the span and verdict of each line, in order.
pub fn each(file: &LogFile, mut visit: impl FnMut(Range<u64>, Verdict)) -> io::Result<()> {
    let (path, length, parts) = (&*file.path, file.length, file.length.div_ceil(PART));
    let threads = if parts > 1 {
        thread::available_parallelism()
            .map_or(1, usize::from)
            .min(16)
    } else {
        0
    };
    thread::scope(|scope| {
        let start = |first: usize| {
            let (sender, receiver) = mpsc::sync_channel(2);
            let work = move || {
                (first as u64..parts)
                    .step_by(threads)
                    .all(|part| sender.send(check_part(path, length, part)).is_ok())
            };
            thread::Builder::new()
                .spawn_scoped(scope, work)
                .ok()
                .map(|_| receiver)
        };
        let workers: Vec<_> = (0..threads).map(start).collect();
        for part in 0..parts {
            let sent = workers
                .get(part as usize % threads.max(1))
                .and_then(|worker| worker.as_ref()?.recv().ok());
            let verdicts = sent.unwrap_or_else(|| check_part(path, length, part))?;
            verdicts
                .into_iter()
                .for_each(|(span, verdict)| visit(span, verdict));
        }
        Ok(())
    })
}

/// The lines that start in this part of the file.
fn check_part(path: &Path, length: u64, part: u64) -> io::Result<Vec<(Range<u64>, Verdict)>> {
    let end = length.min((part + 1) * PART);
    let start = match (part * PART).checked_sub(1) {
        None => 0,
        Some(before) => FileLines::of_file(path, before..end)
            .next_line()?
            .map_or(end, |line| line.span.end),
    };
    let (mut lines, mut verdicts, mut reached) =
        (FileLines::of_file(path, start..length), Vec::new(), start);
    while reached < end
        && let Some(line) = lines.next_line()?
    {
        reached = line.span.end;
        verdicts.push((line.span.clone(), verdict(&line, length)));
    }
    Ok(verdicts)
}

fn verdict(line: &Line, file_length: u64) -> Verdict {
    if line.is_blank() {
        return Verdict::Blank;
    }
    match Event::parse(line.content) {
        Ok(event) => {
            let header = event.header();
            let (chain, seq, prev) = (header.chain, header.seq, header.prev);
            Verdict::Intact(Link {
                hash: event.hash(),
                chain,
                seq,
                prev,
                meaning: meaning(&event),
            })
        }
        Err(_) if line.is_torn(file_length) => Verdict::Torn,
        Err(fault) => {
            let kind = match fault {
                LineFault::ConflictMarker => ProblemKind::ConflictMarker,
                LineFault::NotAnEvent
                    if memchr::memmem::find(line.content, b"\"digest\"").is_none() =>
                {
                    ProblemKind::Inserted
                }
                _ => ProblemKind::Edited,
            };
            Verdict::Bad {
                kind,
                message: fault.to_string(),
                claims: Event::claimed_hash(line.content),
            }
        }
    }
}

fn meaning(event: &Event) -> Meaning {
    if event.body().is_none() {
        Meaning::NoBody
    } else if let Some(redaction) = body_of::<EventRedacted>(event) {
        Meaning::Redacts(redaction.target)
    } else {
        body_of::<LedgerRepaired>(event)
            .map_or(Meaning::Ordinary, |repair| Meaning::Repairs(repair.gaps))
    }
}
