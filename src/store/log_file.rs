//! One file of the log, and how far it has been read.

use std::fs::File;
use std::ops::Range;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::head::Tip;
use super::layout::EVENTS_EXTENSION;
use crate::disk::{self, FileFacts, FileIdentity};
use crate::event::{ChainId, Hash};

/// How much of each end of a line goes into its anchor. The start holds the event's hash.
const ANCHOR_BYTES: u64 = 80;

/// Where an event's line is.
#[derive(Debug, Clone, Copy)]
pub struct Place {
    /// The file's position in the listing.
    pub file: u32,
    pub offset: u64,
    pub length: u32,
}

impl Place {
    pub fn span(self) -> Range<u64> {
        self.offset..self.offset + u64::from(self.length)
    }
}

/// How far a file has been folded.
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
    /// The length when it was listed. What is appended later is not read.
    pub length: u64,
    /// `None` for a file that is yet to be created.
    pub identity: Option<FileIdentity>,
    /// True for a file of another folder, which is read and never changed.
    pub is_borrowed: bool,
    pub cursor: Cursor,
}

impl LogFile {
    /// `metadata` is that of the file at `path`, if there is one.
    pub fn new(name: String, path: PathBuf, metadata: Option<&FileFacts>) -> Self {
        Self {
            path,
            length: metadata.map_or(0, |file| file.len()),
            identity: metadata.map(|file| file.identity),
            is_borrowed: false,
            cursor: Cursor {
                name,
                ..Cursor::default()
            },
        }
    }

    pub fn name(&self) -> &str {
        &self.cursor.name
    }

    /// The chain that the file is named after, which a store wrote there in order.
    pub fn chain(&self) -> Option<ChainId> {
        ChainId::from_hex(self.name().strip_suffix(EVENTS_EXTENSION)?)
    }

    pub fn unread(&self) -> Range<u64> {
        self.cursor.line.end..self.length
    }

    /// Whether the file at its path is still the one that was listed.
    pub fn is_in_place(&self) -> bool {
        FileIdentity::at(&self.path) == self.identity
    }

    /// The hash of a line's two ends; `None` if the file has no such line.
    pub fn anchor(&self, line: &Range<u64>) -> Option<Hash> {
        let file = File::open(&self.path).ok()?;
        let length = line.end.checked_sub(line.start)?.min(ANCHOR_BYTES);

        let start = disk::read_at(&file, line.start, length as usize).ok()?;
        let end = disk::read_at(&file, line.end - length, length as usize).ok()?;
        Some(Hash::of([start, end].concat()))
    }

    /// Whether the line is still where it was. This notices what no generation counts: an editor,
    /// a restored backup, or a rewrite by the first release.
    pub fn holds(&self, line: &Range<u64>, anchor: Hash) -> bool {
        line.end <= self.length && self.anchor(line) == Some(anchor)
    }
}
