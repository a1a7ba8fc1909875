//! Runs the `git` program.

use std::io;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::time::Instant;

use crate::error::{Error, ErrorKind, Result};
use crate::project::process;
use crate::text::excerpt;
use crate::text::secrets::Secrets;

/// How much of git's complaint an error quotes.
const COMPLAINT_CHARS: usize = 600;

/// `git`, to be run in `dir`.
pub fn command(dir: &Path) -> Command {
    let mut git = Command::new("git");
    git.current_dir(dir);

    // Inside a git hook these may name another repository or index.
    git.env_remove("GIT_DIR");
    git.env_remove("GIT_WORK_TREE");
    git.env_remove("GIT_INDEX_FILE");
    // We say ourselves how each path is meant.
    for kind in ["LITERAL", "GLOB", "NOGLOB", "ICASE"] {
        git.env_remove(format!("GIT_{kind}_PATHSPECS"));
    }
    git
}

/// A git command that takes no lock, fetches nothing, and starts neither a file monitor nor a
/// checker of signatures.
pub fn read_only_command(dir: &Path, arguments: &[&str]) -> Command {
    let mut git = command(dir);
    git.arg("--no-optional-locks")
        .args(["-c", "core.fsmonitor=false"])
        .args(["-c", "log.showSignature=false"])
        .args(["-c", "color.ui=never", "-c", "color.status=never"])
        .args(arguments)
        .env("GIT_NO_LAZY_FETCH", "1")
        .stdin(Stdio::null())
        .stderr(Stdio::null());
    git
}

/// The output of any git command, given `stdin`, or its complaint.
pub fn run(dir: &Path, arguments: &[&str], stdin: &[u8]) -> Result<Vec<u8>> {
    output_of(command(dir).args(arguments), arguments, stdin, None)
}

/// Runs a prepared git command. `arguments` only serve to name it in an error.
pub fn output_of(
    git: &mut Command,
    arguments: &[&str],
    stdin: &[u8],
    deadline: Option<Instant>,
) -> Result<Vec<u8>> {
    let output = process::output(git, stdin, deadline).map_err(|error| cannot_run(&error))?;
    stdout_or_complaint(output, arguments)
}

pub fn cannot_run(error: &io::Error) -> Error {
    if error.kind() == io::ErrorKind::TimedOut {
        return Error::new(ErrorKind::Io, "git did not answer in time", "try again");
    }

    Error::new(
        ErrorKind::Io,
        format!("cannot run git: {error}"),
        "install git, and put it on the PATH",
    )
}

pub fn stdout_or_complaint(output: Output, arguments: &[&str]) -> Result<Vec<u8>> {
    if output.status.success() {
        return Ok(output.stdout);
    }

    let complaint = if output.stderr.is_empty() {
        output.stdout
    } else {
        output.stderr
    };
    let complaint = String::from_utf8_lossy(&complaint);
    // Git may quote a remote's URL with the password in it.
    let complaint = excerpt(&Secrets::default().mask(&complaint), COMPLAINT_CHARS);

    let subcommand = arguments.first().unwrap_or(&"");
    Err(Error::refused(
        format!("`git {subcommand}` failed: {complaint}"),
        "see to what git says, then try again",
    ))
}
