//! What every command shares: the global flags, the ledger, stdout and the exit codes.

use std::fs::File;
use std::io::{self, BufWriter, Read, StdoutLock, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::rc::Rc;
use std::sync::Arc;

use handoff_ledger::{Error, ErrorKind, Ledger, Options, Receipt, printable, to_pretty_json};
use serde::Serialize;

use super::arguments::{GUARD, Text};
use super::terminal::{Terminal, say};
use crate::event_line::one_line;

#[derive(clap::Args)]
#[command(next_help_heading = "Global options")]
pub struct Globals {
    /// Run as if started in this folder
    #[arg(short = 'C', global = true, value_name = "DIR")]
    dir: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// The piece of work (or set HANDOFF_FEATURE)
    #[arg(
        long,
        global = true,
        value_name = "NAME",
        visible_alias = "plan-id",
        alias = "feature-id"
    )]
    pub feature: Option<Text>,
    /// Who is acting (or set HANDOFF_ACTOR)
    #[arg(long, global = true, value_name = "NAME", visible_alias = "agent-id")]
    pub actor: Option<Text>,
    /// The host's conversation (or set HANDOFF_SESSION)
    #[arg(long, global = true, value_name = "ID")]
    pub session_id: Option<Text>,
    /// Read the ledger as it was at an event's hash, a time or a date
    #[arg(long, global = true, value_name = "REF")]
    at: Option<Text>,
}

pub type Outcome<T = ()> = Result<T, Failure>;

pub enum Failure {
    Arguments(clap::Error),
    Ledger(Error),
    Output(io::Error),
    /// The result is printed, and says that all is not well.
    Check(ErrorKind),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Ledger(error)
    }
}

pub fn usage(cause: &str, hint: &str) -> Failure {
    Error::new(ErrorKind::Usage, cause, hint).into()
}

impl Failure {
    pub fn report(self) -> ExitCode {
        let kind = match self {
            Self::Arguments(error) if !error.use_stderr() => {
                return error
                    .print()
                    .map_or_else(|error| Self::Output(error).report(), |()| ExitCode::SUCCESS);
            }
            Self::Arguments(error) => {
                let message = error.render().to_string().replace(GUARD, "");
                let _ = io::stderr().write_all(printable(&message).as_bytes());
                if error.kind() == clap::error::ErrorKind::UnknownArgument {
                    say(
                        "hint",
                        "text that looks like a flag goes after an equals sign, as in --notes=--force",
                    );
                }
                ErrorKind::Usage
            }
            Self::Ledger(error) => {
                say("error", error.cause());
                say("hint", error.hint());
                error.kind()
            }
            Self::Output(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                return ExitCode::SUCCESS;
            }
            Self::Output(error) => {
                say("error", &format!("cannot print the result: {error}"));
                say(
                    "hint",
                    "whatever the command recorded is safe; see `handoff log`",
                );
                ErrorKind::Io
            }
            Self::Check(kind) => kind,
        };
        ExitCode::from(match kind {
            ErrorKind::Usage => 2,
            ErrorKind::Damaged => 3,
            ErrorKind::Io => 4,
            _ => 1,
        })
    }
}

pub struct App {
    pub ledger: Rc<Ledger>,
    /// As typed, without what the environment adds.
    pub globals: Globals,
    /// From the flag, else from the environment.
    pub feature: Option<String>,
    stdout: BufWriter<StdoutLock<'static>>,
}

fn flag_or_variable(flag: Option<&Text>, variable: &str) -> Outcome<Option<String>> {
    match (flag, std::env::var(variable)) {
        (Some(flag), _) => Ok(Some(flag.clone().into())),
        (None, Err(std::env::VarError::NotUnicode(_))) => Err(usage(
            &format!("{variable} is not UTF-8"),
            "set it to text, or unset it",
        )),
        (None, value) => Ok(value.ok().filter(|value| !value.is_empty())),
    }
}

/// Applies a builder's method if there is a value for it.
pub fn with<B, T>(builder: B, value: Option<T>, set: impl FnOnce(B, T) -> B) -> B {
    match value {
        Some(value) => set(builder, value),
        None => builder,
    }
}

impl Globals {
    pub fn dir(&self) -> &Path {
        self.dir.as_deref().unwrap_or(Path::new("."))
    }

    pub fn feature_at_hand(&self) -> Outcome<Option<String>> {
        flag_or_variable(self.feature.as_ref(), "HANDOFF_FEATURE")
    }

    pub fn options(&self) -> Outcome<Options> {
        let mut options = with(
            Options::new(),
            flag_or_variable(self.actor.as_ref(), "HANDOFF_ACTOR")?,
            Options::actor,
        );
        options = with(
            options,
            flag_or_variable(self.session_id.as_ref(), "HANDOFF_SESSION")?,
            Options::session,
        );
        options = with(
            options,
            std::env::var_os("HANDOFF_DIR").filter(|dir| !dir.is_empty()),
            Options::store_dir,
        );
        Ok(with(options, self.at.clone(), Options::at))
    }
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
