//! One file to import, and telling what shape it has.

use std::io::{Cursor, Read};
use std::path::PathBuf;
use std::sync::Arc;

use super::tickets::{FoundTickets, read_backlog_md, read_whole};
use crate::disk;
use crate::document::trackers::{self, Tracked, beads, task_master};
use crate::error::{IoContext, Result};
use crate::event::{Hash, Timestamp};
use crate::model::workflow::BACKLOG;
use crate::operation::Operation;
use crate::projection::views::{Jsonl, ProgressTable, table};
use crate::projection::{LineImport, LineSource, View};
use crate::query::documents::{modified, text_key};
use crate::text::decode::{decode, read_document};

/// How much of a file is looked at to tell its shape.
const START_BYTES: u64 = 1 << 16;

/// A file on disk, or content in its place, or Backlog.md's folder.
pub struct Input {
    /// What events and messages call it.
    pub name: String,
    pub path: PathBuf,
    pub content: Option<Arc<[u8]>>,
}

pub enum Content {
    /// A record on each line. There may be millions, so they are read as they are needed.
    Lines(Box<LineImport>),
    Document(FoundDocument),
    Tickets(FoundTickets),
}

/// A file that holds one record.
pub struct FoundDocument {
    pub name: String,
    pub path: PathBuf,
    /// Decoded, and with its secrets masked.
    pub text: String,
    /// Identifies the text.
    pub key: Hash,
    /// Stands in for a time that the text does not give.
    pub undated: Timestamp,
}

impl Input {
    /// `feature` is the one that the user has put the file's records in.
    pub fn read(&self, operation: &Operation, feature: Option<&str>) -> Result<Content> {
        let undated = modified(&self.path);

        if let Some(tracked) = self.tickets()? {
            return Ok(Content::Tickets(FoundTickets { tracked, undated }));
        }

        if let Some(shape) = self.growing_shape()? {
            let source = LineSource {
                name: self.name.clone(),
                bytes: self.length(),
                undated,
                is_the_view: self.name == shape.path(operation.project),
                shape,
                feature: feature.map(str::to_owned),
            };
            let lines = LineImport::new(source, self.open()?)?;
            return Ok(Content::Lines(Box::new(lines)));
        }

        let text = read_document(&self.name, self.open()?)?;
        let text = operation.masked(&self.name, text);

        Ok(Content::Document(FoundDocument {
            name: self.name.clone(),
            path: self.path.clone(),
            key: text_key(&text),
            text,
            undated,
        }))
    }

    /// `None` if this is no tracker's file or folder.
    fn tickets(&self) -> Result<Option<Tracked>> {
        if self.content.is_none() && self.path.is_dir() {
            return Ok(Some(read_backlog_md(&self.path)));
        }

        let start = self.start()?;
        let whole = || read_whole(&self.name, self.open()?);
        if self.name.ends_with(BACKLOG) {
            return trackers::read_features(&whole()?).map(Some);
        }
        if beads::is_export(&start) || self.name.ends_with(".beads/issues.jsonl") {
            return Ok(Some(beads::read(&whole()?)));
        }
        if task_master::may_be_tasks(&start) && !self.name.ends_with(".jsonl") {
            return Ok(task_master::read(&whole()?));
        }
        Ok(None)
    }

    fn open(&self) -> Result<Box<dyn Read>> {
        if let Some(content) = &self.content {
            return Ok(Box::new(Cursor::new(content.clone())));
        }

        let file = disk::open_regular(&self.path).doing("read", &self.path)?;
        Ok(Box::new(file))
    }

    fn length(&self) -> u64 {
        match &self.content {
            Some(content) => content.len() as u64,
            None => self.path.metadata().map_or(0, |file| file.len()),
        }
    }

    /// The view whose shape the file has, if it is one that is read a line at a time.
    fn growing_shape(&self) -> Result<Option<View>> {
        let start = self.start()?;
        let lines = start.lines().map(str::trim);
        let lines: Vec<_> = lines.filter(|line| !line.is_empty()).collect();

        let is_preamble = |line: &str| line.starts_with(['#', '>']) || line.starts_with("<!--");
        let Some(first) = lines.iter().find(|line| !is_preamble(line)) else {
            return Ok(None);
        };
        if start.contains('\0') || first.starts_with('[') {
            return Ok(None);
        }
        if table::is_header(first) {
            return Ok(Some(ProgressTable.into()));
        }

        let is_object = |line: &str| line.starts_with("{\"") && line.ends_with('}');
        let starts_with_objects =
            matches!(lines[..], [one, two, ..] if is_object(one) && is_object(two));
        if starts_with_objects || self.name.ends_with(".jsonl") || self.name.ends_with(".ndjson") {
            return Ok(Some(Jsonl::CONFIGURED.into()));
        }
        Ok(None)
    }

    fn start(&self) -> Result<String> {
        let mut bytes = Vec::new();
        let mut start = self.open()?.take(START_BYTES);
        start.read_to_end(&mut bytes).doing("read", &self.path)?;

        // The start of a longer file may end in the middle of a character.
        let lossy = |_| String::from_utf8_lossy(&bytes).replace('\u{feff}', "");
        Ok(decode(&self.name, &bytes).unwrap_or_else(lossy))
    }
}
