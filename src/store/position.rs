//! How far someone has read the log: a remote that is sent events, a search index, a follower.

use std::ops::{ControlFlow, Range};

use serde::{Deserialize, Serialize};

use super::lines::FileLines;
use super::listing::Listing;
use super::log_file::LogFile;
use super::snapshot::Snapshot;
use crate::error::{IoContext, Result};
use crate::event::{Event, Hash, Order};
use crate::seam;

/// An offset in each file of the log. The default is the start, which no rewrite can move.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct LogPosition {
    /// The offsets mean nothing in any other generation.
    generation: u64,
    files: Vec<FilePosition>,
}

#[derive(Clone, Serialize, Deserialize)]
struct FilePosition {
    name: String,
    /// The last line read, and its anchor.
    line: Range<u64>,
    anchor: Hash,
    /// The last event read, by which the place can be found again after a rewrite.
    last_event: Option<Order>,
}

/// The result of reading on from a position.
#[must_use]
pub enum Scanned {
    /// Every event up to here was visited.
    Reached(LogPosition),
    /// The log has been rewritten since the position was taken, or while it was read. The events
    /// that were visited are real, but others may have been passed over.
    Rewritten,
}

impl LogPosition {
    fn in_file(&self, name: &str) -> Option<&FilePosition> {
        self.files.iter().find(|position| position.name == name)
    }

    fn offset_in(&self, file: &LogFile) -> u64 {
        self.in_file(file.name())
            .map_or(0, |position| position.line.end)
    }

    fn advance(&mut self, file: &LogFile, line: Range<u64>, last_event: Option<Order>) {
        let earlier_event = self.in_file(file.name()).and_then(|old| old.last_event);

        self.files.retain(|position| position.name != file.name());
        self.files.push(FilePosition {
            name: file.name().to_owned(),
            // A line that cannot be read back gets an anchor that nothing matches.
            anchor: file.anchor(&line).unwrap_or_default(),
            line,
            last_event: last_event.or(earlier_event),
        });
    }
}

impl Listing {
    /// Whether the files have only grown since the position was taken.
    pub(super) fn continues(&self, position: &LogPosition) -> bool {
        if position.files.is_empty() {
            return true;
        }

        position.generation == self.generation
            && position.files.iter().all(|known| {
                self.file_named(&known.name)
                    .is_none_or(|file| file.holds(&known.line, known.anchor))
            })
    }

    pub(super) fn bytes_after(&self, position: &LogPosition) -> u64 {
        self.files
            .iter()
            .map(|file| file.length.saturating_sub(position.offset_in(file)))
            .sum()
    }

    /// Passes the lines after `position` that are `wanted`, and are intact events, to `visit`
    /// until it breaks.
    pub(super) fn read_after(
        &self,
        position: &LogPosition,
        wanted: impl Fn(&[u8]) -> bool,
        mut visit: impl FnMut(Event) -> ControlFlow<()>,
    ) -> Result<Scanned> {
        if !self.continues(position) {
            return Ok(Scanned::Rewritten);
        }
        seam::pause("before reading from an offset");

        let mut reached = position.clone();
        reached.generation = self.generation;
        let mut outcome = Ok(ControlFlow::Continue(()));
        for file in &self.files {
            outcome = read_file_after(file, &mut reached, &wanted, &mut visit);
            if !matches!(outcome, Ok(ControlFlow::Continue(()))) {
                break;
            }
        }

        // This comes before the outcome is looked at, as a rewrite may be why a read failed.
        if !self.is_current() {
            return Ok(Scanned::Rewritten);
        }
        outcome.map(|_| Scanned::Reached(reached))
    }
}

fn read_file_after(
    file: &LogFile,
    position: &mut LogPosition,
    wanted: impl Fn(&[u8]) -> bool,
    mut visit: impl FnMut(Event) -> ControlFlow<()>,
) -> Result<ControlFlow<()>> {
    let mut lines = FileLines::of_file(&file.path, position.offset_in(file)..file.length);
    let mut last_line = None;
    let mut last_event = None;
    let mut flow = ControlFlow::Continue(());

    while flow.is_continue()
        && let Some(line) = lines.next_line().doing("read", &file.path)?
    {
        let is_torn = line.is_torn(file.length);
        if is_torn || wanted(line.content) {
            match Event::parse(line.content) {
                Ok(event) => {
                    last_event = Some(event.order());
                    flow = visit(event);
                }
                // It stays unread: another process may be writing it just now.
                Err(_) if is_torn => break,
                Err(_) => {}
            }
        }
        last_line = Some(line.span);
    }

    if let Some(line) = last_line {
        position.advance(file, line, last_event);
    }
    Ok(flow)
}

/// The line of `event` in a file that was rewritten, or if a repair took that line out, of the last
/// event that came before it in the ledger.
fn find_again(file: &LogFile, event: Order) -> Result<Option<(Range<u64>, Order)>> {
    let mut lines = FileLines::of_file(&file.path, 0..file.length);
    let mut found = None;

    while let Some(line) = lines.next_line().doing("read", &file.path)? {
        let Ok(order) = Event::parse(line.content).map(|event| event.order()) else {
            continue;
        };
        if order <= event {
            found = Some((line.span, order));
        }
        if order == event {
            break;
        }
    }
    Ok(found)
}

impl Snapshot {
    /// Whether the files have only grown since the position was taken.
    pub fn continues(&self, position: &LogPosition) -> bool {
        self.log.continues(position)
    }

    /// The position after every event that the snapshot holds.
    pub fn end(&self) -> LogPosition {
        let mut end = LogPosition::default();
        for file in &self.log.files {
            self.advance_to_end_of(file, &mut end);
        }
        end
    }

    /// Whether the position is at the end of the file, in a log that has not been rewritten since.
    pub(super) fn is_at_end_of(&self, file: &LogFile, position: &LogPosition) -> bool {
        self.continues(position) && position.offset_in(file) == file.length
    }

    pub(super) fn advance_to_end_of(&self, file: &LogFile, position: &mut LogPosition) {
        let last_entry = file.cursor.tip.and_then(|tip| self.entry(tip.hash));
        let last_event = last_entry.map(|entry| entry.order);

        position.generation = self.log.generation;
        position.advance(file, file.cursor.line.clone(), last_event);
    }

    /// Passes the intact events after `position`, as they may be shown, to `visit` until it breaks.
    pub fn read_after(
        &self,
        position: &LogPosition,
        mut visit: impl FnMut(Event) -> ControlFlow<()>,
    ) -> Result<Scanned> {
        self.log
            .read_after(position, |_| true, |event| visit(self.shown(event)))
    }

    /// Finds a position from before a rewrite again, by the events that it had reached.
    pub fn relocate(&self, position: &LogPosition) -> Result<Scanned> {
        let mut relocated = LogPosition {
            generation: self.log.generation,
            files: Vec::new(),
        };

        for known in &position.files {
            if let Some(file) = self.log.file_named(&known.name)
                && let Some(event) = known.last_event
                && let Some((line, found)) = find_again(file, event)?
            {
                relocated.advance(file, line, Some(found));
            }
        }

        if !self.log.is_current() {
            return Ok(Scanned::Rewritten);
        }
        Ok(Scanned::Reached(relocated))
    }
}
