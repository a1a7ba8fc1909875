//! One file to import, and telling what shape it has.

use std::io::{Cursor, Read};
use std::path::PathBuf;
use std::sync::Arc;

use super::tickets::FoundTickets;
use super::tracker_files::{read_backlog_md, read_whole};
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
/// How many lines of any kind may stand above a progress table.
const CAPTION_LINES: usize = 10;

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
    /// Whether it is a file in the project, and `name` its path there.
    pub in_project: bool,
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

        let project = operation.project;
        let inside = project.relative(&project.cwd, &self.path.to_string_lossy());

        Ok(Content::Document(FoundDocument {
            in_project: self.content.is_none() && inside.as_ref() == Some(&self.name),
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
        // The name of a file outside the project has lost its folder.
        let lies_at = |place: &str| self.name.ends_with(place) || self.path.ends_with(place);
        if lies_at(BACKLOG) {
            return trackers::read_features(&whole()?).map(Some);
        }
        if beads::is_export(&start) || lies_at(".beads/issues.jsonl") {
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
        if start.contains('\0') {
            return Ok(None);
        }
        if table::is_header(first) || is_a_table_with_a_caption(&lines) {
            return Ok(Some(ProgressTable.into()));
        }
        if first.starts_with('[') {
            return Ok(None);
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

/// Whether the lines are a progress table and no more than a few lines about it. A note that also
/// holds such a table has lists or further headings.
fn is_a_table_with_a_caption(lines: &[&str]) -> bool {
    let Some(header) = lines.iter().position(|line| table::is_header(line)) else {
        return false;
    };

    let (caption, rows) = lines.split_at(header);
    let is_listed = |line: &&str| line.starts_with("- ") || line.starts_with("1. ");
    caption.len() <= CAPTION_LINES
        && !caption.iter().any(is_listed)
        && !rows
            .iter()
            .any(|line| line.starts_with('#') || is_listed(line))
}
