//! A hook cannot complain to anyone, so its faults go to a short log that `doctor` shows.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use handoff_ledger::{Observer, Timestamp};

use crate::event_line::one_line;
use crate::found_file;

const MAX_LINES: usize = 50;
const MAX_FAULT_CHARS: usize = 400;

pub struct FaultLog {
    /// Some folder in the project. It changes once the payload has said where the agent works.
    dir: Mutex<PathBuf>,
}

pub fn path(root: &Path) -> PathBuf {
    root.join(".handoff/state/hook-faults.log")
}

/// Where the first release wrote it.
pub fn former_path(root: &Path) -> PathBuf {
    root.join(".handoff/cache/hook-faults.log")
}

impl FaultLog {
    pub fn new(dir: Option<PathBuf>) -> Self {
        Self {
            dir: Mutex::new(dir.unwrap_or_else(|| ".".into())),
        }
    }

    pub fn move_to(&self, dir: &Path) {
        *self.dir() = dir.to_owned();
    }

    /// Adds a line to the log, unless the project has never used us.
    pub fn add(&self, fault: &str) {
        let Some(root) = self.project_root() else {
            return;
        };

        // If the log cannot be written either, there is nobody left to tell.
        let _ = append(&path(&root), fault);
    }

    fn dir(&self) -> MutexGuard<'_, PathBuf> {
        self.dir.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Finds the project without opening its ledger, since a broken config may be the very fault.
    fn project_root(&self) -> Option<PathBuf> {
        let start = dunce::canonicalize(&*self.dir()).ok()?;
        for dir in start.ancestors() {
            if dir.join(".handoff").is_dir() {
                return Some(dir.to_owned());
            }
            if dir.join(".git").exists() {
                break;
            }
        }
        None
    }
}

impl Observer for FaultLog {
    fn warning(&self, message: &str) {
        self.add(message);
    }
}

/// Rewrites the log with one more line, dropping the oldest if it is full.
fn append(log: &Path, fault: &str) -> io::Result<()> {
    // We did not make such a thing, so we do not replace it. `doctor` names it.
    if found_file::is_special(log) {
        return Ok(());
    }

    let earlier = found_file::read(log).unwrap_or_default();
    let dropped = earlier.lines().count().saturating_sub(MAX_LINES - 1);
    let kept: String = earlier.split_inclusive('\n').skip(dropped).collect();

    let time = Timestamp::now().to_rfc3339_seconds();
    let fault: String = one_line(fault).chars().take(MAX_FAULT_CHARS).collect();
    let text = format!("{kept}{time} {}\n", fault.trim_end());

    // A checkout may have put a symlink at the folder's name or at a file's. We write through none:
    // the folder must be where it seems to be, and each file is made anew.
    let folder = log.with_file_name("");
    fs::create_dir_all(&folder)?;
    if dunce::canonicalize(&folder)? != folder {
        return Ok(());
    }

    give_to_owner_of_folder(&folder);
    let _ = create_new(&folder.join(".gitignore"), "*\n");
    let _ = fs::remove_file(log);
    create_new(log, &text)
}

fn create_new(path: &Path, text: &str) -> io::Result<()> {
    File::create_new(path)?.write_all(text.as_bytes())?;
    give_to_owner_of_folder(path);
    Ok(())
}

/// What root makes in someone's project must not lock that person out. For others this fails.
#[cfg(unix)]
fn give_to_owner_of_folder(path: &Path) {
    use std::os::unix::fs::{MetadataExt, lchown};

    if let Some(Ok(folder)) = path.parent().map(fs::metadata) {
        let _ = lchown(path, Some(folder.uid()), None);
    }
}

#[cfg(not(unix))]
fn give_to_owner_of_folder(_path: &Path) {}
