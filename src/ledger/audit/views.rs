//! Rendering every view, and checking them.

use std::fs;
use std::path::Path;

use crate::disk;
use crate::error::{Error, IoContext, Result};
use crate::ledger::{Inputs, Ledger};
use crate::projection::{self, RenderedView, View};

impl Ledger {
    /// Writes every view that differs from the ledger, after recording what was typed into it.
    pub fn render(&self) -> Result<Vec<RenderedView>> {
        let inputs = Inputs::everyday().and(View::all);
        if self.is_empty(&inputs)? {
            return Ok(Vec::new());
        }

        self.transact(&inputs, View::all, |transaction, views| {
            transaction.ask_for(views);
            Ok(transaction.rebuild_outdated())
        })
    }

    /// Compares every view with the ledger, apart from line ends, and changes nothing.
    pub fn check_views(&self) -> Result<Vec<RenderedView>> {
        self.rehearse(self.reader()?, |operation, log| {
            projection::check_all(operation, log)
        })
    }

    /// Renders every view from the log alone into `dir`, which must be new or empty.
    pub fn render_into(&self, dir: &Path) -> Result<Vec<RenderedView>> {
        let dir = self.project.cwd.join(dir);
        let entries = disk::unless_missing(fs::read_dir(&dir)).doing("open", &dir)?;
        if entries.is_some_and(|mut entries| entries.next().is_some()) {
            return Err(Error::refused(
                format!("{} is not empty", dir.display()),
                "give a new or empty folder, so that nothing is overwritten",
            ));
        }

        self.rehearse(self.reader_without_cache()?, |operation, log| {
            projection::render_all_into(operation, log, &dir)
        })
    }
}
