//! Remembering the hash of a huge file, so that each check, gate and dispatch need not read it again.
//!
//! As in git's own index, a file is taken to be the same while its size, identity and times are. On Unix
//! one of those is the time of its last change, which no program can set back.

use std::fs::{self, Metadata, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::path_content::content_given;
use crate::disk::{self, FileFacts};
use crate::event::{Hash, Timestamp};
use crate::project::Project;
use crate::project::since::time_of_change;

/// A smaller file is read in some hundredths of a second.
const HUGE_BYTES: u64 = 64 << 20;

impl Project {
    /// What [`content`](super::content) gives for a path from the project's top.
    pub(in crate::project) fn content_of(&self, name: &str) -> Option<Hash> {
        let path = self.root.join(name);
        let metadata = path.symlink_metadata().ok()?;
        let Some(version) = version_if_huge(&path, &metadata) else {
            return content_given(&path, &metadata);
        };
        let Some(dir) = self.huge_hashes_dir() else {
            return content_given(&path, &metadata);
        };

        let record = dir.join(Hash::of(path.as_os_str().as_encoded_bytes()).to_string());
        if let Some(known) = remembered(&record, &version) {
            return Some(known);
        }

        let hash = content_given(&path, &metadata)?;
        if let Ok(afterwards) = path.symlink_metadata()
            && version_if_huge(&path, &afterwards).as_ref() == Some(&version)
        {
            // Where git's folder cannot be written, the file is only read again next time.
            let _ = remember(&dir, &record, &record_text(hash, &version));
        }
        Some(hash)
    }

    pub fn forget_hashes_of_huge_files(&self) {
        if let Some(dir) = self.huge_hashes_dir() {
            let _ = fs::remove_dir_all(dir);
        }
    }

    fn huge_hashes_dir(&self) -> Option<PathBuf> {
        let repository = self.repository.as_ref()?;
        Some(repository.common_dir.join("handoff/hashes"))
    }
}

/// What changes whenever the file does; `None` unless it is huge, and has been left alone for a moment.
fn version_if_huge(path: &Path, file: &Metadata) -> Option<String> {
    if !file.is_file() || file.len() < HUGE_BYTES {
        return None;
    }

    let changed = time_of_change(file)?;
    // Within a tick, the file may change again and keep its times.
    if changed > Timestamp::now().before(disk::COARSEST_TICK) {
        return None;
    }

    let identity = FileFacts::at(path).ok()?.identity;
    let modified = file.modified().ok()?;
    Some(format!(
        "{} {identity} {modified:?} {}",
        file.len(),
        changed.micros()
    ))
}

/// The hash, and a seal that fits only this hash and this version. So a torn record is no record.
fn record_text(hash: Hash, version: &str) -> String {
    let seal = Hash::of(format!("{hash} {version}"));
    format!("{hash} {seal}")
}

fn remembered(record: &Path, version: &str) -> Option<Hash> {
    let text = String::from_utf8(disk::read_regular(record).ok()?).ok()?;
    let (digits, _) = text.split_once(' ')?;

    let hash = Hash::from_hex(digits)?;
    (text == record_text(hash, version)).then_some(hash)
}

fn remember(dir: &Path, record: &Path, text: &str) -> io::Result<()> {
    disk::create_dirs(dir)?;
    let mut file = disk::open_or_create(record, OpenOptions::new().write(true).truncate(true))?;
    file.write_all(text.as_bytes())
}
