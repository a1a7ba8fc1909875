//! Runs other programs so that neither they nor their children outlive us, however we end.

use std::io::{self, Write};
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::time::{Duration, Instant};

/// Leads the runner's process group and waits on a pipe. A line means that the runner has ended. The end of the
/// pipe means that it must, or that we were killed: then it gets a moment to tidy up.
#[cfg(unix)]
const WATCHDOG: &str =
    "trap '' TERM INT HUP; read -r line || { kill -TERM 0; sleep 1; }; kill -KILL 0";

/// Has the command join a process group that ends when the returned process's stdin is closed.
#[cfg(unix)]
fn watch(command: &mut Command) -> io::Result<Option<Child>> {
    use std::os::unix::process::CommandExt;
    let mut shell = Command::new("/bin/sh");
    shell
        .args(["-c", WATCHDOG])
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let watchdog = shell.spawn()?;
    command.process_group(watchdog.id() as i32);
    Ok(Some(watchdog))
}

#[cfg(not(unix))]
fn watch(_: &mut Command) -> io::Result<Option<Child>> {
    Ok(None)
}

/// The command's status, or `None` if it ran out of time or `is_unwanted` said so.
pub fn run(
    command: &mut Command,
    stdin: Option<String>,
    timeout: Option<Duration>,
    mut is_unwanted: impl FnMut() -> bool,
) -> io::Result<Option<ExitStatus>> {
    let mut watchdog = watch(command)?;
    let started = Instant::now();
    let ended = command
        .stdin(if stdin.is_some() {
            Stdio::piped()
        } else {
            Stdio::null()
        })
        .spawn()
        .and_then(|mut child| {
            if let Some((mut pipe, text)) = child.stdin.take().zip(stdin) {
                // A runner that never reads must not hold us up.
                std::thread::Builder::new().spawn(move || pipe.write_all(text.as_bytes()))?;
            }
            let mut asked = started;
            while child.try_wait()?.is_none()
                && timeout.is_none_or(|timeout| started.elapsed() < timeout)
            {
                std::thread::sleep(
                    (started.elapsed() / 10)
                        .clamp(Duration::from_millis(1), Duration::from_millis(100)),
                );
                if asked.elapsed() > Duration::from_secs(1) {
                    asked = Instant::now();
                    if is_unwanted() {
                        break;
                    }
                }
            }
            Ok((child.try_wait()?, child))
        });
    if let Some(watchdog) = &mut watchdog {
        let is_running = matches!(ended, Ok((None, _)));
        let _ = watchdog
            .stdin
            .take()
            .filter(|_| !is_running)
            .map(|mut pipe| pipe.write_all(b"\n"));
        watchdog.wait()?;
    }
    let (status, mut child) = ended?;
    let _ = child.kill().and_then(|()| child.wait());
    Ok(status)
}

/// What the command prints, given `stdin`. With a deadline it runs apart from the terminal, and is ended then.
pub fn output(
    command: &mut Command,
    stdin: &[u8],
    deadline: Option<Instant>,
) -> io::Result<Output> {
    let is_late = || deadline.is_some_and(|deadline| Instant::now() >= deadline);
    if is_late() {
        return Err(io::ErrorKind::TimedOut.into());
    }
    let watchdog = deadline.map(|_| watch(command)).transpose()?.flatten();
    let (done, waiting) = std::sync::mpsc::channel::<()>();
    let output = std::thread::scope(|scope| {
        if let Some((mut watchdog, deadline)) = watchdog.zip(deadline) {
            scope.spawn(move || {
                let in_time = waiting
                    .recv_timeout(deadline.saturating_duration_since(Instant::now()))
                    != Err(std::sync::mpsc::RecvTimeoutError::Timeout);
                let _ = watchdog
                    .stdin
                    .take()
                    .filter(|_| in_time)
                    .map(|mut pipe| pipe.write_all(b"\n"));
                watchdog.wait()
            });
        }
        let _done = done;
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        let pipe = child.stdin.take().filter(|_| !stdin.is_empty());
        pipe.into_iter()
            .for_each(|mut pipe| _ = scope.spawn(move || pipe.write_all(stdin)));
        child.wait_with_output()
    })?;
    if !output.status.success() && is_late() {
        Err(io::ErrorKind::TimedOut.into())
    } else {
        Ok(output)
    }
}
