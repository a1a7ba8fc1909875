//! Running a command, and recording its result as a check.

use std::io::{self, Write};

use crate::error::{Error, ErrorKind, Result};
use crate::event::Timestamp;
use crate::ledger::{Inputs, Ledger, Receipt};
use crate::model::changes::{Baseline, Changes, Fingerprint};
use crate::model::check::{CheckRan, MOST_BY_PRODUCTS};
use crate::model::trail::output_end;
use crate::model::{Draft, feature};
use crate::project::process;
use crate::project::tee;
use crate::query::roles::feature_to_act_on;

/// If more files than this differ from the commit, an event holds only their digest.
const MOST_LISTED_FILES: usize = 500;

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
                None => feature_to_act_on(cx),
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

        // The glance comes first. Whatever was edited before it is then among the changes.
        let glance = self.glance_to_record(&ran.tree);
        let changes = self.project.changes_since(&ran.tree)?;
        let by_products = self.by_products_among(&changes, &ran.tree)?;

        // Otherwise a report or a cache that the command writes would make every check stale at once.
        for (path, content) in &by_products {
            match content {
                Some(_) => ran.tree.files.insert(path.clone(), *content),
                None => ran.tree.files.remove(path),
            };
        }

        // If a source was edited meanwhile, the glance is not of the files that the command ran on.
        let mut tree = Fingerprint::new(ran.tree, MOST_LISTED_FILES);
        if by_products.len() == changes.len() {
            tree.glance = glance;
        }

        let body = CheckRan {
            command: self.secrets.mask_command(ran.command),
            dir: ran.dir.filter(|dir| dir != "."),
            exit_code: ran.ended.exit_code,
            duration_ms: milliseconds.try_into().unwrap_or(0),
            output: output_end(&ran.ended.output, &self.secrets),
            by_products: by_products.into_keys().take(MOST_BY_PRODUCTS).collect(),
            tree,
        };

        self.record(&Inputs::none(), |_| Ok(Draft::new(feature, &body)))
    }

    /// A glance at the working tree, if that is quicker to compare than `tree`, leaves out only
    /// installed packages, and is short enough for an event.
    fn glance_to_record(&self, tree: &Baseline) -> Option<Changes> {
        if tree.files.is_empty() {
            return None;
        }

        let glance = self.project.glance(tree.commit.clone()).ok()?;
        if glance.is_exact || glance.may_miss_work {
            return None;
        }

        let files = glance.baseline.files;
        (files.len() <= MOST_LISTED_FILES).then_some(files)
    }

    /// Those of the changes to `tree` that are taken for the command's own output: the untracked files.
    fn by_products_among(&self, changes: &Changes, tree: &Baseline) -> Result<Changes> {
        let mut by_products = changes.clone();
        if by_products.is_empty() {
            return Ok(by_products);
        }

        match self.project.tracked()? {
            Some(tracked) => by_products.retain(|path, _| !tracked.contains(path)),
            // Without git, only a new file can be told from a source.
            None => by_products.retain(|path, _| !tree.files.contains_key(path)),
        }
        Ok(by_products)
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
