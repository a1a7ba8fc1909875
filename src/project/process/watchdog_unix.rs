//! A shell that leads a program's process group, and kills the group when its own input ends.
//!
//! The system closes that pipe even if we are killed, which no code of ours could react to.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

/// A line of input means that the program has ended. The end of the input with no line means that
/// it must be stopped, and then it gets a second to tidy up.
const SCRIPT: &str =
    "trap '' TERM INT HUP; read -r line || { kill -TERM 0; sleep 1; }; kill -KILL 0";

pub struct Watchdog(Child);

impl Watchdog {
    /// Starts a watchdog, and the command in its process group.
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        let shell = Command::new("/bin/sh")
            .args(["-c", SCRIPT])
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        command.process_group(shell.id() as i32);
        let watchdog = Self(shell);

        match command.spawn() {
            Ok(child) => Ok((child, watchdog)),
            Err(error) => {
                watchdog.kill_leftovers()?;
                Err(error)
            }
        }
    }

    /// Kills whatever a program that has ended left running.
    pub fn kill_leftovers(mut self) -> io::Result<()> {
        if let Some(pipe) = &mut self.0.stdin {
            let _ = pipe.write_all(b"\n");
        }
        self.stop_program()
    }

    /// Asks a running program to stop, and then kills it and its children.
    pub fn stop_program(mut self) -> io::Result<()> {
        drop(self.0.stdin.take());
        self.0.wait()?;
        Ok(())
    }
}
