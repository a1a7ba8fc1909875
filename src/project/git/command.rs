//! Runs the `git` program.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::error::{Error, ErrorKind, Result};

pub fn command(dir: &Path) -> Command {
    let mut git = Command::new("git");
    // Inside a git hook these may name another repository or index.
    git.current_dir(dir)
        .env_remove("GIT_DIR")
        .env_remove("GIT_WORK_TREE")
        .env_remove("GIT_INDEX_FILE");
    git
}

/// The output of a git command that only reads, or its complaint.
pub fn read(dir: &Path, arguments: &[&str]) -> Result<String> {
    let output = output_of(&mut reading(dir, arguments), arguments, b"", None)?;
    String::from_utf8(output).map_err(|_| {
        Error::refused(
            "git lists a file whose name is not UTF-8",
            "rename it, or have git ignore it",
        )
    })
}

/// The output of any git command, given `stdin`, or its complaint.
pub fn run(dir: &Path, arguments: &[&str], stdin: &[u8]) -> Result<Vec<u8>> {
    output_of(command(dir).args(arguments), arguments, stdin, None)
}

pub fn output_of(
    git: &mut Command,
    arguments: &[&str],
    stdin: &[u8],
    deadline: Option<Instant>,
) -> Result<Vec<u8>> {
    let output =
        crate::project::process::output(git, stdin, deadline).map_err(|error| {
            match error.kind() {
                std::io::ErrorKind::TimedOut => {
                    Error::new(ErrorKind::Io, "git did not answer in time", "try again")
                }
                _ => Error::new(
                    ErrorKind::Io,
                    format!("cannot run git: {error}"),
                    "install git, and put it on the PATH",
                ),
            }
        })?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let complaint = String::from_utf8_lossy(if output.stderr.is_empty() {
        &output.stdout
    } else {
        &output.stderr
    });
    let complaint = crate::text::excerpt(
        &crate::text::secrets::Secrets::default().mask(&complaint),
        600,
    );
    Err(Error::refused(
        format!(
            "`git {}` failed: {complaint}",
            arguments.first().unwrap_or(&"")
        ),
        "see to what git says, then try again",
    ))
}

pub fn reading(dir: &Path, arguments: &[&str]) -> Command {
    let mut git = command(dir);
    git.args([
        "--no-optional-locks",
        "-c",
        "core.fsmonitor=false",
        "-c",
        "log.showSignature=false",
    ])
    .args(arguments);
    git.env("GIT_NO_LAZY_FETCH", "1")
        .stdin(Stdio::null())
        .stderr(Stdio::null());
    git
}
