//! A hook cannot complain to anyone, so its faults go to a short log that `doctor` shows.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use handoff_ledger::{Observer, Timestamp};

const LINES: usize = 50;
const LINE_CHARS: usize = 400;

pub struct FaultLog {
    /// Some folder in the project.
    dir: Mutex<PathBuf>,
}

pub fn path(root: &Path) -> PathBuf {
    root.join(".handoff/cache/hook-faults.log")
}

impl FaultLog {
    pub fn new(dir: Option<PathBuf>) -> Self {
        Self {
            dir: Mutex::new(dir.unwrap_or_else(|| ".".into())),
        }
    }

    pub fn move_to(&self, dir: &Path) {
        dir.clone_into(&mut self.dir.lock().unwrap_or_else(PoisonError::into_inner));
    }

    /// Writes nothing in a project that never used us. It needs no config, which may be the fault.
    pub fn add(&self, fault: &str) {
        let dir = self
            .dir
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .canonicalize()
            .unwrap_or_default();
        let root = dir
            .ancestors()
            .find(|dir| dir.join(".handoff").is_dir() || dir.join(".git").exists());
        let Some(file) = root.filter(|root| root.join(".handoff").is_dir()).map(path) else {
            return;
        };
        let (cache, earlier) = (
            file.with_file_name(""),
            fs::read_to_string(&file).unwrap_or_default(),
        );
        let line: String = fault
            .split_whitespace()
            .flat_map(|word| word.chars().chain([' ']))
            .take(LINE_CHARS)
            .collect();
        let kept: String = earlier
            .split_inclusive('\n')
            .skip(earlier.lines().count().saturating_sub(LINES - 1))
            .collect();
        // A checkout may have put a symlink at any of these names.
        let create = |path: &Path, text: &str| {
            fs::File::create_new(path)
                .and_then(|mut file| std::io::Write::write_all(&mut file, text.as_bytes()))
        };
        if fs::create_dir_all(&cache)
            .and_then(|()| cache.canonicalize())
            .is_ok_and(|real| real == cache)
        {
            let _ = (
                create(&cache.join(".gitignore"), "*\n"),
                fs::remove_file(&file),
            );
            let _ = create(
                &file,
                &format!(
                    "{kept}{} {}\n",
                    Timestamp::now().to_rfc3339_seconds(),
                    line.trim_end()
                ),
            );
        }
    }
}

impl Observer for FaultLog {
    fn warning(&self, message: &str) {
        self.add(message);
    }
}
