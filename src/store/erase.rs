//! Removes redacted text from every file of the store, its spare and its annexes.
//!
//! The redacted event's own line goes last. It is where the texts to look for come from, so for as
//! long as any copy may be left, running the redaction again finds that line and finishes the job.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::cache;
use super::cache_copy::CacheCopy;
use super::discard::{discard_all_but_the_index, discard_cache_durably};
use super::layout::{self, Area, Layout};
use super::lines::FileLines;
use super::load::load_locked;
use super::place::Store;
use super::record_file::{line_of, read_record};
use super::rewrite::{LineEdit, copy_edited};
use super::writer::Writer;
use crate::disk::{self, TEMPORARY_NAME};
use crate::error::{IoContext, Result};
use crate::event::{Event, Hash};
use crate::text::decode::decode;

pub const REDACTED: &str = "[redacted]";

/// A larger file is searched line by line only.
const WHOLE_FILE_BYTES: u64 = 64 << 20;

/// What is to go.
struct Wanted<'a> {
    /// The events whose bodies become null.
    targets: &'a HashSet<Hash>,
    /// The texts that are taken out of whatever is no intact event.
    texts: &'a [String],
}

/// What must change in one file.
#[derive(Default)]
struct FileEdits {
    edits: Vec<LineEdit>,
    holds_events: bool,
    holds_a_target: bool,
}

/// The command that erases, which is the one to run again if it is interrupted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Eraser {
    Redact,
    Sync,
}

impl Store {
    /// The command that has started to erase text, and has not come to its end.
    pub fn unfinished_eraser(&self) -> Option<Eraser> {
        self.layout().erasing().load()
    }
}

impl Writer<'_> {
    /// Nulls the targets' bodies, and takes `texts` out of whatever else is no intact event.
    pub fn erase(
        &mut self,
        eraser: Eraser,
        targets: &HashSet<Hash>,
        texts: &[String],
    ) -> Result<()> {
        let wanted = Wanted { targets, texts };
        let store = self.store;
        let marker = store.layout().erasing();
        marker.save_durably(&eraser).doing("write", marker.path())?;

        // Others read from the old cache until the log is rewritten, and then from this copy.
        self.snapshot.save_and_close(cache::BUSY_WAIT);
        let copy = CacheCopy::of(store.layout(), &store.list()?);

        discard_all_but_the_index(store.layout())?;
        for annex in store.all_annexes() {
            if annex.log_dir().is_dir() {
                discard_cache_durably(&annex)?;
                erase_outside_the_log(&annex, &wanted)?;
            }
        }
        erase_outside_the_log(store.layout(), &wanted)?;
        if let Some(spare) = store.spare() {
            erase_outside_the_log(spare.layout(), &wanted)?;
        }

        self.erase_in_own_log(&wanted, copy)?;
        // The spare's files are links to clean ones by now, apart from any that the log lacks.
        if let Some(spare) = store.spare() {
            for (path, found) in edits_in_log(spare.layout(), &wanted)? {
                self.rewrite(&path, &found.edits)?;
            }
        }

        // A search takes no lock, and may have indexed the old lines in the meantime.
        discard_all_but_the_index(store.layout())?;
        marker.remove().doing("remove", marker.path())?;
        disk::sync_parent(marker.path()).doing("sync", marker.path())?;

        self.snapshot = load_locked(store, &self.lock)?;
        Ok(())
    }

    /// Rewrites the log's files, and replaces the cache with its `copy`, or else leaves none.
    fn erase_in_own_log(&mut self, wanted: &Wanted, mut copy: Option<CacheCopy>) -> Result<()> {
        let layout = self.store.layout();
        let files = edits_in_log(layout, wanted)?;

        for (path, found) in &files {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            // A file with no event in it may be edited as a whole.
            let is_by_line = found.holds_events && path.parent() == Some(&layout.log_dir());
            copy = match copy {
                Some(copy) if is_by_line => copy.follow(&name, &found.edits),
                _ => None,
            };
        }
        for (path, found) in &files {
            self.rewrite(path, &found.edits)?;
        }

        discard_cache_durably(layout)?;
        if let Some(copy) = copy {
            // Without it the cache is built again, which costs only time.
            copy.install(layout, &self.store.list()?);
        }
        Ok(())
    }
}

/// The files of the log that must change, those that hold a target last.
fn edits_in_log(layout: &Layout, wanted: &Wanted) -> Result<Vec<(PathBuf, FileEdits)>> {
    let mut files = Vec::new();
    for path in files_that_may_hold_text(layout, Area::Log)? {
        let found = edits_for(&path, wanted).doing("read", &path)?;
        if !found.edits.is_empty() {
            files.push((path, found));
        }
    }

    files.sort_by_key(|(_, found)| found.holds_a_target);
    Ok(files)
}

