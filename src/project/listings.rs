//! Keeping a long baseline's list of files out of the log, which is for ever and is synced.
//!
//! A baseline serves only the worktree that it was taken in, so its list can stay in git's folder,
//! where `git clean` does not reach. The event holds the list's hash.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::Project;
use crate::disk;
use crate::error::{Error, Result};
use crate::event::Hash;
use crate::model::changes::{Baseline, Changes};
use crate::text::json;

/// A list of up to this size stays in its event.
const MOST_INLINE_BYTES: usize = 32 << 10;
/// A list that no command has read for this long is let go when another is stored.
const KEPT_FOR: Duration = Duration::from_secs(180 * 86_400);

impl Project {
    /// Stores the baseline's list, if it is long, and notes that in the baseline. Where git's folder
    /// cannot be written, as in a sandbox, the list stays for the event to hold.
    ///
    /// A decision may call this, and be run again: a list that no event names is only clutter.
    pub fn with_list_stored(&self, mut baseline: Baseline) -> Baseline {
        baseline.listing = None;
        let list = json::to_line(&baseline.files);

        if list.len() > MOST_INLINE_BYTES
            && let Some(dir) = self.listings_dir()
            && store(&dir, &list).is_ok()
        {
            baseline.listing = Some(Hash::of(&list));
        }
        baseline
    }

    /// An event's baseline, with its list of files.
    pub fn with_list_loaded(&self, mut baseline: Baseline) -> Result<Baseline> {
        let Some(hash) = baseline.listing else {
            return Ok(baseline);
        };
        let dir = self.listings_dir().unwrap_or_default();
        let path = dir.join(hash.to_string());

        let Some(files) = read_list(&path, hash) else {
            return Err(Error::refused(
                format!(
                    "the list of the files that were here when the work began is lost from {}",
                    path.display()
                ),
                "restore that file, or give the work up and begin it again",
            ));
        };

        // A fresh time keeps the list from being removed as unused.
        let _ = File::open(&path).and_then(|file| file.set_modified(SystemTime::now()));
        baseline.files = files;
        Ok(baseline)
    }

    /// Removes these lists. The others may be another store's.
    pub fn forget_listings(&self, hashes: &[Hash]) {
        if let Some(dir) = self.listings_dir() {
            for hash in hashes {
                let _ = fs::remove_file(dir.join(hash.to_string()));
            }
            let _ = fs::remove_dir(dir);
        }
    }

    fn listings_dir(&self) -> Option<PathBuf> {
        let repository = self.repository.as_ref()?;
        Some(repository.common_dir.join("handoff/listings"))
    }
}

/// `None` if the file is missing, or is not the list with this hash.
fn read_list(path: &Path, hash: Hash) -> Option<Changes> {
    let bytes = disk::read_regular(path).ok()?;
    if Hash::of(&bytes) != hash {
        return None;
    }
    serde_json::from_slice(&bytes).ok()
}

/// This is done without the lock, so the temporary file has a name of its own.
fn store(dir: &Path, list: &str) -> io::Result<()> {
    disk::create_dir_durably(dir)?;
    remove_unused_lists(dir);

    let path = dir.join(Hash::of(list).to_string());
    let temporary = path.with_extension(std::process::id().to_string());
    disk::remove_if_present(&temporary)?;

    let mut file = disk::create_new(&temporary)?;
    file.write_all(list.as_bytes())?;
    disk::sync_file(&file)?;
    drop(file);

    fs::rename(&temporary, &path)?;
    disk::sync_dir(dir)
}

fn remove_unused_lists(dir: &Path) {
    for name in disk::files_below(dir).unwrap_or_default() {
        let path = dir.join(name);
        let modified = path.metadata().and_then(|file| file.modified());

        if modified.is_ok_and(|time| time.elapsed().unwrap_or_default() > KEPT_FOR) {
            let _ = fs::remove_file(path);
        }
    }
}
