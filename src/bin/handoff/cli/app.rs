//! What every command works with: the ledger, the global flags and stdout.

use std::fs::File;
use std::io::{self, BufWriter, Read, StdoutLock, Write};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use handoff_ledger::{Error, ErrorKind, Ledger, Receipt, printable, to_pretty_json};
use serde::Serialize;

use super::failure::{Failure, Outcome};
use super::globals::Globals;
pub use super::globals::with;
use super::terminal::Terminal;
use crate::event_line::one_line;

pub struct App {
    pub ledger: Rc<Ledger>,
    /// As typed, without what the environment adds.
    pub globals: Globals,
    /// From the flag, else from the environment.
    pub feature: Option<String>,
    stdout: BufWriter<StdoutLock<'static>>,
}

impl App {
    pub fn new(globals: Globals) -> Outcome<Self> {
        Ok(Self {
            ledger: globals
                .options()?
                .observer(Arc::new(Terminal::default()))
                .open(globals.dir())?
                .into(),
            feature: globals.feature_at_hand()?,
            globals,
            stdout: BufWriter::new(io::stdout().lock()),
        })
    }

    /// A path argument, taken from the folder that -C names.
    pub fn path(&self, path: &Path) -> PathBuf {
        self.globals.dir().join(path)
    }

    pub fn write_file(&self, path: &Path, text: &str) -> Outcome {
        let failed = |error| {
            Error::new(
                ErrorKind::Io,
                format!("cannot write {}: {error}", path.display()),
                "give another path",
            )
        };
        Ok(std::fs::write(self.path(path), text).map_err(failed)?)
    }

    /// Opens a file argument, with the name to call it by. `-` is stdin.
    pub fn input<'a>(&self, path: &'a Path) -> Outcome<(&'a Path, Box<dyn Read>)> {
        if path == Path::new("-") {
            return Ok((Path::new("stdin"), Box::new(io::stdin())));
        }
        let file = File::open(self.path(path)).map_err(|error| {
            let kind = if error.kind() == io::ErrorKind::NotFound {
                ErrorKind::NotFound
            } else {
                ErrorKind::Io
            };
            Error::new(
                kind,
                format!("cannot open {}: {error}", path.display()),
                "check the path, or give - to read stdin",
            )
        })?;
        Ok((path, Box::new(file)))
    }

    /// Prints text as a line, or as lines, with nothing in it that could drive the terminal.
    pub fn line(&mut self, text: impl AsRef<str>) -> Outcome {
        let text = printable(text.as_ref());
        self.raw_line(text.strip_suffix('\n').unwrap_or(&text))
    }

    /// Prints text that the library has made safe, and adds not a byte.
    pub fn exactly(&mut self, text: &str) -> Outcome {
        self.stdout
            .write_all(text.as_bytes())
            .map_err(Failure::Output)
    }

    pub fn raw_line(&mut self, text: &str) -> Outcome {
        writeln!(self.stdout, "{text}").map_err(Failure::Output)
    }

    pub fn json(&mut self, value: &impl Serialize) -> Outcome {
        self.raw_line(&to_pretty_json(value))
    }

    /// Prints `value` with `--json`, and otherwise leaves it to `text`.
    pub fn result(
        &mut self,
        value: &impl Serialize,
        text: impl FnOnce(&mut Self) -> Outcome,
    ) -> Outcome {
        match if self.globals.json {
            self.json(value)
        } else {
            text(self)
        } {
            // The exit code must still give the verdict when nobody reads to the end.
            Err(Failure::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            printed => printed,
        }
    }

    /// Reports a write: `done`, the event, and the views that were written.
    pub fn receipt(&mut self, done: &str, receipt: &Receipt) -> Outcome {
        self.result(receipt, |app| {
            let feature = receipt
                .feature
                .as_ref()
                .map(|feature| format!(" of feature {feature}"))
                .unwrap_or_default();
            app.line(format!("{done} (event {}{feature})", receipt.hash.short()))?;
            receipt
                .views
                .iter()
                .try_for_each(|view| app.line(format!("  wrote {view}")))
        })
    }

    /// Prints rows in columns, each cell on one line.
    pub fn table(&mut self, rows: impl IntoIterator<Item = Vec<String>>) -> Outcome {
        let rows: Vec<Vec<_>> = rows
            .into_iter()
            .map(|row| row.iter().map(|cell| one_line(cell)).collect())
            .collect();
        let width = |column: usize| {
            rows.iter()
                .filter_map(|row| row.get(column))
                .map(|cell| cell.chars().count())
                .max()
                .unwrap_or(0)
                .min(50)
        };
        let widths: Vec<_> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
        rows.iter().try_for_each(|row| {
            let cells: Vec<_> = row
                .iter()
                .zip(&widths)
                .map(|(cell, width)| format!("{cell:width$}"))
                .collect();
            self.line(cells.join("  ").trim_end())
        })
    }

    pub fn flush(&mut self) -> Outcome {
        self.stdout.flush().map_err(Failure::Output)
    }
}

/// `1 event`, `2 events`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
