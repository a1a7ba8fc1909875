//! How a command fails: what is printed, and the exit code.

use std::io::{self, Write};
use std::process::ExitCode;

use handoff_ledger::{Error, ErrorKind, printable};

use super::arguments::PROSE_MARK;
use super::terminal::say;

pub enum Failure {
    Arguments(clap::Error),
    Ledger(Error),
    Output(io::Error),
    /// The result is printed, and says that all is not well.
    Check(ErrorKind),
    /// A program that was run for the user has ended with this code, which is not 0.
    Exited(i32),
}

pub type Outcome<T = ()> = Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Ledger(error)
    }
}

pub fn usage(cause: &str, hint: &str) -> Failure {
    Error::new(ErrorKind::Usage, cause, hint).into()
}

impl Failure {
    /// Tells the user what went wrong, and gives the code to exit with.
    pub fn report(self) -> ExitCode {
        match self {
            Self::Arguments(error) => report_arguments(&error),
            Self::Ledger(error) => {
                say("error", error.cause());
                say("hint", error.hint());
                exit_code(error.kind())
            }
            Self::Output(error) => report_output(&error),
            Self::Check(kind) => exit_code(kind),
            // Windows has larger codes, and none of them may turn into a success.
            Self::Exited(code) => ExitCode::from(u8::try_from(code).unwrap_or(u8::MAX)),
        }
    }
}

fn report_arguments(error: &clap::Error) -> ExitCode {
    // clap hands us `--help` and `--version` as errors that belong on stdout.
    if !error.use_stderr() {
        return match error.print() {
            Ok(()) => ExitCode::SUCCESS,
            Err(error) => report_output(&error),
        };
    }

    let message = error.render().to_string().replace(PROSE_MARK, "");
    let _ = io::stderr().write_all(printable(&message).as_bytes());
    if error.kind() == clap::error::ErrorKind::UnknownArgument {
        say(
            "hint",
            "text that looks like a flag goes after an equals sign, as in --notes=--force",
        );
    }
    exit_code(ErrorKind::Usage)
}

fn report_output(error: &io::Error) -> ExitCode {
    // A reader such as `head` closes the pipe once it has all that it wants.
    if error.kind() == io::ErrorKind::BrokenPipe {
        return ExitCode::SUCCESS;
    }

    say("error", &format!("cannot print the result: {error}"));
    say(
        "hint",
        "whatever the command recorded is safe; see `handoff log`",
    );
    exit_code(ErrorKind::Io)
}

fn exit_code(kind: ErrorKind) -> ExitCode {
    ExitCode::from(match kind {
        ErrorKind::Usage => 2,
        ErrorKind::Damaged => 3,
        ErrorKind::Io => 4,
        _ => 1,
    })
}
