//! Notes, warnings and progress bars, all on stderr.

use std::io::{IsTerminal, Write};
use std::sync::{Mutex, PoisonError};

use handoff_ledger::{Observer, printable};
use indicatif::{ProgressBar, ProgressStyle};

/// Writes a labelled message. If stderr is closed there is nobody to tell.
pub fn say(label: &str, message: &str) {
    let _ = std::io::stderr().write_all(format!("{label}: {}\n", printable(message)).as_bytes());
}

pub fn is_attended() -> bool {
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
}

/// Asks the person at the terminal. `None` if there is none, or they say nothing.
pub fn ask(question: &str) -> Option<String> {
    let mut answer = String::new();
    is_attended().then_some(())?;
    write!(std::io::stderr(), "{} ", printable(question))
        .and_then(|()| std::io::stdin().read_line(&mut answer))
        .ok()?;
    Some(answer.trim().to_owned()).filter(|answer| !answer.is_empty())
}

#[derive(Default)]
pub struct Terminal {
    bar: Mutex<Option<ProgressBar>>,
}

impl Observer for Terminal {
    fn note(&self, message: &str) {
        say("note", message);
    }

    fn warning(&self, message: &str) {
        say("warning", message);
    }

    fn confirm(&self, question: &str) -> bool {
        !is_attended()
            || ask(&format!("{question} [y/N]"))
                .is_some_and(|answer| answer.to_lowercase().starts_with('y'))
    }

    fn progress(&self, task: &str, done: u64, total: u64) {
        let mut bar = self.bar.lock().unwrap_or_else(PoisonError::into_inner);
        if done >= total {
            bar.take().iter().for_each(ProgressBar::finish_and_clear);
            return;
        }
        let bar = bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes}");
            ProgressBar::new(total)
                .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        });
        bar.set_message(printable(task).into_owned());
        bar.set_length(total);
        bar.set_position(done);
    }
}
