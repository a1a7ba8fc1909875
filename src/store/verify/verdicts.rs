//! Checks each line by itself, on all cores.

use std::io;
use std::ops::Range;
use std::thread;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::findings::ProblemKind;
use crate::event::{ChainId, Event, Hash, LineFault};
use crate::model::body_of;
use crate::model::correction::{EventRedacted, Gap, LedgerRepaired};
use crate::store::lines::{FileLines, Line};
use crate::store::log_file::LogFile;

/// How much of a file a thread checks at a time.
const PART_BYTES: u64 = 1 << 20;
const MAX_THREADS: usize = 16;
/// Verdicts wait in memory until their whole batch is checked, so a batch is kept small.
const PARTS_PER_THREAD: u64 = 3;

pub struct CheckedLine {
    pub span: Range<u64>,
    pub verdict: Verdict,
}

pub enum Verdict {
    Blank,
    Torn,
    Intact(Link),
    Bad(Damage),
}

/// What is wrong with a line.
pub struct Damage {
    pub kind: ProblemKind,
    pub message: String,
    /// The hash that the line opens with, which ties it to the gap that it leaves.
    pub claims: Option<Hash>,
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

/// Gives `visit` each line of the file, in order.
pub fn check_lines(file: &LogFile, mut visit: impl FnMut(CheckedLine)) -> io::Result<()> {
    let part_count = file.length.div_ceil(PART_BYTES);
    let pool = if part_count > 1 { thread_pool() } else { None };
    let batch_size = match &pool {
        Some(pool) => pool.current_num_threads() as u64 * PARTS_PER_THREAD,
        None => 1,
    };

    for first in (0..part_count).step_by(batch_size as usize) {
        let batch = first..part_count.min(first + batch_size);
        for part in check_parts(file, batch, pool.as_ref()) {
            for line in part? {
                visit(line);
            }
        }
    }
    Ok(())
}

/// `None` if the system refuses threads. Rayon's global pool would panic then.
fn thread_pool() -> Option<ThreadPool> {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let builder = ThreadPoolBuilder::new().num_threads(cores.min(MAX_THREADS));
    builder.build().ok()
}

/// Without a pool, the calling thread does the work.
fn check_parts(
    file: &LogFile,
    parts: Range<u64>,
    pool: Option<&ThreadPool>,
) -> Vec<io::Result<Vec<CheckedLine>>> {
    let check = |part| check_part(file, part);
    match pool {
        Some(pool) => pool.install(|| parts.into_par_iter().map(check).collect()),
        None => parts.map(check).collect(),
    }
}

/// The lines that start in this part of the file.
fn check_part(file: &LogFile, part: u64) -> io::Result<Vec<CheckedLine>> {
    let end = file.length.min((part + 1) * PART_BYTES);
    let start = first_line_start(file, part * PART_BYTES..end)?;

    let mut lines = FileLines::of_file(&file.path, start..file.length);
    let mut checked = Vec::new();
    let mut reached = start;
    while reached < end
        && let Some(line) = lines.next_line()?
    {
        reached = line.span.end;
        checked.push(CheckedLine {
            verdict: verdict(&line, file.length),
            span: line.span,
        });
    }
    Ok(checked)
}

/// Where the first line in `span` starts, or the end of `span` if none does.
fn first_line_start(file: &LogFile, span: Range<u64>) -> io::Result<u64> {
    if span.start == 0 {
        return Ok(0);
    }

    // Reading from one byte earlier also finds a line that starts exactly where the span does.
    let mut lines = FileLines::of_file(&file.path, span.start - 1..span.end);
    let earlier_line = lines.next_line()?;
    Ok(earlier_line.map_or(span.end, |line| line.span.end))
}

fn verdict(line: &Line, file_length: u64) -> Verdict {
    if line.is_blank() {
        return Verdict::Blank;
    }

    match Event::parse(line.content) {
        Ok(event) => Verdict::Intact(link(&event)),
        Err(_) if line.is_torn(file_length) => Verdict::Torn,
        Err(fault) => Verdict::Bad(damage(line, &fault)),
    }
}

fn link(event: &Event) -> Link {
    let header = event.header();
    Link {
        hash: event.hash(),
        chain: header.chain,
        seq: header.seq,
        prev: header.prev,
        meaning: meaning(event),
    }
}

fn damage(line: &Line, fault: &LineFault) -> Damage {
    let was_an_event = memchr::memmem::find(line.content, b"\"digest\"").is_some();
    let kind = match fault {
        LineFault::ConflictMarker => ProblemKind::ConflictMarker,
        LineFault::NotAnEvent if !was_an_event => ProblemKind::Inserted,
        _ => ProblemKind::Edited,
    };

    Damage {
        kind,
        message: fault.to_string(),
        claims: Event::claimed_hash(line.content),
    }
}

fn meaning(event: &Event) -> Meaning {
    if event.body().is_none() {
        Meaning::NoBody
    } else if let Some(redaction) = body_of::<EventRedacted>(event) {
        Meaning::Redacts(redaction.target)
    } else if let Some(repair) = body_of::<LedgerRepaired>(event) {
        Meaning::Repairs(repair.gaps)
    } else {
        Meaning::Ordinary
    }
}
