//! Writes the views that only grow: appends to a file that is as we left it, and rebuilds any other.
//!
//! Other tools append to these files too, and take no lock. So a file is only ever marked as ours
//! from metadata that shows that nothing else got in, and what we have not read is carried over.

use std::collections::HashSet;
use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek, Write};
use std::path::Path;

use super::line_import::lines_of;
use super::marks::{self, FileVersion, Mark};
use super::replaced;
use super::view::GrowingFile;
use crate::disk::{self, FileFacts, FileIdentity, Replacement};
use crate::error::{IoContext, Result};
use crate::event::{Hash, Order};
use crate::operation::{Context, Operation};
use crate::seam;
use crate::store::{Staging, Writer};
use crate::text::decode::decode;

/// How many records are rendered at a time.
const RECORDS_AT_A_TIME: usize = 1000;

/// How much of a growing view's file this operation has read.
pub(super) struct Examined {
    pub identity: FileIdentity,
    pub length: u64,
    /// The same without a last line that may have been still being written.
    pub complete_length: u64,
}

/// Whether a file had to be changed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Written,
    Unchanged,
}

/// Renders the records that follow `last`, or the whole view, into `sink`. Gives the new last one.
pub fn render_after(
    operation: &Operation,
    log: &mut impl Staging,
    view: &dyn GrowingFile,
    mut last: Option<Order>,
    mut sink: impl FnMut(&str) -> Result<()>,
) -> Result<Option<Order>> {
    loop {
        let records = operation.query(log, |cx| view.render(cx, last, RECORDS_AT_A_TIME))?;
        sink(&records.text)?;

        last = records.last.or(last);
        if records.count < RECORDS_AT_A_TIME {
            return Ok(last);
        }
    }
}

/// Keeps a file that is about to be replaced, without its secrets.
pub fn displace(operation: &Operation, writer: &Writer, name: &str, bytes: &[u8]) -> Result<()> {
    let text = decode(name, bytes).unwrap_or_else(|_| String::from_utf8_lossy(bytes).into_owned());
    let masked = operation.secrets.mask(&text);
    let kept = if masked == text {
        writer.set_aside(name, bytes)?
    } else {
        writer.set_aside(name, masked.as_bytes())?
    };

    operation.warn(format!(
        "{name} held text that is not in the ledger; that file is now {}",
        kept.display()
    ));
    Ok(())
}

/// One growing view, about to be written.
pub struct Growing<'a> {
    pub operation: &'a Operation<'a>,
    pub view: &'a dyn GrowingFile,
    pub name: &'a str,
    pub path: &'a Path,
    /// What this operation has read of the file.
    pub examined: Option<&'a Examined>,
}

/// The file that a rebuild replaces.
struct OldFile {
    file: File,
    metadata: FileFacts,
    /// Whether it is exactly what we wrote.
    is_ours: bool,
    /// What follows this has not been read, and is carried over to the new file.
    unread_from: u64,
}

