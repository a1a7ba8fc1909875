//! A repair's changes to the log: damaged lines go, and intact ones get back into order.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::head::{self, Tip};
use super::rewrite::LineEdit;
use super::verify::Audit;
use super::writer::Writer;
use crate::disk;
use crate::error::{IoContext, Result};
use crate::event::Event;

const EVENT_OPENING: &[u8] = b"{\"hash\":\"";

impl Writer<'_> {
    /// Gives lines of their own to intact events that share one, as after a lost line end.
    /// Says how many lines were split.
    pub fn split_joined_lines(&mut self, audit: &Audit) -> Result<usize> {
        let mut count = 0;

        for (path, spans) in &audit.bad_lines {
            let mut edits = Vec::new();
            for span in spans {
                let line = disk::read_span(path, span).doing("read", path)?;
                if let Some(replacement) = split_into_events(&line) {
                    let span = span.clone();
                    edits.push(LineEdit { span, replacement });
                }
            }

            if !edits.is_empty() {
                self.rewrite(path, &edits)?;
                count += edits.len();
            }
        }
        Ok(count)
    }

    /// Copies the audit's bad lines to `displaced/`, and says where.
    pub fn set_bad_lines_aside(&self, audit: &Audit) -> Result<Vec<PathBuf>> {
        let mut kept = Vec::new();

        for (path, spans) in &audit.bad_lines {
            let mut lines = Vec::new();
            for span in spans {
                lines.extend(disk::read_span(path, span).doing("read", path)?);
            }

            let name = path.file_name().unwrap_or_default().display();
            kept.push(self.set_aside(&format!("{name}.damaged"), &lines)?);
        }
        Ok(kept)
    }

    /// Takes out the audit's bad lines, puts the rest in order, and ends each damaged chain.
    pub fn mend(&mut self, audit: &Audit) -> Result<()> {
        let layout = self.store.layout();
        let log_dir = layout.log_dir();

        for mut head in self.store.list()?.heads {
            if let Some(last_intact) = audit.damaged_chains.get(&head.tip.chain) {
                let tip = last_intact.unwrap_or(Tip { seq: 0, ..head.tip });
                head.retire(tip).doing("update a head in", &log_dir)?;
            }
        }

        for (path, spans) in &audit.bad_lines {
            let removals: Vec<_> = spans.iter().map(removal).collect();
            self.rewrite(path, &removals)?;
        }
        if audit.received < head::received_count(layout) {
            head::set_received_count(layout, audit.received).doing("update a head in", &log_dir)?;
        }

        for path in &audit.disordered {
            self.put_in_order(path)?;
        }
        self.reload()
    }

    fn put_in_order(&mut self, path: &Path) -> Result<()> {
        let bytes = disk::read_regular(path).doing("read", path)?;
        let mut lines = non_blank(bytes.split(|byte| *byte == b'\n'));
        lines.sort_by_cached_key(|line| Event::parse(line).ok().map(|event| event.header().seq));

        let whole = LineEdit {
            span: 0..bytes.len() as u64,
            replacement: as_lines(&lines),
        };
        self.rewrite(path, &[whole])
    }
}

fn removal(span: &Range<u64>) -> LineEdit {
    LineEdit {
        span: span.clone(),
        replacement: Vec::new(),
    }
}

/// The line cut wherever an event could start or end; `None` if that frees no event.
fn split_into_events(line: &[u8]) -> Option<Vec<u8>> {
    if Event::parse(line.trim_ascii_end()).is_ok() {
        return None;
    }

    let mut cuts = vec![0, line.len()];
    cuts.extend(memchr::memmem::find_iter(line, EVENT_OPENING));
    if let Some(last_brace) = memchr::memrchr(b'}', line) {
        cuts.push(last_brace + 1);
    }
    cuts.sort_unstable();

    let pieces = non_blank(cuts.windows(2).map(|cut| &line[cut[0]..cut[1]]));
    let frees_an_event = pieces.iter().any(|piece| Event::parse(piece).is_ok());
    frees_an_event.then(|| as_lines(&pieces))
}

fn non_blank<'a>(pieces: impl Iterator<Item = &'a [u8]>) -> Vec<&'a [u8]> {
    pieces
        .map(<[u8]>::trim_ascii)
        .filter(|piece| !piece.is_empty())
        .collect()
}

fn as_lines(pieces: &[&[u8]]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for piece in pieces {
        bytes.extend(*piece);
        bytes.push(b'\n');
    }
    bytes
}
