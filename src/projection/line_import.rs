//! Reading a progress table or a file of JSON lines, a line at a time.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::view::{Form, FoundLine, LineContent};
use super::views::View;
use crate::error::{Error, IoContext, Result};
use crate::event::{Hash, Timestamp};
use crate::model::Draft;
use crate::operation::{Context, Operation};
use crate::store::{Lines, Staging};

const BUFFER_BYTES: usize = 1 << 16;
const LINES_PER_REPORT: usize = 1000;

/// Where lines come from.
pub struct LineSource {
    /// What events call the file.
    pub name: String,
    pub bytes: u64,
    /// Stands in for a time that a line does not give.
    pub undated: Timestamp,
    /// The growing view that the file is shaped like.
    pub shape: View,
    /// Whether it is that view's own file.
    pub is_the_view: bool,
    /// The feature that the user has put its records in.
    pub feature: Option<String>,
}

/// What became of a file's lines.
#[derive(Default)]
pub struct Tally {
    pub new: usize,
    pub known: usize,
    /// For each line that could not be read, its number and why.
    pub problems: Vec<String>,
}

/// A file that is being read. It can be left between two lines, so that the lock can be given up.
pub struct LineImport {
    pub source: LineSource,
    pub tally: Tally,
    /// The length of a last line that has no end and is no record, and may be still being written.
    pub(super) unfinished_bytes: u64,
    lines: Lines<Box<dyn BufRead>>,
    line_number: usize,
    /// How often each likeness of a record has come up so far.
    seen: HashMap<Hash, usize>,
}

/// The lines of a text file, however it was saved.
pub(super) fn lines_of(file: impl Read + 'static) -> io::Result<Lines<Box<dyn BufRead>>> {
    let decoded = DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .build(file);
    let mut reader = BufReader::with_capacity(BUFFER_BYTES, decoded);

    let mut start = Vec::new();
    (&mut reader)
        .take(BUFFER_BYTES as u64)
        .read_to_end(&mut start)?;
    if start.contains(&b'\n') || !start.contains(&b'\r') {
        return Ok(Lines::new(Box::new(Cursor::new(start).chain(reader)), 0));
    }

    // Its lines end in a carriage return alone.
    reader.read_to_end(&mut start)?;
    for byte in start.iter_mut().filter(|byte| **byte == b'\r') {
        *byte = b'\n';
    }
    Ok(Lines::new(Box::new(Cursor::new(start)), 0))
}

impl LineImport {
    pub fn new(source: LineSource, file: impl Read + 'static) -> Result<Self> {
        Ok(Self {
            lines: lines_of(file).doing("read", Path::new(&source.name))?,
            source,
            tally: Tally::default(),
            unfinished_bytes: 0,
            line_number: 0,
            seen: HashMap::new(),
        })
    }

    /// The next record that the ledger lacks; `None` at the end of the file.
    ///
    /// What is wrong with a line goes into the tally. An error is never about a line: it comes from
    /// the file as a whole, or from the store.
    pub(super) fn next_new(
        &mut self,
        operation: &Operation,
        log: &mut impl Staging,
    ) -> Result<Option<Draft>> {
        while let Some(line) = self.next_line(operation)? {
            let Ok(text) = String::from_utf8(line.content) else {
                self.reject(&Error::refused("it is not UTF-8", "save the file as UTF-8"));
                continue;
            };
            let text = operation.masked(&self.source.name, text);
            if text.trim().is_empty() {
                continue;
            }

            let content =
                operation.query(log, |cx| Ok(self.read(cx, &text, line.is_terminated)))?;
            let record = match content {
                Ok(LineContent::Record(record)) => Some(record),
                Ok(LineContent::Other) => None,
                Err(error) => {
                    self.reject(&error);
                    None
                }
            };
            let Some(record) = record else {
                if !line.is_terminated {
                    self.unfinished_bytes = line.bytes;
                }
                continue;
            };

            if let Some(likeness) = record.likeness {
                *self.seen.entry(likeness).or_default() += 1;
            }
            match record.draft {
                Some(draft) => return Ok(Some(draft)),
                None => self.tally.known += 1,
            }
        }
        Ok(None)
    }

    /// Notes why the line that was read last cannot be recorded.
    pub(super) fn reject(&mut self, error: &Error) {
        let problem = format!("line {}: {error}", self.line_number);
        self.tally.problems.push(problem);
    }

    fn read(&self, cx: &Context, text: &str, is_terminated: bool) -> Result<LineContent> {
        let Form::Growing(view) = self.source.shape.form() else {
            return Ok(LineContent::Other);
        };
        let line = FoundLine {
            text,
            is_terminated,
            source: &self.source.name,
            is_in_the_view: self.source.is_the_view,
            feature: self.source.feature.as_deref(),
            undated: self.source.undated,
            seen: &self.seen,
        };
        view.read_line(cx, &line)
    }

    fn next_line(&mut self, operation: &Operation) -> Result<Option<RawLine>> {
        let LineSource { name, bytes, .. } = &self.source;
        let report = |done: u64| {
            let observer = operation.store.observer();
            observer.progress(&format!("importing {name}"), done, *bytes);
        };

        let Some(line) = self.lines.next_line().doing("read", Path::new(name))? else {
            if self.line_number >= LINES_PER_REPORT {
                report(*bytes);
            }
            return Ok(None);
        };

        self.line_number += 1;
        if self.line_number.is_multiple_of(LINES_PER_REPORT) {
            report(line.span.end.min(bytes.saturating_sub(1)));
        }
        Ok(Some(RawLine {
            content: line.content.to_vec(),
            bytes: line.span.end - line.span.start,
            is_terminated: line.terminated,
        }))
    }
}

struct RawLine {
    content: Vec<u8>,
    /// Its length in the file.
    bytes: u64,
    is_terminated: bool,
}
