//! The only changes to stored lines: a repair takes damaged ones out, and a redaction nulls bodies.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::head::Tip;
use super::verify::Audit;
use super::{Session, Store};
use crate::disk;
use crate::error::{IoContext, Result};
use crate::event::Event;

/// Bytes of a file, and what takes their place.
pub struct LineEdit {
    pub span: Range<u64>,
    pub replacement: Vec<u8>,
}

impl Session<'_> {
    /// Replaces a file of the store, and its spare, with an edited copy. The edits are in order.
    pub fn rewrite(&mut self, path: &Path, edits: &[LineEdit]) -> Result<()> {
        self.store
            .discard_cache()
            .doing("remove", &self.store.cache_dir())?;
        copy_edited(path, edits).doing("rewrite", path)?;
        self.store.replace_in_spare(path)
    }

    /// Gives lines of their own to intact events that share one, as after a lost line end. Says whether there were any.
    pub fn split_joined_lines(&mut self, audit: &Audit) -> Result<bool> {
        let mut split_any = false;
        for (path, spans) in &audit.bad_lines {
            let (file, mut edits) = (File::open(path).doing("read", path)?, Vec::new());
            for span in spans {
                let line = disk::read_at(&file, span.start, (span.end - span.start) as usize)
                    .doing("read", path)?;
                let mut cuts: Vec<_> = memchr::memmem::find_iter(&line, b"{\"hash\":\"")
                    .chain([0, line.len()])
                    .collect();
                cuts.extend(memchr::memrchr(b'}', &line).map(|end| end + 1));
                cuts.sort_unstable();
                let pieces: Vec<_> = cuts
                    .windows(2)
                    .map(|cut| line[cut[0]..cut[1]].trim_ascii())
                    .filter(|piece| !piece.is_empty())
                    .collect();
                if Event::parse(line.trim_ascii_end()).is_err()
                    && pieces.iter().any(|piece| Event::parse(piece).is_ok())
                {
                    edits.push(LineEdit {
                        span: span.clone(),
                        replacement: [pieces.join(&b'\n'), vec![b'\n']].concat(),
                    });
                }
            }
            if !edits.is_empty() {
                self.rewrite(path, &edits)?;
                split_any = true;
            }
        }
        Ok(split_any)
    }

    /// Takes out the audit's bad lines, puts the rest in order, and ends each damaged chain.
    pub fn mend(&mut self, audit: &Audit) -> Result<()> {
        for head in self
            .store
            .list()?
            .heads
            .iter()
            .filter(|head| audit.damaged_chains.contains_key(&head.tip.chain))
        {
            let tip = audit.damaged_chains[&head.tip.chain].unwrap_or(Tip { seq: 0, ..head.tip });
            head.retire(tip)
                .doing("update a head in", &self.store.log_dir())?;
        }
        for (path, spans) in &audit.bad_lines {
            let edits: Vec<_> = spans
                .iter()
                .map(|span| LineEdit {
                    span: span.clone(),
                    replacement: Vec::new(),
                })
                .collect();
            self.rewrite(path, &edits)?;
        }
        if audit.received < self.store.received_count() {
            self.store
                .set_received_count(audit.received)
                .doing("update a head in", &self.store.log_dir())?;
        }
        for path in &audit.disordered {
            let bytes = std::fs::read(path).doing("read", path)?;
            let mut lines: Vec<_> = bytes
                .split(|byte| *byte == b'\n')
                .map(<[u8]>::trim_ascii)
                .filter(|line| !line.is_empty())
                .collect();
            lines
                .sort_by_cached_key(|line| Event::parse(line).ok().map(|event| event.header().seq));
            let replacement = lines
                .iter()
                .flat_map(|line| line.iter().chain(b"\n"))
                .copied()
                .collect();
            self.rewrite(
                path,
                &[LineEdit {
                    span: 0..bytes.len() as u64,
                    replacement,
                }],
            )?;
        }
        self.reload()
    }
}

impl Store {
    /// Copies the audit's bad lines to `displaced/`, and says where.
    pub fn set_aside_bad_lines(&self, audit: &Audit) -> Result<Vec<PathBuf>> {
        let set_aside = |(path, spans): (&PathBuf, &Vec<Range<u64>>)| {
            let file = File::open(path).doing("read", path)?;
            let lines = spans
                .iter()
                .map(|span| disk::read_at(&file, span.start, (span.end - span.start) as usize));
            let lines = lines.collect::<io::Result<Vec<_>>>().doing("read", path)?;
            self.set_aside(
                &format!("{}.damaged", path.file_name().unwrap_or_default().display()),
                &lines.concat(),
            )
        };
        audit.bad_lines.iter().map(set_aside).collect()
    }
}

fn copy_edited(path: &Path, edits: &[LineEdit]) -> io::Result<()> {
    let (mut old, new) = (File::open(path)?, disk::Replacement::begin(path)?);
    let mut writer = BufWriter::new(&new.file);
    let mut position = 0;
    for edit in edits {
        io::copy(&mut (&old).take(edit.span.start - position), &mut writer)?;
        writer.write_all(&edit.replacement)?;
        position = old.seek(SeekFrom::Start(edit.span.end))?;
    }
    io::copy(&mut old, &mut writer)?;
    writer.flush()?;
    drop((writer, old));
    new.finish_durably()
}
