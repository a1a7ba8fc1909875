//! The one way in which stored lines change: a file is replaced by an edited copy.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;

use super::discard::discard_cache_durably;
use super::generation;
use super::writer::Writer;
use crate::disk::{self, Replacement};
use crate::error::{IoContext, Result};
use crate::seam;

/// Bytes of a file, and what takes their place.
pub struct LineEdit {
    pub span: Range<u64>,
    pub replacement: Vec<u8>,
}

impl Writer<'_> {
    /// Whether the log and its spare can both be changed from here. A rewrite of the log alone
    /// would leave the old text in the spare, and would end the link that protects later events.
    pub fn can_rewrite(&self) -> Result<bool> {
        if self.store.is_annexed() {
            return Ok(false);
        }

        match self.store.spare() {
            Some(spare) if !spare.log_names().is_empty() => spare.is_writable(),
            _ => Ok(true),
        }
    }

    /// Replaces a file of the log, and its spare, with an edited copy. The edits are in order.
    /// This closes the snapshot, whose offsets are void, so the next use of it folds the log again.
    pub(super) fn rewrite(&mut self, path: &Path, edits: &[LineEdit]) -> Result<()> {
        let layout = self.store.layout();
        self.snapshot.close();

        // Readers can use the cache until the last moment.
        let edited = edited_copy(path, edits).doing("rewrite", path)?;
        discard_cache_durably(layout)?;

        generation::raise(layout).doing("write to", &layout.log_dir())?;
        seam::pause("before a rewrite");
        edited.finish_durably().doing("rewrite", path)?;
        seam::pause("after a rewrite");
        generation::raise(layout).doing("write to", &layout.log_dir())?;

        match self.store.spare() {
            Some(spare) => spare.overwrite(path),
            None => Ok(()),
        }
    }
}

pub(super) fn copy_edited(path: &Path, edits: &[LineEdit]) -> io::Result<()> {
    edited_copy(path, edits)?.finish_durably()
}

/// The copy, synced to disk and ready to take the file's place.
fn edited_copy(path: &Path, edits: &[LineEdit]) -> io::Result<Replacement> {
    let mut old = File::open(path)?;
    let new = Replacement::begin(path)?;
    let mut output = BufWriter::new(&new.file);

    let mut position = 0;
    for edit in edits {
        let mut unchanged = (&old).take(edit.span.start - position);
        io::copy(&mut unchanged, &mut output)?;
        output.write_all(&edit.replacement)?;
        position = old.seek(SeekFrom::Start(edit.span.end))?;
    }
    io::copy(&mut old, &mut output)?;
    output.flush()?;

    drop(output);
    disk::sync_file(&new.file)?;
    Ok(new)
}
