//! Runs a program with its output passed through, and keeps the end of that output.

use std::io::{self, Read, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::Duration;

use super::process;

const CHUNK_BYTES: usize = 64 << 10;
const KEPT_BYTES: usize = 32 << 10;
/// A server that the program left running may hold its output open. So once the program has ended,
/// we stop when nothing comes for this long, or after more chunks than its pipes could have held.
const QUIET_FOR: Duration = Duration::from_millis(200);
const CHUNKS_AFTER_THE_END: usize = 64;

#[derive(Clone, Copy)]
enum Stream {
    Out,
    Err,
}

pub struct Ended {
    /// If a signal ended it, 128 more than the signal's number, as a shell has it.
    pub exit_code: i32,
    /// The end of both streams, in the order in which it came.
    pub output: String,
}

/// A program that was run under a time limit.
pub struct Watched {
    /// `None` if we ended it.
    pub status: Option<ExitStatus>,
    /// The end of both streams, in the order in which it came.
    pub output: String,
}

/// When a watched program is to be ended.
pub struct Limits<F> {
    pub timeout: Option<Duration>,
    pub is_unwanted: F,
}

pub fn run(command: &mut Command, out: &mut dyn Write, err: &mut dyn Write) -> io::Result<Ended> {
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let (sender, chunks) = mpsc::sync_channel(1);
    forward(child.stdout.take(), Stream::Out, sender.clone())?;
    forward(child.stderr.take(), Stream::Err, sender)?;

    let has_ended = || !matches!(child.try_wait(), Ok(None));
    let output = pass_through(chunks, has_ended, out, err);
    Ok(Ended {
        exit_code: exit_code(child.wait()?),
        output,
    })
}

/// As [`run`], but neither the program nor its children outlive us or the limits.
pub fn run_watched(
    mut command: Command,
    stdin: Option<String>,
    limits: Limits<impl FnMut() -> bool + Send>,
    out: &mut dyn Write,
    err: &mut dyn Write,
) -> io::Result<Watched> {
    let (stdout, stdout_writer) = io::pipe()?;
    let (stderr, stderr_writer) = io::pipe()?;
    command.stdout(stdout_writer).stderr(stderr_writer);

    let (sender, chunks) = mpsc::sync_channel(1);
    forward(Some(stdout), Stream::Out, sender.clone())?;
    forward(Some(stderr), Stream::Err, sender)?;

    // The caller may hold the lock of stdout, so it is this thread that passes the output on.
    thread::scope(|scope| {
        let running = thread::Builder::new().spawn_scoped(scope, move || {
            process::run(&mut command, stdin, limits.timeout, limits.is_unwanted)
        })?;
        let output = pass_through(chunks, || running.is_finished(), out, err);

        let lost = |_| Err(io::Error::other("its result was lost"));
        let status = running.join().unwrap_or_else(lost)?;
        Ok(Watched { status, output })
    })
}

/// Passes the chunks on until the program has ended, and gives the end of them.
fn pass_through(
    chunks: Receiver<(Stream, Vec<u8>)>,
    mut has_ended: impl FnMut() -> bool,
    out: &mut dyn Write,
    err: &mut dyn Write,
) -> String {
    let mut end = Vec::new();
    let mut chunks_left = CHUNKS_AFTER_THE_END;

    while chunks_left > 0 {
        let has_ended = has_ended();
        let (stream, chunk) = match chunks.recv_timeout(QUIET_FOR) {
            Ok(received) => received,
            Err(RecvTimeoutError::Timeout) if !has_ended => continue,
            Err(_) => break,
        };

        // If nobody reads on, as after `| head`, the program still runs to its own result.
        let _ = match stream {
            Stream::Out => pass_on(&chunk, out),
            Stream::Err => pass_on(&chunk, err),
        };
        end.extend(chunk);
        end.drain(..end.len().saturating_sub(KEPT_BYTES));

        if has_ended {
            chunks_left -= 1;
        }
    }
    String::from_utf8_lossy(&end).into_owned()
}

/// Starts a thread that sends what comes through the pipe, until either end is closed.
fn forward(
    pipe: Option<impl Read + Send + 'static>,
    stream: Stream,
    sender: SyncSender<(Stream, Vec<u8>)>,
) -> io::Result<()> {
    let Some(mut pipe) = pipe else {
        return Ok(());
    };

    thread::Builder::new().spawn(move || {
        let mut buffer = vec![0; CHUNK_BYTES];
        while let Ok(length @ 1..) = pipe.read(&mut buffer) {
            if sender.send((stream, buffer[..length].to_vec())).is_err() {
                break;
            }
        }
    })?;
    Ok(())
}

fn pass_on(chunk: &[u8], to: &mut dyn Write) -> io::Result<()> {
    to.write_all(chunk)?;
    to.flush()
}

/// If a signal ended it, 128 more than the signal's number.
pub fn exit_code(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or(1)
}
