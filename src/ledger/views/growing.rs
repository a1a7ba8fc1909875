//! Writes the views that only grow: appends to a file that is as we left it, and rebuilds any other.

use std::collections::HashSet;
use std::fs::{File, OpenOptions};
use std::io::Write;
use std::path::Path;

use super::View;
use super::marks::{Mark, file_state};
use super::rows::{lines_of, open};
use crate::disk::Replacement;
use crate::error::{IoContext, Result};
use crate::event::{Hash, Order};
use crate::ledger::work::{Work, load_handoff};
use crate::model::{handoff, progress};
use crate::template::Template;
use crate::view::{jsonl, table};

/// How many records are rendered at a time.
const CHUNK: usize = 1000;

impl Work<'_> {
    /// Renders the records that follow `last`, or the whole view, into `sink`. Gives the new last one.
    pub(super) fn grow(
        &self,
        view: &View,
        mut last: Option<Order>,
        mut sink: impl FnMut(&str) -> Result<()>,
    ) -> Result<Option<Order>> {
        loop {
            let (text, count, end) = self.ask(|snapshot| {
                if let View::Jsonl(path) = view {
                    let ranks =
                        handoff::listed_after(&snapshot.state, path.as_deref(), last, CHUNK);
                    let handoffs: Vec<_> = ranks
                        .iter()
                        .map(|rank| load_handoff(snapshot, rank.hash))
                        .collect::<Result<_>>()?;
                    return Ok((
                        jsonl::render(&self.templates, &handoffs)?,
                        ranks.len(),
                        ranks.last().copied(),
                    ));
                }
                let (orders, rows): (Vec<_>, Vec<_>) =
                    progress::rows_after(&snapshot.state, last, CHUNK)
                        .into_iter()
                        .unzip();
                Ok((
                    table::render(&self.templates, &rows, last.is_none())?,
                    rows.len(),
                    orders.last().copied(),
                ))
            })?;
            sink(&text)?;
            last = end.or(last);
            if count < CHUNK {
                return Ok(last);
            }
        }
    }

    /// What must be the same for appending to give what a rebuild would.
    fn basis(&self, view: &View) -> Hash {
        let templates: &[_] = if *view == View::Table {
            &[Template::PROGRESS_TABLE]
        } else {
            &[Template::PLAN_PROGRESS_JSONL, Template::BRIEF]
        };
        let fingerprints: String = templates
            .iter()
            .map(|template| self.templates.fingerprint(*template).to_string())
            .collect();
        Hash::of(format!(
            "{} {fingerprints} {:?}",
            self.epoch(),
            self.ledger.project.config.language
        ))
    }

    /// Says whether the file changed. With `rebuild` it is made anew whatever its mark says.
    pub(super) fn write_growing(
        &mut self,
        view: &View,
        path: &Path,
        rebuild: bool,
    ) -> Result<bool> {
        let (mark, basis) = (self.mark(path), self.basis(view));
        let (last, changed) = match mark {
            Some(Mark::Grown {
                last: Some(known),
                basis: same,
                ..
            }) if same == basis && !rebuild => {
                let mut file = OpenOptions::new()
                    .append(true)
                    .open(path)
                    .doing("append to", path)?;
                let last = self.grow(view, Some(known), |text| {
                    file.write_all(text.as_bytes()).doing("append to", path)
                })?;
                (last, last != Some(known))
            }
            _ => self.rebuild(view, path, matches!(mark, Some(Mark::Grown { .. })))?,
        };
        if let Some(file) = file_state(path) {
            self.set_mark(path, &Mark::Grown { file, last, basis });
        }
        Ok(changed)
    }

    fn rebuild(
        &mut self,
        view: &View,
        path: &Path,
        is_ours: bool,
    ) -> Result<(Option<Order>, bool)> {
        let mut replacement = Replacement::begin(path).doing("write", path)?;
        let (mut content, mut kept_lines) = (blake3::Hasher::new(), HashSet::new());
        let last = self.grow(view, None, |text| {
            content.update(text.as_bytes());
            kept_lines.extend(
                text.lines()
                    .filter(|_| !is_ours)
                    .map(|line| Hash::of(line.trim())),
            );
            replacement
                .file
                .write_all(text.as_bytes())
                .doing("write", path)
        })?;
        if content_of(path) == Some(content.finalize()) {
            return Ok((last, false));
        }
        if !is_ours && path.exists() && self.holds_more(view, path, &kept_lines).unwrap_or(true) {
            self.displace(view, &std::fs::read(path).doing("read", path)?)?;
        }
        replacement
            .finish()
            .doing("write", path)
            .map(|()| (last, true))
    }

    /// Whether the file has text that would be lost in a rebuild.
    fn holds_more(&self, view: &View, path: &Path, kept_lines: &HashSet<Hash>) -> Result<bool> {
        let mut lines = lines_of(open(path)?, &self.name_of(view))?;
        while let Some(line) = lines.next_line().doing("read", path)? {
            let text = String::from_utf8_lossy(line.content);
            if line.is_blank() || kept_lines.contains(&Hash::of(text.trim())) {
                continue;
            }
            if !self.accounts_for(view, &self.ledger.secrets.mask(&text))? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the line is in the ledger in another form, or was redacted from it.
    fn accounts_for(&self, view: &View, line: &str) -> Result<bool> {
        if *view == View::Table {
            let Some(Ok((row, _))) = table::read_row(line) else {
                return Ok(false);
            };
            return Ok(self.is_recorded(row.key(0))? || self.is_recorded(row.blanked().key(0))?);
        }
        let hash = line
            .rsplit_once("\"hash\":\"")
            .and_then(|(_, rest)| Hash::from_hex(rest.get(..64)?));
        let is_redacted = self.ask(|snapshot| {
            Ok(hash
                .and_then(|hash| snapshot.event(&snapshot.entry(hash)?))
                .is_some_and(|event| snapshot.shown(event).body().is_none()))
        })?;
        Ok(is_redacted || self.is_recorded(crate::ledger::documents::text_key(line))?)
    }
}

pub(super) fn content_of(path: &Path) -> Option<blake3::Hash> {
    blake3::Hasher::new()
        .update_reader(File::open(path).ok()?)
        .ok()
        .map(|hasher| hasher.finalize())
}
