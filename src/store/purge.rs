//! Removing a store. Only files that a store made are deleted, and folders only once they are empty.

use std::fs;
use std::path::{Path, PathBuf};

use super::layout::{Area, IGNORE_FILE, Layout};
use super::place::Store;
use super::writer::Writer;
use crate::disk;
use crate::error::{IoContext, Result};

impl Writer<'_> {
    /// Deletes the spare and the store, and gives the folders that went.
    pub fn purge(mut self) -> Result<Vec<PathBuf>> {
        self.snapshot.close();
        let mut removed = Vec::new();

        // The spare goes first, or a crash would leave it to bring everything back.
        if let Some(spare) = self.store.spare() {
            let dir = spare.layout().dir();
            let existed = dir.is_dir();
            self.store.purge_areas(spare.layout())?;
            if existed && !dir.exists() {
                removed.push(dir.to_owned());
            }
            if let Some(parent) = dir.parent() {
                let _ = fs::remove_dir(parent);
            }
        }

        removed.extend(self.store.purge_areas(self.store.layout())?);
        Ok(removed)
    }
}

impl Store {
    /// Deletes what hooks have kept in a project that has no event yet, and so no lock to take.
    pub fn purge_without_a_log(&self) -> Result<Vec<PathBuf>> {
        self.purge_areas(self.layout())
    }

    fn purge_areas(&self, layout: &Layout) -> Result<Vec<PathBuf>> {
        let mut removed = Vec::new();

        for area in Area::ALL {
            let dir = layout.area(area);
            let names = disk::files_below(&dir).doing("list", &dir)?;
            let has_foreign_files = names.iter().any(|name| !area.owns(name));

            for name in names.iter().filter(|name| area.owns(name)) {
                // Among someone else's files, this one may be theirs too.
                if name != IGNORE_FILE || !has_foreign_files {
                    let path = dir.join(name);
                    disk::remove_if_present(&path).doing("remove", &path)?;
                }
            }

            if remove_if_empty(&dir) {
                removed.push(dir);
            } else if dir.exists() {
                self.observer().warning(&format!(
                    "{} stays, as it holds files that are not a ledger's",
                    dir.display()
                ));
            }
        }

        let _ = fs::remove_dir(layout.dir());
        Ok(removed)
    }
}

/// Removes a folder that holds nothing but empty folders, and says whether it went.
fn remove_if_empty(dir: &Path) -> bool {
    for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
        let _ = fs::remove_dir(entry.path());
    }
    fs::remove_dir(dir).is_ok()
}
