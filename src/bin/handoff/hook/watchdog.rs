//! Ends a hook that takes too long, before its host does so and shows the user an error.
//!
//! The process ends wherever the work has got to, which the ledger is made to survive.

use std::io::{self, Write};
use std::sync::{Arc, OnceLock, mpsc};
use std::thread;
use std::time::Duration;

use crate::fault_log::FaultLog;

/// Less than the timeout that `setup` gives the hooks that must answer.
const TIME_LIMIT: Duration = Duration::from_secs(5);
/// How much longer a better answer than the bare warning may take.
const GRACE: Duration = Duration::from_secs(2);
const STACK_BYTES: usize = 256 << 10;

/// What to print when the time is up, and the cause to log.
#[derive(Clone)]
pub struct Late {
    pub answer: String,
    pub cause: String,
}

#[derive(Default)]
struct Plans {
    at_least: OnceLock<Late>,
    better: OnceLock<Box<dyn Fn() -> Late + Send + Sync>>,
}

pub struct Watchdog {
    plans: Arc<Plans>,
}

impl Watchdog {
    pub fn start(log: Arc<FaultLog>) -> Self {
        let plans = Arc::new(Plans::default());
        let watchdog = Self {
            plans: plans.clone(),
        };

        // If no thread can be had, the hook still does its work, only with no time limit.
        let _ = thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn(move || watch(plans, &log));
        watchdog
    }

    /// Sets what to say if the time runs out, and nothing better can be had.
    pub fn at_least_say(&self, late: Late) {
        let _ = self.plans.at_least.set(late);
    }

    /// Sets how to find something better then.
    pub fn when_late(&self, find: impl Fn() -> Late + Send + Sync + 'static) {
        let _ = self.plans.better.set(Box::new(find));
    }

    /// Prints the answer and ends the process, unless the time has run out already.
    pub fn finish(self, answer: &str) -> ! {
        // Whichever thread gets stdout holds it until the process ends, so there is one answer.
        let mut stdout = io::stdout().lock();
        let _ = print(answer, &mut stdout);
        std::process::exit(0)
    }
}

fn watch(plans: Arc<Plans>, log: &FaultLog) {
    thread::sleep(TIME_LIMIT);
    let mut stdout = io::stdout().lock();

    let at_least = plans.at_least.get().cloned();
    let late = better_answer(plans).or(at_least).unwrap_or_else(|| Late {
        answer: String::new(),
        cause: "the host did not finish sending its payload".to_owned(),
    });

    let _ = print(&late.answer, &mut stdout);
    log.add(&format!(
        "degraded: no answer within 5 s, as {}",
        late.cause
    ));
    std::process::exit(0);
}

/// Whatever has held the hook up may hold this up too, so it gets a thread of its own.
fn better_answer(plans: Arc<Plans>) -> Option<Late> {
    let (sender, found) = mpsc::channel();
    let search = move || {
        if let Some(find) = plans.better.get() {
            let _ = sender.send(find());
        }
    };

    thread::Builder::new().spawn(search).ok()?;
    found.recv_timeout(GRACE).ok()
}

fn print(answer: &str, stdout: &mut impl Write) -> io::Result<()> {
    stdout.write_all(answer.as_bytes())?;
    stdout.flush()
}
