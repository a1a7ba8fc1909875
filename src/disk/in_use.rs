//! Waiting for a file that Windows will not remove or replace while another process has it open.

use std::io;
use std::thread;
use std::time::{Duration, Instant};

/// Our own readers, and virus scanners, let go of a file well within this.
const PATIENCE: Duration = Duration::from_secs(3);
const PAUSE: Duration = Duration::from_millis(20);
/// Windows' codes for "access denied" and "sharing violation".
const IN_USE: [i32; 2] = [5, 32];

/// Tries the change again for as long as its file seems to be in use.
pub(super) fn once_not_in_use(mut change: impl FnMut() -> io::Result<()>) -> io::Result<()> {
    if !cfg!(windows) {
        return change();
    }

    let started = Instant::now();
    loop {
        match change() {
            Err(error) if is_in_use(&error) && started.elapsed() < PATIENCE => thread::sleep(PAUSE),
            result => return result,
        }
    }
}

fn is_in_use(error: &io::Error) -> bool {
    error
        .raw_os_error()
        .is_some_and(|code| IN_USE.contains(&code))
}
