//! Runs git commands that only read, without waiting for ever on a git that is stuck.

use std::io::{self, Read};
use std::path::Path;
use std::process::{Child, Output};
use std::sync::mpsc::{self, Receiver};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use ignore::WalkBuilder;

use super::command::{cannot_run, read_only_command, stdout_or_complaint};
use super::repository::Repository;
use crate::error::{Error, Result};
use crate::project::special_files::refuse_special;

/// When git has run for this long, we look for a FIFO that it may be waiting on. Looking first
/// would double the cost of every command.
const PATIENCE: Duration = Duration::from_secs(1);
/// The files that git reads in each folder of a working tree.
const PER_FOLDER_FILES: [&str; 2] = [".gitignore", ".gitattributes"];

/// The output of a git command that only reads, or its complaint.
pub fn read(dir: &Path, arguments: &[&str]) -> Result<String> {
    let mut git = RunningGit::start(dir, arguments).map_err(|error| cannot_run(&error))?;
    if !git.finishes_within(PATIENCE)
        && let Err(refusal) = refuse_what_blocks(&git, dir)
    {
        git.kill();
        return Err(refusal);
    }

    let output = git.output().map_err(|error| cannot_run(&error))?;
    String::from_utf8(stdout_or_complaint(output, arguments)?).map_err(|_| {
        Error::refused(
            "git lists a file whose name is not UTF-8",
            "rename it, or have git ignore it",
        )
    })
}

/// The output of a git command that only reads, if it succeeds by the deadline.
pub fn read_until(dir: &Path, arguments: &[&str], deadline: Instant) -> Option<String> {
    RunningGit::start(dir, arguments).ok()?.stdout_by(deadline)
}

/// As [`read_until`], for two commands that run side by side.
pub fn read_both_until(
    dir: &Path,
    commands: [&[&str]; 2],
    deadline: Instant,
) -> Option<[String; 2]> {
    let started = commands.map(|arguments| RunningGit::start(dir, arguments));

    // Each is waited for even if the other has failed, so that neither is left running.
    let [first, second] = started.map(|git| git.ok()?.stdout_by(deadline));
    Some([first?, second?])
}

/// Refuses a special file among those that git reads. The search ends as soon as git does.
fn refuse_what_blocks(git: &RunningGit, dir: &Path) -> Result<()> {
    let Some(repository) = dir.ancestors().find_map(Repository::at) else {
        return Ok(());
    };
    repository.refuse_special_files_of_git()?;

    let walk = WalkBuilder::new(&repository.top)
        .standard_filters(false)
        .filter_entry(|entry| entry.file_name() != ".git")
        .build();
    for entry in walk.flatten() {
        if git.stdout.is_finished() {
            break;
        }
        if PER_FOLDER_FILES
            .iter()
            .any(|name| entry.file_name() == *name)
        {
            refuse_special(entry.path())?;
        }
    }
    Ok(())
}

struct RunningGit {
    child: Child,
    stdout: PipeReader,
    stderr: PipeReader,
}

impl RunningGit {
    fn start(dir: &Path, arguments: &[&str]) -> io::Result<Self> {
        let (stdout, stdout_writer) = io::pipe()?;
        let (stderr, stderr_writer) = io::pipe()?;
        let stdout = PipeReader::start(stdout)?;
        let stderr = PipeReader::start(stderr)?;

        // The command is dropped at once, and with it our own copies of the pipes' other ends.
        let child = read_only_command(dir, arguments)
            .stdout(stdout_writer)
            .stderr(stderr_writer)
            .spawn()?;
        Ok(Self {
            child,
            stdout,
            stderr,
        })
    }

    fn finishes_within(&self, time: Duration) -> bool {
        self.stdout.finishes_within(time)
    }

    /// Its output, if it succeeds by the deadline. If it is still running then, it is killed.
    fn stdout_by(mut self, deadline: Instant) -> Option<String> {
        if !self.finishes_within(deadline.saturating_duration_since(Instant::now())) {
            self.kill();
            return None;
        }

        // Its errors are not waited for, since a filter that git started may keep that pipe open.
        if !self.child.wait().ok()?.success() {
            return None;
        }
        let stdout = self.stdout.into_bytes().ok()?;
        Some(String::from_utf8_lossy(&stdout).into_owned())
    }

    fn kill(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }

    fn output(mut self) -> io::Result<Output> {
        Ok(Output {
            status: self.child.wait()?,
            stdout: self.stdout.into_bytes()?,
            stderr: self.stderr.into_bytes()?,
        })
    }
}

/// Reads a pipe to its end on another thread, since a pipe cannot be read with a time limit.
struct PipeReader {
    thread: JoinHandle<io::Result<Vec<u8>>>,
    /// Receives a message when the thread has reached the end.
    finished: Receiver<()>,
}

impl PipeReader {
    fn start(mut pipe: io::PipeReader) -> io::Result<Self> {
        let (sender, finished) = mpsc::channel();
        let thread = thread::Builder::new().spawn(move || {
            let mut bytes = Vec::new();
            let read = pipe.read_to_end(&mut bytes);
            let _ = sender.send(());
            read.map(|_| bytes)
        })?;
        Ok(Self { thread, finished })
    }

    fn finishes_within(&self, time: Duration) -> bool {
        self.finished.recv_timeout(time).is_ok()
    }

    fn is_finished(&self) -> bool {
        self.thread.is_finished()
    }

    fn into_bytes(self) -> io::Result<Vec<u8>> {
        self.thread
            .join()
            .unwrap_or_else(|_| Err(io::Error::other("its output was lost")))
    }
}
