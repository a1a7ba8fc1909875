//! Reads a file line by line, in bounded memory.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::limits;

pub struct Line<'a> {
    /// Without a byte order mark or line end, and cut just past the limit on a line.
    pub content: &'a [u8],
    /// Where `content` starts in the file.
    pub offset: u64,
    /// The whole line in the file, with its line end.
    pub span: Range<u64>,
    pub terminated: bool,
}

impl Line<'_> {
    pub fn is_blank(&self) -> bool {
        self.content.trim_ascii().is_empty()
    }
}

pub struct Lines<R> {
    reader: R,
    position: u64,
    buffer: Vec<u8>,
}

impl Lines<BufReader<Stretch>> {
    pub fn of_file(path: &Path, span: Range<u64>) -> Self {
        let capacity = span.end.saturating_sub(span.start).min(128 << 10) as usize;
        let start = span.start;
        Self::new(
            BufReader::with_capacity(
                capacity,
                Stretch {
                    path: path.to_owned(),
                    span,
                },
            ),
            start,
        )
    }
}

impl<R: BufRead> Lines<R> {
    pub fn new(reader: R, position: u64) -> Self {
        Self {
            reader,
            position,
            buffer: Vec::new(),
        }
    }

    pub fn next_line(&mut self) -> io::Result<Option<Line<'_>>> {
        const KEPT: usize = limits::LINE_BYTES + 8;
        let start = self.position;
        let mut terminated = false;
        self.buffer.clear();
        while !terminated {
            let available = self.reader.fill_buf()?;
            if available.is_empty() {
                break;
            }
            let end = memchr::memchr(b'\n', available);
            terminated = end.is_some();
            let length = end.unwrap_or(available.len());
            self.buffer
                .extend(&available[..length.min(KEPT - self.buffer.len())]);
            let consumed = length + usize::from(terminated);
            self.reader.consume(consumed);
            self.position += consumed as u64;
        }
        let content = self
            .buffer
            .strip_prefix(b"\xef\xbb\xbf")
            .unwrap_or(&self.buffer);
        let offset = start + (self.buffer.len() - content.len()) as u64;
        let content = content.strip_suffix(b"\r").unwrap_or(content);
        Ok((self.position > start).then_some(Line {
            content,
            offset,
            span: start..self.position,
            terminated,
        }))
    }
}

/// Part of a file, opened anew for each read so that a thousand can be merged at once.
pub struct Stretch {
    path: PathBuf,
    span: Range<u64>,
}

impl Read for Stretch {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.span.is_empty() {
            return Ok(0);
        }
        let mut file = File::open(&self.path)?;
        file.seek(SeekFrom::Start(self.span.start))?;
        let read = file.take(self.span.end - self.span.start).read(buffer)?;
        self.span.start += read as u64;
        Ok(read)
    }
}