fn erase_outside_the_log(layout: &Layout, wanted: &Wanted) -> Result<()> {
    for path in files_that_may_hold_text(layout, Area::Displaced)? {
        let found = edits_for(&path, wanted).doing("read", &path)?;
        if !found.edits.is_empty() {
            copy_edited(&path, &found.edits).doing("rewrite", &path)?;
        }
    }

    layout
        .move_sessions_out_of_the_cache()
        .doing("move the sessions of", layout.dir())?;
    for name in layout.own_names(Area::State) {
        let path = layout.area(Area::State).join(&name);
        if name.starts_with(layout::REPLACED_VIEWS) || name == layout::HOOK_FAULTS {
            disk::remove_if_present(&path).doing("remove", &path)?;
            disk::sync_parent(&path).doing("sync", &path)?;
        } else if name.starts_with(layout::SESSIONS) || name.starts_with(layout::POSTPONED) {
            erase_in_record(&path, wanted.texts).doing("rewrite", &path)?;
        }
    }

    // A link to a replaced view that was removed earlier, with no sync, could otherwise come back
    // after a power cut.
    let links = layout.replaced_views_dir();
    if links.is_dir() {
        disk::sync_dir(&links).doing("sync", &links)?;
    }
    Ok(())
}

/// The area's files, apart from our own bookkeeping. What a crash left half written is removed.
fn files_that_may_hold_text(layout: &Layout, area: Area) -> Result<Vec<PathBuf>> {
    let dir = layout.area(area);
    let mut paths = Vec::new();

    for name in disk::files_below(&dir).doing("list", &dir)? {
        let path = dir.join(&name);
        if name == TEMPORARY_NAME || name == layout::TEMPORARY_LINK {
            disk::remove_if_present(&path).doing("remove", &path)?;
            disk::sync_dir(&dir).doing("sync", &dir)?;
            continue;
        }

        let is_bookkeeping = name == layout::IGNORE_FILE
            || (area == Area::Log && area.owns(&name) && !name.ends_with(layout::EVENTS_EXTENSION));
        if !is_bookkeeping {
            paths.push(path);
        }
    }
    Ok(paths)
}

/// Takes the texts out of a record, and gives it a checksum that fits again.
fn erase_in_record(path: &Path, texts: &[String]) -> io::Result<()> {
    // The whole file is looked at, as the rest of a longer, earlier record may follow the line.
    let bytes = disk::unless_missing(disk::read_regular(path))?.unwrap_or_default();
    if without_texts(&bytes, texts).is_none() {
        return Ok(());
    }

    let mut record = read_record(path).unwrap_or_default();
    for text in texts {
        record = record.replace(text, REDACTED);
    }
    disk::replace_durably(path, line_of(&record).as_bytes())
}

fn edits_for(path: &Path, wanted: &Wanted) -> io::Result<FileEdits> {
    let Some(file) = disk::unless_missing(path.metadata())? else {
        return Ok(FileEdits::default());
    };
    let mut found = edits_by_line(path, file.len(), wanted)?;
    if found.holds_events || file.len() > WHOLE_FILE_BYTES {
        return Ok(found);
    }

    // A displaced view may be UTF-16, or hold a text that runs over several lines. Whatever single
    // lines matched, only a look at all of it can show that.
    let by_line = apply(&disk::read_regular(path)?, &found.edits);
    let whole = match decode("", &by_line) {
        Ok(text) => without_texts(text.as_bytes(), wanted.texts),
        Err(_) => without_texts(&by_line, wanted.texts),
    };
    if let Some(replacement) = whole {
        let span = 0..file.len();
        found.edits = vec![LineEdit { span, replacement }];
    }
    Ok(found)
}

fn edits_by_line(path: &Path, length: u64, wanted: &Wanted) -> io::Result<FileEdits> {
    let mut lines = FileLines::of_file(path, 0..length);
    let mut found = FileEdits::default();

    while let Some(line) = lines.next_line()? {
        let is_target =
            Event::claimed_hash(line.content).is_some_and(|hash| wanted.targets.contains(&hash));
        let parsed = Event::parse(line.content);
        found.holds_events |= parsed.is_ok();

        let replacement = match parsed {
            Ok(event) if is_target && event.body().is_some() => {
                found.holds_a_target = true;
                Some(event.without_body().line().into())
            }
            Ok(_) => None,
            Err(_) if is_target => Some(REDACTED.into()),
            Err(_) => without_texts(line.content, wanted.texts),
        };
        if let Some(replacement) = replacement {
            let span = line.offset..line.offset + line.content.len() as u64;
            found.edits.push(LineEdit { span, replacement });
        }
    }
    Ok(found)
}

/// The bytes with these edits made, which are in order.
fn apply(bytes: &[u8], edits: &[LineEdit]) -> Vec<u8> {
    let mut edited = Vec::new();
    let mut done = 0;

    for edit in edits {
        let unchanged = bytes.get(done..edit.span.start as usize);
        edited.extend(unchanged.unwrap_or_default());
        edited.extend(&edit.replacement);
        done = edit.span.end as usize;
    }
    edited.extend(bytes.get(done..).unwrap_or_default());
    edited
}

/// The bytes with each of the texts replaced; `None` if they hold none of them.
fn without_texts(bytes: &[u8], texts: &[String]) -> Option<Vec<u8>> {
    let mut changed: Option<Vec<u8>> = None;

    for text in texts {
        let current = changed.as_deref().unwrap_or(bytes);
        let edits: Vec<_> = memchr::memmem::find_iter(current, text)
            .map(|start| LineEdit {
                span: start as u64..(start + text.len()) as u64,
                replacement: REDACTED.into(),
            })
            .collect();
        if !edits.is_empty() {
            changed = Some(apply(current, &edits));
        }
    }
    changed
}
