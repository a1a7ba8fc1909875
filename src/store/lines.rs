//! Reads a file line by line, in bounded memory.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::limits;

const BUFFER_BYTES: u64 = 128 << 10;
/// Enough of an overlong line to tell that it is over the limit, with a byte order mark before it.
const KEPT_BYTES: usize = limits::LINE_BYTES + 8;
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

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

    /// Whether a line that is no event is what a crash leaves of the last append: it has no end, or
    /// the file's size reached the disk before its bytes did.
    pub fn is_torn(&self, file_length: u64) -> bool {
        !self.terminated || (self.span.end == file_length && self.content.contains(&0))
    }
}

pub struct Lines<R> {
    reader: R,
    position: u64,
    buffer: Vec<u8>,
}

pub type FileLines = Lines<BufReader<FileSpan>>;

impl FileLines {
    /// The lines in a part of a file. Without the lock the file may be replaced meanwhile, so a
    /// reader must check afterwards that its listing is still current.
    pub fn of_file(path: &Path, span: Range<u64>) -> Self {
        let start = span.start;
        let capacity = span.end.saturating_sub(start).min(BUFFER_BYTES) as usize;
        let file = FileSpan {
            path: path.to_owned(),
            span,
        };

        Self::new(BufReader::with_capacity(capacity, file), start)
    }
}

impl<R: BufRead> Lines<R> {
    /// `position` is where in its file the reader starts.
    pub fn new(reader: R, position: u64) -> Self {
        Self {
            reader,
            position,
            buffer: Vec::new(),
        }
    }

    pub fn next_line(&mut self) -> io::Result<Option<Line<'_>>> {
        let start = self.position;
        let terminated = self.fill_buffer()?;
        if self.position == start {
            return Ok(None);
        }

        let content = self.buffer.strip_prefix(BYTE_ORDER_MARK);
        let content = content.unwrap_or(&self.buffer);
        Ok(Some(Line {
            content: content.strip_suffix(b"\r").unwrap_or(content),
            offset: start + (self.buffer.len() - content.len()) as u64,
            span: start..self.position,
            terminated,
        }))
    }

    /// Reads up to the next line feed, and says whether there was one.
    fn fill_buffer(&mut self) -> io::Result<bool> {
        self.buffer.clear();
        loop {
            let available = self.reader.fill_buf()?;
            if available.is_empty() {
                return Ok(false);
            }

            let line_feed = memchr::memchr(b'\n', available);
            let length = line_feed.unwrap_or(available.len());
            let room = KEPT_BYTES - self.buffer.len();
            self.buffer.extend(&available[..length.min(room)]);

            let consumed = length + usize::from(line_feed.is_some());
            self.reader.consume(consumed);
            self.position += consumed as u64;
            if line_feed.is_some() {
                return Ok(true);
            }
        }
    }
}

/// Part of a file, opened anew for each read so that a thousand can be merged at once.
pub struct FileSpan {
    path: PathBuf,
    span: Range<u64>,
}

impl Read for FileSpan {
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
