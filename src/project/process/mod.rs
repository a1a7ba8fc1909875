//! Runs other programs so that neither they nor their children outlive us, however we end.

#[cfg_attr(unix, path = "watchdog_unix.rs")]
#[cfg_attr(windows, path = "watchdog_windows.rs")]
mod watchdog;

use std::io::{self, Write};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use self::watchdog::Watchdog;

/// The bounds on how long we sleep between two looks at a running program.
const SHORTEST_SLEEP: Duration = Duration::from_millis(1);
const LONGEST_SLEEP: Duration = Duration::from_millis(100);
/// How often the caller is asked whether it still wants a running program.
const CANCEL_CHECK_INTERVAL: Duration = Duration::from_secs(1);

/// A program that a user has named, to be run in `dir`.
pub fn command_in(dir: &Path, program: &Path) -> Command {
    // Left to itself, Windows looks only for an `.exe`, and npm installs a `.cmd`.
    #[cfg(windows)]
    let program = which::which_in(program, std::env::var_os("PATH"), dir)
        .unwrap_or_else(|_| program.to_owned());

    let mut command = Command::new(program);
    command.current_dir(dir);
    command
}

/// The command's status, or `None` if it ran out of time or `is_unwanted` said so.
pub fn run(
    command: &mut Command,
    stdin: Option<String>,
    timeout: Option<Duration>,
    is_unwanted: impl FnMut() -> bool,
) -> io::Result<Option<ExitStatus>> {
    match stdin {
        Some(_) => command.stdin(Stdio::piped()),
        None => command.stdin(Stdio::null()),
    };
    let (mut child, watchdog) = Watchdog::spawn(command)?;

    if let (Some(text), Some(mut pipe)) = (stdin, child.stdin.take()) {
        // A program that never reads must not hold us up, so another thread writes.
        thread::Builder::new().spawn(move || pipe.write_all(text.as_bytes()))?;
    }

    let status = wait(&mut child, timeout, is_unwanted);
    match status {
        Ok(None) => watchdog.stop_program()?,
        _ => watchdog.kill_leftovers()?,
    }

    // If the program has left its group, only this ends it.
    if child.kill().is_ok() {
        let _ = child.wait();
    }
    status
}

/// Waits until the child ends, the time runs out, or `is_unwanted` says so.
fn wait(
    child: &mut Child,
    timeout: Option<Duration>,
    mut is_unwanted: impl FnMut() -> bool,
) -> io::Result<Option<ExitStatus>> {
    let started = Instant::now();
    let mut last_asked = started;

    while child.try_wait()?.is_none() {
        let elapsed = started.elapsed();
        if timeout.is_some_and(|timeout| elapsed >= timeout) {
            break;
        }

        // Sleeping for a tenth of the time so far delays no program by more than a tenth.
        thread::sleep((elapsed / 10).clamp(SHORTEST_SLEEP, LONGEST_SLEEP));

        if last_asked.elapsed() > CANCEL_CHECK_INTERVAL {
            last_asked = Instant::now();
            if is_unwanted() {
                break;
            }
        }
    }
    child.try_wait()
}

/// What the command prints, given `stdin`. With a deadline it runs apart from the terminal, and is
/// ended then.
pub fn output(
    command: &mut Command,
    stdin: &[u8],
    deadline: Option<Instant>,
) -> io::Result<Output> {
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());

    let Some(deadline) = deadline else {
        return collect_output(command.spawn()?, stdin);
    };
    if Instant::now() >= deadline {
        return Err(io::ErrorKind::TimedOut.into());
    }
    collect_output_until(command, stdin, deadline)
}

fn collect_output_until(
    command: &mut Command,
    stdin: &[u8],
    deadline: Instant,
) -> io::Result<Output> {
    let (child, watchdog) = Watchdog::spawn(command)?;
    // Nothing is ever sent. Dropping the sender tells the other thread that the program has ended.
    let (running, ended) = mpsc::channel::<()>();
    let mut was_stopped = false;

    let output = thread::scope(|scope| {
        let was_stopped = &mut was_stopped;
        scope.spawn(move || {
            let time_left = deadline.saturating_duration_since(Instant::now());
            *was_stopped = ended.recv_timeout(time_left) == Err(RecvTimeoutError::Timeout);
            if *was_stopped {
                watchdog.stop_program()
            } else {
                watchdog.kill_leftovers()
            }
        });

        let output = collect_output(child, stdin);
        drop(running);
        output
    })?;

    // On Windows a program that was killed with its job has the status of success.
    if was_stopped && (cfg!(windows) || !output.status.success()) {
        return Err(io::ErrorKind::TimedOut.into());
    }
    Ok(output)
}

fn collect_output(mut child: Child, stdin: &[u8]) -> io::Result<Output> {
    thread::scope(|scope| {
        // Another thread writes, since the program may print before it has read all its input.
        if !stdin.is_empty()
            && let Some(mut pipe) = child.stdin.take()
        {
            scope.spawn(move || pipe.write_all(stdin));
        }
        child.wait_with_output()
    })
}
