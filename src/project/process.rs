//! Runs other programs so that neither they nor their children outlive us, however we end.

use std::io::{self, Write};
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

/// The bounds on how long we sleep between two looks at a running program.
const SHORTEST_SLEEP: Duration = Duration::from_millis(1);
const LONGEST_SLEEP: Duration = Duration::from_millis(100);
/// How often the caller is asked whether it still wants a running program.
const CANCEL_CHECK_INTERVAL: Duration = Duration::from_secs(1);

/// A shell that leads a program's process group, and kills the group when its own input ends.
///
/// The system closes that pipe even if we are killed, which no code of ours could react to.
struct Watchdog(Child);

impl Watchdog {
    /// Starts a watchdog, and has the command join its process group.
    #[cfg(unix)]
    fn start(command: &mut Command) -> io::Result<Option<Self>> {
        use std::os::unix::process::CommandExt;

        // A line of input means that the program has ended. The end of the input with no line
        // means that it must be stopped, and then it gets a second to tidy up.
        const SCRIPT: &str =
            "trap '' TERM INT HUP; read -r line || { kill -TERM 0; sleep 1; }; kill -KILL 0";

        let shell = Command::new("/bin/sh")
            .args(["-c", SCRIPT])
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        command.process_group(shell.id() as i32);
        Ok(Some(Self(shell)))
    }

    #[cfg(not(unix))]
    fn start(_: &mut Command) -> io::Result<Option<Self>> {
        Ok(None)
    }

    /// Kills whatever a program that has ended left running.
    fn kill_leftovers(mut self) -> io::Result<()> {
        if let Some(pipe) = &mut self.0.stdin {
            let _ = pipe.write_all(b"\n");
        }
        self.stop_program()
    }

    /// Asks a running program to stop, and then kills it and its children.
    fn stop_program(mut self) -> io::Result<()> {
        drop(self.0.stdin.take());
        self.0.wait()?;
        Ok(())
    }
}

/// The command's status, or `None` if it ran out of time or `is_unwanted` said so.
pub fn run(
    command: &mut Command,
    stdin: Option<String>,
    timeout: Option<Duration>,
    is_unwanted: impl FnMut() -> bool,
) -> io::Result<Option<ExitStatus>> {
    let watchdog = Watchdog::start(command)?;
    let mut child = match spawn_with_input(command, stdin) {
        Ok(child) => child,
        Err(error) => {
            if let Some(watchdog) = watchdog {
                watchdog.kill_leftovers()?;
            }
            return Err(error);
        }
    };

    let status = wait(&mut child, timeout, is_unwanted);
    if let Some(watchdog) = watchdog {
        match status {
            Ok(None) => watchdog.stop_program()?,
            _ => watchdog.kill_leftovers()?,
        }
    }

    // Where there is no watchdog, or the program left its group, only this ends it.
    if child.kill().is_ok() {
        let _ = child.wait();
    }
    status
}

fn spawn_with_input(command: &mut Command, stdin: Option<String>) -> io::Result<Child> {
    let Some(text) = stdin else {
        return command.stdin(Stdio::null()).spawn();
    };

    let mut child = command.stdin(Stdio::piped()).spawn()?;
    if let Some(mut pipe) = child.stdin.take() {
        // A program that never reads must not hold us up, so another thread writes.
        thread::Builder::new().spawn(move || pipe.write_all(text.as_bytes()))?;
    }
    Ok(child)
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
    let Some(deadline) = deadline else {
        return collect_output(command, stdin);
    };
    if Instant::now() >= deadline {
        return Err(io::ErrorKind::TimedOut.into());
    }

    let output = match Watchdog::start(command)? {
        Some(watchdog) => collect_output_until(command, stdin, watchdog, deadline)?,
        None => collect_output(command, stdin)?,
    };
    if !output.status.success() && Instant::now() >= deadline {
        return Err(io::ErrorKind::TimedOut.into());
    }
    Ok(output)
}

fn collect_output_until(
    command: &mut Command,
    stdin: &[u8],
    watchdog: Watchdog,
    deadline: Instant,
) -> io::Result<Output> {
    // Nothing is ever sent. Dropping the sender tells the other thread that the program has ended.
    let (running, ended) = mpsc::channel::<()>();

    thread::scope(|scope| {
        scope.spawn(move || {
            let time_left = deadline.saturating_duration_since(Instant::now());
            match ended.recv_timeout(time_left) {
                Err(RecvTimeoutError::Timeout) => watchdog.stop_program(),
                _ => watchdog.kill_leftovers(),
            }
        });

        let output = collect_output(command, stdin);
        drop(running);
        output
    })
}

fn collect_output(command: &mut Command, stdin: &[u8]) -> io::Result<Output> {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;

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
