//! How a command fails: what is printed, and the exit code.

use std::io::{self, Write};
use std::process::ExitCode;

use handoff_ledger::{Error, ErrorKind, printable};

use super::arguments::GUARD;
use super::terminal::say;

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
