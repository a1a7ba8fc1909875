//! Runs the `git` program.

use std::io::{self, Read};
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::sync::mpsc;
use std::thread;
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
    git
}

/// A git command that takes no lock, fetches nothing, and starts neither a file monitor nor a
/// checker of signatures.
pub fn read_only_command(dir: &Path, arguments: &[&str]) -> Command {
    let mut git = command(dir);
    git.arg("--no-optional-locks")
        .args(["-c", "core.fsmonitor=false"])
        .args(["-c", "log.showSignature=false"])
        .args(arguments)
        .env("GIT_NO_LAZY_FETCH", "1")
        .stdin(Stdio::null())
        .stderr(Stdio::null());
    git
}

/// The output of a git command that only reads, or its complaint.
pub fn read(dir: &Path, arguments: &[&str]) -> Result<String> {
    let output = output_of(&mut read_only_command(dir, arguments), arguments, b"", None)?;
    String::from_utf8(output).map_err(|_| {
        Error::refused(
            "git lists a file whose name is not UTF-8",
            "rename it, or have git ignore it",
        )
    })
}

/// The output of a git command that only reads, if it succeeds by the deadline.
pub fn read_until(dir: &Path, arguments: &[&str], deadline: Instant) -> Option<String> {
    let mut git = read_only_command(dir, arguments);
    let mut child = git.stdout(Stdio::piped()).spawn().ok()?;
    let mut stdout = child.stdout.take()?;

    // A pipe cannot be read with a time limit, so another thread reads it.
    let (sender, receiver) = mpsc::channel();
    let _ = thread::Builder::new().spawn(move || {
        let mut output = Vec::new();
        let read = stdout.read_to_end(&mut output);
        sender.send(read.map(|_| output))
    });

    let received = receiver.recv_timeout(deadline.saturating_duration_since(Instant::now()));
    if received.is_err() {
        let _ = child.kill();
    }
    let status = child.wait().ok()?;

    match received {
        Ok(Ok(output)) if status.success() => Some(String::from_utf8_lossy(&output).into_owned()),
        _ => None,
    }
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

fn cannot_run(error: &io::Error) -> Error {
    if error.kind() == io::ErrorKind::TimedOut {
        return Error::new(ErrorKind::Io, "git did not answer in time", "try again");
    }

    Error::new(
        ErrorKind::Io,
        format!("cannot run git: {error}"),
        "install git, and put it on the PATH",
    )
}

fn stdout_or_complaint(output: Output, arguments: &[&str]) -> Result<Vec<u8>> {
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
