//! A job that holds a program and its children, and kills them when its handle is closed.
//!
//! The system closes that handle even if we are killed, which no code of ours could react to.

use std::io;
use std::os::windows::io::AsRawHandle;
use std::process::{Child, Command};

use win32job::{ExtendedLimitInfo, Job};

pub struct Watchdog(Job);

impl Watchdog {
    /// Starts the command in a job of its own.
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        let mut limits = ExtendedLimitInfo::new();
        limits.limit_kill_on_job_close();
        let job = Job::create_with_limit_info(&limits)?;

        let mut child = command.spawn()?;
        let joined = job.assign_process(child.as_raw_handle() as isize);

        // A program that has ended already cannot join, and need not.
        if let Err(error) = joined
            && child.try_wait()?.is_none()
        {
            child.kill()?;
            return Err(error.into());
        }
        Ok((child, Self(job)))
    }

    /// Kills whatever a program that has ended left running.
    pub fn kill_leftovers(self) -> io::Result<()> {
        self.stop_program()
    }

    /// Kills a running program and its children. Windows has no way to ask it to stop.
    pub fn stop_program(self) -> io::Result<()> {
        drop(self.0);
        Ok(())
    }
}