impl Growing<'_> {
    /// Appends the new records if the file is as we left it, and otherwise rebuilds it.
    pub fn update(&self, writer: &mut Writer) -> Result<Outcome> {
        let basis = self.basis(writer)?;
        let opened = OpenOptions::new().append(true).open(self.path);

        if let Ok(file) = opened
            && let Ok(metadata) = FileFacts::of(&file)
            && let Some(mark) = marks::load_if_current(self.operation.store, self.path, &metadata)
            && let Mark::Rendered {
                last: Some(last),
                basis: old_basis,
                ..
            } = mark
            && old_basis == basis
        {
            return self.append(writer, file, metadata.len(), last, basis);
        }
        self.rebuild(writer)
    }

    /// What must be the same for appending to give what a rebuild would. An event of another chain,
    /// or one that raised the epoch, may belong before the end of the file.
    fn basis(&self, writer: &mut Writer) -> Result<Hash> {
        let epoch = self.operation.store.layout().view_epoch().load();
        let other_events = writer.query(|snapshot| Ok(snapshot.events_of_other_chains()))?;
        let language = &self.operation.project.config.language;
        let templates: Vec<_> = self
            .view
            .templates()
            .iter()
            .map(|template| self.operation.templates.fingerprint(*template))
            .collect();

        let basis = format!("{epoch:?} {other_events} {templates:?} {language:?}");
        Ok(Hash::of(basis))
    }

    fn append(
        &self,
        writer: &mut Writer,
        mut file: File,
        mut length: u64,
        known: Order,
        basis: Hash,
    ) -> Result<Outcome> {
        seam::pause("before appending to a view");
        let last = render_after(self.operation, writer, self.view, Some(known), |text| {
            length += text.len() as u64;
            file.write_all(text.as_bytes())
                .doing("append to", self.path)
        })?;

        // Any other length means that someone else's row got in. The mark is then left as it is,
        // no longer fitting the file, and so the next command reads the file again.
        if let Ok(metadata) = FileFacts::of(&file)
            && metadata.len() == length
        {
            self.mark(&metadata, last, basis);
        }

        if last == Some(known) {
            return Ok(Outcome::Unchanged);
        }
        Ok(Outcome::Written)
    }

    /// Makes the file anew, whatever its mark says.
    pub fn rebuild(&self, writer: &mut Writer) -> Result<Outcome> {
        let path = self.path;
        let basis = self.basis(writer)?;
        let old = self.open_old().doing("read", path)?;
        let may_hold_unrecorded_text = old.as_ref().is_some_and(|old| !old.is_ours);

        let mut new = Replacement::begin(path).doing("write", path)?;
        let mut content = blake3::Hasher::new();
        let mut new_lines = HashSet::new();
        let last = render_after(self.operation, writer, self.view, None, |text| {
            content.update(text.as_bytes());
            if may_hold_unrecorded_text {
                new_lines.extend(text.lines().map(|line| Hash::of(line.trim())));
            }
            new.file.write_all(text.as_bytes()).doing("write", path)
        })?;

        if let Some(old) = &old {
            if old.has_content(&content).doing("read", path)? {
                self.mark(&old.metadata, last, basis);
                return Ok(Outcome::Unchanged);
            }
            if may_hold_unrecorded_text && self.holds_unrecorded_text(writer, old, &new_lines)? {
                let length = old.unread_from as usize;
                let bytes = disk::read_at(&old.file, 0, length).doing("read", path)?;
                displace(self.operation, writer, self.name, &bytes)?;
            }
        }

        // Taken before the rename, when nobody else can have added to it.
        let metadata = FileFacts::of(&new.file).doing("write", path)?;
        self.put_in_place(new, old).doing("write", path)?;
        self.mark(&metadata, last, basis);
        Ok(Outcome::Written)
    }

    fn open_old(&self) -> io::Result<Option<OldFile>> {
        let Some(file) = disk::unless_missing(disk::open_regular(self.path))? else {
            return Ok(None);
        };
        let metadata = FileFacts::of(&file)?;
        let mark = marks::load_if_current(self.operation.store, self.path, &metadata);
        let is_ours = matches!(mark, Some(Mark::Rendered { .. }));

        // If the file has grown since this operation read it, the new rows are not in the ledger.
        let mut unread_from = metadata.len();
        if mark.is_none()
            && let Some(examined) = self.examined
            && examined.identity == metadata.identity
            && examined.length < metadata.len()
        {
            unread_from = examined.complete_length;
        }

        Ok(Some(OldFile {
            file,
            metadata,
            is_ours,
            unread_from,
        }))
    }

    /// Whether the part of the file that is not carried over has text that would be lost.
    fn holds_unrecorded_text(
        &self,
        writer: &mut Writer,
        old: &OldFile,
        new_lines: &HashSet<Hash>,
    ) -> Result<bool> {
        let start = old.first_bytes(old.unread_from).doing("read", self.path)?;
        let mut lines = lines_of(start).doing("read", self.path)?;

        while let Some(line) = lines.next_line().doing("read", self.path)? {
            let text = String::from_utf8_lossy(line.content);
            if line.is_blank() || new_lines.contains(&Hash::of(text.trim())) {
                continue;
            }

            let masked = self.operation.secrets.mask(&text);
            let accounts_for = |cx: &Context| Ok(self.view.accounts_for(cx, &masked));
            if !self.operation.query(writer, accounts_for)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Renames the new file into place, and moves the rows that we have not read from the old one.
    fn put_in_place(&self, new: Replacement, old: Option<OldFile>) -> io::Result<()> {
        let store = self.operation.store;
        let Some(old) = old else {
            return new.finish();
        };

        // A link would keep a secret on disk after the view itself is clean.
        let is_linked = !self.holds_a_secret(&old)?
            && replaced::keep(store, self.path, old.unread_from).is_ok();
        seam::pause("before replacing a view");
        if !is_linked {
            return replaced::replace_and_move_rows(new, old.file, old.unread_from, self.path);
        }

        // Windows may not replace a file that is open.
        drop(old);
        new.finish()?;
        replaced::recover_late_rows(store, self.path)
    }

    fn holds_a_secret(&self, old: &OldFile) -> io::Result<bool> {
        if old.is_ours {
            return Ok(false);
        }

        let mut lines = lines_of(old.first_bytes(old.metadata.len())?)?;
        while let Some(line) = lines.next_line()? {
            let text = String::from_utf8_lossy(line.content);
            if self.operation.secrets.mask(&text) != text {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn mark(&self, file: &FileFacts, last: Option<Order>, basis: Hash) {
        let file = FileVersion::of(file);
        let mark = Mark::Rendered { file, last, basis };
        marks::save(self.operation.store, self.path, &mark);
    }
}

impl OldFile {
    fn first_bytes(&self, length: u64) -> io::Result<io::Take<File>> {
        let mut file = self.file.try_clone()?;
        file.rewind()?;
        Ok(file.take(length))
    }

    fn has_content(&self, content: &blake3::Hasher) -> io::Result<bool> {
        if self.metadata.len() != content.count() {
            return Ok(false);
        }

        let mut hasher = blake3::Hasher::new();
        hasher.update_reader(self.first_bytes(self.metadata.len())?)?;
        Ok(hasher.finalize() == content.finalize())
    }
}
