//! Running a command, and recording its result as a check.

use std::io::{self, Write};

use crate::error::{Error, ErrorKind, Result};
use crate::event::Timestamp;
use crate::ledger::{Inputs, Ledger, Receipt};
use crate::model::changes::{Baseline, Fingerprint};
use crate::model::check::CheckRan;
use crate::model::trail::output_end;
use crate::model::{Draft, feature};
use crate::project::process;
use crate::project::tee;
use crate::query::roles::feature_at_hand;

/// If more files than this differ from the commit, an event holds only their digest.
const MOST_LISTED_FILES: usize = 500;
/// An event names at most this many of the files that the command itself wrote.
const MOST_BY_PRODUCTS: usize = 20;

/// A command to run as a check.
#[derive(Debug, Clone)]
#[must_use]
pub struct NewCheck {
    command: Vec<String>,
    feature: Option<String>,
}

impl NewCheck {
    /// The program and its arguments. No shell reads them.
    pub fn new(command: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            command: command.into_iter().map(Into::into).collect(),
            feature: None,
        }
    }

    /// Records it for this feature, in place of the one at hand.
    pub fn feature(self, feature: impl Into<String>) -> Self {
        Self {
            feature: Some(feature.into()),
            ..self
        }
    }
}

/// A command that has run.
#[derive(Debug)]
#[non_exhaustive]
pub struct Checked {
    /// Its exit code, or if a signal ended it, 128 more than the signal's number.
    pub exit_code: i32,
    /// The proof that it was recorded, or why it could not be.
    pub receipt: Result<Receipt>,
}

/// A command that has just ended, and is not recorded yet.
pub(in crate::ledger) struct Ran<'a> {
    pub command: &'a [String],
    /// The folder that it ran in, from the project's top.
    pub dir: Option<String>,
    pub started: Timestamp,
    pub ended: tee::Ended,
    /// The working tree before it ran.
    pub tree: Baseline,
}

impl Ledger {
    /// Runs a command in the folder that the ledger was opened in, passes its output on to `out` and
    /// `err`, and records its result with the files that it ran on. An error means that it did not run.
    pub fn check(
        &self,
        new: &NewCheck,
        out: &mut dyn Write,
        err: &mut dyn Write,
    ) -> Result<Checked> {
        self.refuse_the_past()?;
        let Some((program, arguments)) = new.command.split_first() else {
            return Err(Error::usage(
                "there is no command to check",
                "give one, as in `handoff check -- pytest -q`",
            ));
        };

        let (feature, commit) = self.inspect(|cx| {
            let feature = match &new.feature {
                Some(name) => Some(feature::require(cx.state, name)?.name),
                None => feature_at_hand(cx),
            };
            Ok((feature, cx.checkout.commit.clone()))
        })?;

        // Taken first, so that a file which is edited meanwhile does not count as checked.
        let tree = self.project.baseline(commit)?;

        let started = Timestamp::now();
        let mut command = process::command_in(&self.project.cwd, program.as_ref());
        command.args(arguments);
        let ended = tee::run(&mut command, out, err).map_err(|it| cannot_run(program, &it))?;

        let ran = Ran {
            command: &new.command,
            dir: self.project.relative(&self.project.cwd, "."),
            started,
            ended,
            tree,
        };
        Ok(Checked {
            exit_code: ran.ended.exit_code,
            receipt: self.record_check(feature.as_deref(), ran),
        })
    }

    pub(in crate::ledger) fn record_check(
        &self,
        feature: Option<&str>,
        mut ran: Ran,
    ) -> Result<Receipt> {
        let milliseconds = (Timestamp::now().micros() - ran.started.micros()) / 1000;
        let by_products = self.take_in_by_products(&mut ran.tree)?;

        let body = CheckRan {
            command: self.secrets.mask_command(ran.command),
            dir: ran.dir.filter(|dir| dir != "."),
            exit_code: ran.ended.exit_code,
            duration_ms: milliseconds.try_into().unwrap_or(0),
            output: output_end(&ran.ended.output, &self.secrets),
            by_products,
            tree: Fingerprint::new(ran.tree, MOST_LISTED_FILES),
        };

        self.record(&Inputs::none(), |_| Ok(Draft::new(feature, &body)))
    }

    /// Updates `tree` with the untracked files that changed while the command ran, and gives their
    /// names. Otherwise a report or a cache that it writes would make every check stale at once.
    fn take_in_by_products(&self, tree: &mut Baseline) -> Result<Vec<String>> {
        let mut changes = self.project.changes_since(tree)?;
        if changes.is_empty() {
            return Ok(Vec::new());
        }

        match self.project.tracked()? {
            Some(tracked) => changes.retain(|path, _| !tracked.contains(path)),
            // Without git, only a new file can be told from a source.
            None => changes.retain(|path, _| !tree.files.contains_key(path)),
        }

        let named = changes.keys().take(MOST_BY_PRODUCTS).cloned().collect();
        for (path, content) in changes {
            match content {
                Some(_) => tree.files.insert(path, content),
                None => tree.files.remove(&path),
            };
        }
        Ok(named)
    }
}

fn cannot_run(program: &str, error: &io::Error) -> Error {
    let cause = format!("cannot run `{program}`: {error}");
    let hint = if program.contains([' ', '=']) {
        "no shell reads the command: give each word by itself, or run `sh -c '…'`"
    } else {
        "check the program's name and the PATH; nothing was recorded"
    };

    match error.kind() {
        io::ErrorKind::NotFound => Error::new(ErrorKind::NotFound, cause, hint),
        _ => Error::refused(cause, hint),
    }
}
