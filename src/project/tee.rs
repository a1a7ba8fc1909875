//! Runs a program with its output passed through, and keeps the end of that output.

use std::io::{self, Read, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::Duration;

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

pub fn run(command: &mut Command, out: &mut dyn Write, err: &mut dyn Write) -> io::Result<Ended> {
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let (sender, chunks) = mpsc::sync_channel(1);
    forward(child.stdout.take(), Stream::Out, sender.clone())?;
    forward(child.stderr.take(), Stream::Err, sender)?;

    let mut end = Vec::new();
    let mut chunks_left = CHUNKS_AFTER_THE_END;
    while chunks_left > 0 {
        let has_ended = child.try_wait()?.is_some();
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
        chunks_left -= usize::from(has_ended);
    }

    Ok(Ended {
        exit_code: exit_code(child.wait()?),
        output: String::from_utf8_lossy(&end).into_owned(),
    })
}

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

fn exit_code(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or(1)
}
