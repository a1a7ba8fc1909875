//! The progress table and the JSONL file as inputs, read a line at a time.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use super::View;
use super::edits::modified;
use super::marks::{Mark, file_state};
use crate::document;
use crate::error::{Error, IoContext, Result};
use crate::event::{Hash, Timestamp};
use crate::ledger::work::Work;
use crate::limits;
use crate::model::progress::{self, ProgressLogged};
use crate::model::{Origin, Source};
use crate::store::lines::Lines;
use crate::text::decode::decode;
use crate::view::table;

/// Other writers get the lock after this many imported lines.
const BATCH: usize = 5000;

/// What became of a file's lines.
#[derive(Default)]
pub(in crate::ledger) struct Tally {
    pub new: usize,
    pub known: usize,
    /// For each line that could not be read, its number and why.
    pub problems: Vec<String>,
}

/// Where lines come from.
pub(in crate::ledger) struct LineSource<'a> {
    pub name: &'a str,
    pub total: u64,
    /// Stands in for a time that a line does not give.
    pub undated: Timestamp,
    /// The view that it is shaped like, and whether it is that view's own file.
    pub shape: &'a View,
    pub is_view: bool,
    pub feature: Option<&'a str>,
}

pub(super) fn open(path: &Path) -> Result<Box<dyn BufRead>> {
    Ok(Box::new(BufReader::with_capacity(
        1 << 16,
        File::open(path).doing("read", path)?,
    )))
}

/// A file's lines, however it was saved. Only UTF-16, and lines that end in CR alone, are read whole.
pub(super) fn lines_of<'a>(
    mut file: Box<dyn BufRead + 'a>,
    name: &str,
) -> Result<Lines<Box<dyn BufRead + 'a>>> {
    let start = file.fill_buf().doing("read", Path::new(name))?;
    if !start.starts_with(&[0xff, 0xfe])
        && !start.starts_with(&[0xfe, 0xff])
        && (start.contains(&b'\n') || !start.contains(&b'\r'))
    {
        return Ok(Lines::new(file, 0));
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)
        .doing("read", Path::new(name))?;
    Ok(Lines::new(
        Box::new(std::io::Cursor::new(decode(name, &bytes)?)),
        0,
    ))
}

