//! Ends a hook that takes too long, before its host does so and shows the user an error.
//!
//! The process ends wherever the work has got to, which the ledger is made to survive.

use std::io::{self, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use crate::fault_log::FaultLog;

/// Less than the timeout that `setup` gives the hooks that must answer.
const TIME_LIMIT: Duration = Duration::from_secs(5);
const STACK_BYTES: usize = 256 << 10;

pub struct Watchdog {
    /// Nothing is ever sent. Dropping this ends the thread's wait.
    _running: Sender<()>,
    late_answer: Arc<OnceLock<String>>,
}

impl Watchdog {
    pub fn start(log: Arc<FaultLog>) -> Self {
        let (sender, receiver) = mpsc::channel();
        let late_answer = Arc::new(OnceLock::new());
        let watchdog = Self {
            _running: sender,
            late_answer: late_answer.clone(),
        };

        // If no thread can be had, the hook still does its work, only with no time limit.
        let _ = std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn(move || watch(&receiver, &late_answer, &log));
        watchdog
    }

    /// Sets what to print if the time runs out.
    pub fn set_late_answer(&self, answer: String) {
        let _ = self.late_answer.set(answer);
    }

    /// Calls the watchdog off and prints the answer, unless the time has run out already.
    pub fn finish(self, answer: &str) {
        // Once the time has run out, the other thread holds stdout until the process ends.
        let mut stdout = io::stdout().lock();
        drop(self);
        let _ = print(answer, &mut stdout);
    }
}

fn watch(running: &Receiver<()>, late_answer: &OnceLock<String>, log: &FaultLog) {
    if running.recv_timeout(TIME_LIMIT) != Err(RecvTimeoutError::Timeout) {
        return;
    }

    let mut stdout = io::stdout().lock();
    if let Some(answer) = late_answer.get() {
        let _ = print(answer, &mut stdout);
    }
    log.add("degraded: no answer within 5 s");
    std::process::exit(0);
}

fn print(answer: &str, stdout: &mut impl Write) -> io::Result<()> {
    stdout.write_all(answer.as_bytes())?;
    stdout.flush()
}
