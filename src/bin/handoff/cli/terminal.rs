//! Notes, warnings, questions and progress bars, all on stderr.

use std::io::{self, IsTerminal, Write};
use std::sync::{Mutex, PoisonError};

use handoff_ledger::{Observer, printable};
use indicatif::{ProgressBar, ProgressStyle};

/// Writes a labelled message. If stderr is closed there is nobody to tell.
pub fn say(label: &str, message: &str) {
    let line = format!("{label}: {}\n", printable(message));
    let _ = io::stderr().write_all(line.as_bytes());
}

/// Whether a person can see a question and answer it.
fn is_attended() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Asks the person at the terminal. `None` if there is none, or they say nothing.
pub fn ask(question: &str) -> Option<String> {
    if !is_attended() {
        return None;
    }

    write!(io::stderr(), "{} ", printable(question)).ok()?;
    let mut line = String::new();
    io::stdin().read_line(&mut line).ok()?;

    match line.trim() {
        "" => None,
        answer => Some(answer.to_owned()),
    }
}

#[derive(Default)]
pub struct Terminal {
    bar: Mutex<Option<ProgressBar>>,
    /// A command may read the ledger several times, and meet the same trouble each time.
    last_warning: Mutex<String>,
}

impl Observer for Terminal {
    fn note(&self, message: &str) {
        say("note", message);
    }

    fn warning(&self, message: &str) {
        let mut last = self
            .last_warning
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if *last != message {
            say("warning", message);
            message.clone_into(&mut last);
        }
    }

    fn confirm(&self, question: &str) -> bool {
        // A script cannot be asked, so its command is taken as meant.
        if !is_attended() {
            return true;
        }

        let answer = ask(&format!("{question} [y/N]"));
        answer.is_some_and(|answer| answer.to_lowercase().starts_with('y'))
    }

    fn progress(&self, task: &str, done: u64, total: u64) {
        let mut shown = self.bar.lock().unwrap_or_else(PoisonError::into_inner);
        if done >= total {
            if let Some(bar) = shown.take() {
                bar.finish_and_clear();
            }
            return;
        }

        let bar = shown.get_or_insert_with(|| new_bar(total));
        bar.set_message(printable(task).into_owned());
        bar.set_length(total);
        bar.set_position(done);
    }
}

fn new_bar(total: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(total).with_style(style)
}