impl Work<'_> {
    pub(in crate::ledger) fn absorb_growing_views(&mut self) -> Result<()> {
        self.absorb_growing(&View::Table)?;
        if self.ledger.project.config.views.keep_jsonl == Some(false) {
            Ok(())
        } else {
            self.absorb_growing(&View::Jsonl(None))
        }
    }

    /// Records the lines that something else has added to the file.
    pub(in crate::ledger) fn absorb_growing(&mut self, view: &View) -> Result<()> {
        let path = self
            .existing(view)
            .filter(|path| self.ledger.at.is_none() && self.mark(path).is_none());
        let Some((file, path)) = path.and_then(|path| Some((file_state(&path)?, path))) else {
            return Ok(());
        };
        let name = self.name_of(view);
        let total = path.metadata().map_or(0, |file| file.len());
        let source = LineSource {
            name: &name,
            total,
            undated: modified(&path),
            shape: view,
            is_view: true,
            feature: None,
        };
        let tally = open(&path)
            .and_then(|file| self.import_lines(file, &source))
            .unwrap_or_else(|error| Tally {
                problems: vec![error.cause().to_owned()],
                ..Tally::default()
            });
        self.commit()?;
        if tally.new > 0 {
            self.note(format!(
                "recorded {} that {name} had and the ledger lacked",
                crate::text::counted(tally.new, "line")
            ));
        }
        if let Some(first) = tally.problems.first() {
            self.warn(format!(
                "{} of {name} cannot be recorded; {first}",
                crate::text::counted(tally.problems.len(), "line")
            ));
        }
        if self.is_locked() {
            self.set_mark(&path, &Mark::Absorbed { file });
        }
        Ok(())
    }

    pub(in crate::ledger) fn import_lines(
        &mut self,
        file: Box<dyn BufRead + '_>,
        source: &LineSource,
    ) -> Result<Tally> {
        let LineSource {
            name,
            total,
            shape,
            is_view,
            ..
        } = *source;
        let (task, mut lines, path) = (
            format!("importing {name}"),
            lines_of(file, name)?,
            Path::new(name),
        );
        let (mut tally, mut twins, mut number) = (Tally::default(), HashMap::new(), 0_usize);
        while let Some(line) = lines.next_line().doing("read", path)? {
            number += 1;
            if number % 1000 == 0 {
                self.ledger.observer().progress(
                    &task,
                    line.span.end.min(total.saturating_sub(1)),
                    total,
                );
            }
            let text = std::str::from_utf8(line.content)
                .map_err(|_| Error::refused("it is not UTF-8", "save the file as UTF-8"));
            let imported = text
                .map(|text| self.masked(name, text.to_owned()))
                .and_then(|text| match shape {
                    _ if text.trim().is_empty() => Ok(None),
                    View::Jsonl(path) => self
                        .import_jsonl_line(source, text.trim(), is_view.then_some(path))
                        .map(Some),
                    // What a crash leaves of a row may read like a row.
                    _ if is_view && !line.terminated && !text.trim_end().ends_with('|') => Ok(None),
                    _ => self.import_row(&text, &mut twins),
                });
            match imported {
                Ok(Some(true)) if self.is_probe => break,
                Ok(Some(true)) => {
                    tally.new += 1;
                    if tally.new % BATCH == 0 {
                        self.session.get_mut().let_others_in()?;
                        self.unsettled = false;
                    }
                }
                Ok(known) => tally.known += usize::from(known.is_some()),
                Err(error) => tally.problems.push(format!("line {number}: {error}")),
            }
        }
        if number >= 1000 {
            self.ledger.observer().progress(&task, total, total);
        }
        Ok(tally)
    }

    /// Says whether the line was new. `view` is the path of the view that it was found in.
    fn import_jsonl_line(
        &mut self,
        source: &LineSource,
        text: &str,
        view: Option<&Option<String>>,
    ) -> Result<bool> {
        let LineSource {
            name,
            undated,
            feature,
            ..
        } = *source;
        limits::check_document_size("the line", text.len() / 4)?;
        let mut document = document::read_json(text, &self.ledger.meanings)?;
        if document
            .handoff
            .task
            .as_deref()
            .is_none_or(crate::text::is_blank)
        {
            return Err(Error::refused(
                "it has no `task` or `summary`",
                "give each handoff a task",
            ));
        }
        document.handoff.feature = feature.map(str::to_owned);
        document.handoff.source = Some(Source {
            path: name.to_owned(),
            text: text.to_owned(),
        });
        let Some(mut decided) = self.decide_import(document, undated)? else {
            return Ok(false);
        };
        (decided.body.jsonl, decided.body.jsonl_path) =
            (view == Some(&None), view.cloned().flatten());
        self.record_import(&decided).map(|_| true)
    }

    /// Says whether the line was a new row, or `None` if it is no row.
    fn import_row(&mut self, text: &str, twins: &mut HashMap<Hash, usize>) -> Result<Option<bool>> {
        let Some((row, time)) = table::read_row(text).transpose()? else {
            return Ok(None);
        };
        let occurrence = twins.entry(row.key(0)).or_default();
        let key = row.key(std::mem::replace(occurrence, *occurrence + 1));
        if self.is_recorded(key)? || self.is_recorded(row.clone().blanked().key(0))? {
            return Ok(Some(false));
        }
        let imported = Some(Origin {
            key,
            time,
            actor: Some(row.agent),
            ..Origin::default()
        });
        let body = ProgressLogged {
            step: row.step,
            status: row.status,
            message: row.message,
            time: None,
            imported,
        };
        self.record(progress::decide(&row.plan_id, &body)?)
            .map(|_| Some(true))
    }
}
