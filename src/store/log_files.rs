//! The files of the log, how far each has been read, and their new events in ledger order.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::{self, File};
use std::io::BufReader;
use std::ops::Range;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Store;
use super::head::{Head, Tip};
use super::lines::{Line, Lines, Stretch};
use crate::disk;
use crate::error::{IoContext, Result};
use crate::event::{ChainId, Event, Hash, Order};

pub const EXTENSION: &str = ".jsonl";

/// Where an event's line is.
#[derive(Debug, Clone, Copy)]
pub struct Place {
    pub file: u32,
    pub offset: u64,
    pub length: u32,
}

/// How far a file has been read.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Cursor {
    pub name: String,
    /// The last line read; reading goes on at its end.
    pub line: Range<u64>,
    /// A hash of that line's two ends, which shows whether the file was only appended to since.
    pub anchor: Hash,
    pub tip: Option<Tip>,
    pub damaged_lines: usize,
}

pub struct LogFile {
    pub path: PathBuf,
    pub length: u64,
    pub cursor: Cursor,
}

/// What is in the log folder.
pub struct Listing {
    pub files: Vec<LogFile>,
    pub heads: Vec<Head>,
    /// Some files are read from the spare or an annex, and belong in the log.
    pub needs_restoring: bool,
}

impl Store {
    pub(super) fn list(&self) -> Result<Listing> {
        let dir = self.log_dir();
        let names = disk::files_below(&dir).doing("list", &dir)?;
        // Heads come first: read later, they could name an event that is beyond the lengths below.
        let heads = Head::read_all(&dir, &names);
        let deleted = self.only_in_spare(&names);
        let needs_restoring = !deleted.is_empty();
        let mut files = Vec::new();
        for (path, name) in names
            .into_iter()
            .map(|name| (dir.join(&name), name))
            .chain(deleted)
        {
            if name.ends_with(EXTENSION)
                && let Some(file) =
                    disk::unless_missing(fs::metadata(&path)).doing("read", &path)?
            {
                files.push(LogFile {
                    path,
                    length: file.len(),
                    cursor: Cursor {
                        name,
                        ..Cursor::default()
                    },
                });
            }
        }
        let mut listing = Listing {
            files,
            heads,
            needs_restoring,
        };
        if self.is_annexed() {
            let home = self.home.join("log");
            let names = disk::files_below(&home).doing("list", &home)?;
            listing.add_foreign(
                "home",
                names
                    .iter()
                    .filter(|name| name.ends_with(EXTENSION))
                    .map(|name| home.join(name)),
            );
        }
        Ok(listing)
    }
}

pub fn file_name(chain: ChainId) -> String {
    format!("{chain}{EXTENSION}")
}

/// Whether a line that is no event is what a crash leaves of the last append.
pub fn is_torn(line: &Line, file_length: u64) -> bool {
    !line.terminated || (line.span.end == file_length && line.content.contains(&0))
}

impl LogFile {
    /// The chain that the file is named after, which a store wrote there in order.
    pub fn chain(&self) -> Option<ChainId> {
        ChainId::from_hex(self.cursor.name.strip_suffix(EXTENSION)?)
    }

    pub fn unread(&self) -> Range<u64> {
        self.cursor.line.end..self.length
    }

    pub fn anchor(&self, line: &Range<u64>) -> Option<Hash> {
        let file = File::open(&self.path).ok()?;
        let length = line.end.checked_sub(line.start)?.min(80);
        let [start, end] = [line.start, line.end - length]
            .map(|at| disk::read_at(&file, at, length as usize).ok());
        Some(Hash::of([start?, end?].concat()))
    }

    /// Whether all that `cursor` has passed can still be there.
    pub fn continues(&self, cursor: &Cursor) -> bool {
        cursor.line.end <= self.length && self.anchor(&cursor.line) == Some(cursor.anchor)
    }
}

/// The unread events of several files, merged by their order.
pub struct Merge {
    readers: Vec<Reader>,
    queue: BinaryHeap<Reverse<(Order, usize)>>,
}

struct Reader {
    file: usize,
    lines: Lines<BufReader<Stretch>>,
    waiting: Option<(Event, Place, Range<u64>)>,
}

impl Merge {
    pub fn new(files: &mut [LogFile]) -> Result<Self> {
        let unread = files
            .iter()
            .enumerate()
            .filter(|(_, file)| !file.unread().is_empty());
        let reader = |(index, file): (usize, &LogFile)| Reader {
            file: index,
            lines: Lines::of_file(&file.path, file.unread()),
            waiting: None,
        };
        let mut merge = Self {
            readers: unread.map(reader).collect(),
            queue: BinaryHeap::new(),
        };
        (0..merge.readers.len()).try_for_each(|reader| merge.refill(reader, files))?;
        Ok(merge)
    }

    pub fn is_finished(&self) -> bool {
        self.queue.is_empty()
    }

    /// The next event. Its file's cursor moves past it.
    pub fn next(&mut self, files: &mut [LogFile]) -> Result<Option<(Event, Place)>> {
        let Some(Reverse((_, reader))) = self.queue.pop() else {
            return Ok(None);
        };
        let Some((event, place, span)) = self.readers[reader].waiting.take() else {
            return Ok(None);
        };
        let cursor = &mut files[place.file as usize].cursor;
        cursor.line = span;
        cursor.tip = Some(Tip::of(&event));
        self.refill(reader, files)?;
        Ok(Some((event, place)))
    }

    fn refill(&mut self, index: usize, files: &mut [LogFile]) -> Result<()> {
        let reader = &mut self.readers[index];
        let file = &mut files[reader.file];
        while let Some(line) = reader.lines.next_line().doing("read", &file.path)? {
            if line.is_blank() {
                file.cursor.line.end = line.span.end;
                continue;
            }
            match Event::parse(line.content) {
                Ok(event) => {
                    let place = Place {
                        file: reader.file as u32,
                        offset: line.offset,
                        length: line.content.len() as u32,
                    };
                    self.queue.push(Reverse((event.order(), index)));
                    reader.waiting = Some((event, place, line.span));
                    break;
                }
                // It stays unread: another process may be writing it just now.
                Err(_) if is_torn(&line, file.length) => break,
                Err(_) => {
                    file.cursor.damaged_lines += 1;
                    file.cursor.line = line.span;
                }
            }
        }
        Ok(())
    }
}
