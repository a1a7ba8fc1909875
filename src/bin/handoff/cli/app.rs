//! What every command works with: the ledger, the global flags, its input files and stdout.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, StdoutLock, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use handoff_ledger::{Error, ErrorKind, Ledger, Receipt, printable, to_pretty_json};
use serde::Serialize;

use super::failure::{Failure, Outcome};
use super::globals::Globals;
use super::terminal::Terminal;
use crate::event_line::one_line;

const MAX_STDIN_BYTES: u64 = 256 << 20;
/// A longer cell pushes the rest of its own row aside, and leaves the other rows as they are.
const MAX_COLUMN_WIDTH: usize = 50;

pub struct App {
    /// Shared, so that a command can print from within a call of the ledger.
    pub ledger: Rc<Ledger>,
    /// The flags as typed, without what the environment adds.
    pub globals: Globals,
    /// The feature from the flag, else from the environment.
    pub feature: Option<String>,
    stdout: BufWriter<StdoutLock<'static>>,
}

/// An open file argument.
pub struct Input<'a> {
    /// What messages call it.
    pub name: &'a Path,
    pub reader: Box<dyn Read>,
}

impl App {
    pub fn new(globals: Globals) -> Outcome<Self> {
        let options = globals.options()?.observer(Arc::new(Terminal::default()));
        let ledger = options.open(globals.dir())?;

        Ok(Self {
            ledger: Rc::new(ledger),
            feature: globals.feature_or_variable()?,
            globals,
            stdout: BufWriter::new(io::stdout().lock()),
        })
    }

    /// A path argument, taken from the folder that -C names.
    pub fn path(&self, path: &Path) -> PathBuf {
        self.globals.dir().join(path)
    }

    pub fn write_file(&self, path: &Path, text: &str) -> Outcome {
        fs::write(self.path(path), text).map_err(|error| {
            let cause = format!("cannot write {}: {error}", path.display());
            Error::new(ErrorKind::Io, cause, "give another path").into()
        })
    }

    /// Opens a file argument. `-` is stdin, and since the user named the file, it may be a pipe.
    pub fn input<'a>(&self, path: &'a Path) -> Outcome<Input<'a>> {
        if path == Path::new("-") {
            return Ok(Input {
                name: Path::new("stdin"),
                reader: Box::new(io::stdin()),
            });
        }

        let file = File::open(self.path(path)).map_err(|error| cannot_open(path, &error))?;
        Ok(Input {
            name: path,
            reader: Box::new(file),
        })
    }

    /// Prints text as a line, or as lines, with nothing in it that could drive the terminal.
    pub fn line(&mut self, text: impl AsRef<str>) -> Outcome {
        let text = printable(text.as_ref());
        self.raw_line(text.strip_suffix('\n').unwrap_or(&text))
    }

    /// Prints text that the library has already made safe, exactly as it is.
    pub fn raw(&mut self, text: &str) -> Outcome {
        self.stdout
            .write_all(text.as_bytes())
            .map_err(Failure::Output)
    }

    /// As [`Self::raw`], with a line end after it.
    pub fn raw_line(&mut self, text: &str) -> Outcome {
        writeln!(self.stdout, "{text}").map_err(Failure::Output)
    }

    pub fn json(&mut self, value: &impl Serialize) -> Outcome {
        self.raw_line(&to_pretty_json(value))
    }

    /// Prints `value` with `--json`, and otherwise leaves it to `print_text`.
    pub fn result(
        &mut self,
        value: &impl Serialize,
        print_text: impl FnOnce(&mut Self) -> Outcome,
    ) -> Outcome {
        let printed = if self.globals.json {
            self.json(value)
        } else {
            print_text(self)
        };

        match printed {
            // The exit code must still give the verdict when nobody reads to the end.
            Err(Failure::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            printed => printed,
        }
    }

    /// Reports a write: what was `done`, the event, and the views that were written.
    pub fn receipt(&mut self, done: &str, receipt: &Receipt) -> Outcome {
        self.result(receipt, |app| {
            let event = receipt.hash.short();
            let of_feature = match &receipt.feature {
                Some(feature) => format!(" of feature {feature}"),
                None => String::new(),
            };
            app.line(format!("{} (event {event}{of_feature})", one_line(done)))?;

            for view in &receipt.views {
                app.line(format!("  wrote {view}"))?;
            }
            Ok(())
        })
    }

    /// Reports a list as a table with a row for each item, or says `if_empty`.
    pub fn list<T: Serialize>(
        &mut self,
        items: &[T],
        row: impl Fn(&T) -> Vec<String>,
        if_empty: &str,
    ) -> Outcome {
        self.result(&items, |app| {
            if items.is_empty() {
                return app.line(if_empty);
            }
            app.table(items.iter().map(row))
        })
    }

    /// Prints rows in columns, each cell on one line.
    pub fn table(&mut self, rows: impl IntoIterator<Item = Vec<String>>) -> Outcome {
        let rows: Vec<Vec<String>> = rows
            .into_iter()
            .map(|row| row.iter().map(|cell| one_line(cell)).collect())
            .collect();
        let widths = column_widths(&rows);

        for row in &rows {
            let cells: Vec<_> = row
                .iter()
                .zip(&widths)
                .map(|(cell, width)| format!("{cell:width$}"))
                .collect();
            self.line(cells.join("  ").trim_end())?;
        }
        Ok(())
    }

    pub fn flush(&mut self) -> Outcome {
        self.stdout.flush().map_err(Failure::Output)
    }
}

fn cannot_open(path: &Path, error: &io::Error) -> Error {
    let kind = match error.kind() {
        io::ErrorKind::NotFound => ErrorKind::NotFound,
        _ => ErrorKind::Io,
    };
    Error::new(
        kind,
        format!("cannot open {}: {error}", path.display()),
        "check the path, or give - to read stdin",
    )
}

fn column_widths(rows: &[Vec<String>]) -> Vec<usize> {
    let mut widths = vec![0; rows.first().map_or(0, Vec::len)];
    for row in rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.chars().count().min(MAX_COLUMN_WIDTH).max(*width);
        }
    }
    widths
}

pub fn read_stdin() -> Outcome<Vec<u8>> {
    let hint = "give a file instead";

    let mut bytes = Vec::new();
    io::stdin()
        .take(MAX_STDIN_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| Error::new(ErrorKind::Io, format!("cannot read stdin: {error}"), hint))?;

    if bytes.len() as u64 > MAX_STDIN_BYTES {
        let cause = "stdin is over the limit of 256 MiB";
        return Err(Error::new(ErrorKind::Refused, cause, hint).into());
    }
    Ok(bytes)
}

/// Tells the ledger, which is handing us one item after another, to stop once we cannot print.
pub fn stop_on_failure(printed: &Outcome) -> ControlFlow<()> {
    match printed {
        Ok(()) => ControlFlow::Continue(()),
        Err(_) => ControlFlow::Break(()),
    }
}

/// `1 event`, `2 events`.
pub fn counted(count: usize, noun: &str) -> String {
    let ending = if count == 1 { "" } else { "s" };
    format!("{count} {noun}{ending}")
}
