//! A spare of the log under the git folder, so that `git clean -fdx` loses nothing.
//!
//! It is made of hard links, which cost nothing per append, or of copies where links cannot be had.
//! It guards against deletion only.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use super::{Store, head, log_files};
use crate::disk;
use crate::error::{IoContext, Result};
use crate::text::counted;

const FOLDERS: [&str; 2] = ["log", "displaced"];

fn is_kept(folder: &str, name: &str) -> bool {
    !name.starts_with('.')
        && (folder != "log"
            || [log_files::EXTENSION, head::EXTENSION, super::PEER_EXTENSION]
                .iter()
                .any(|extension| name.ends_with(extension)))
}

fn kept_files(base: &Path, folder: &str) -> Vec<String> {
    let mut names = disk::files_below(&base.join(folder)).unwrap_or_default();
    names.retain(|name| is_kept(folder, name));
    names
}

impl Store {
    /// The spare's log files that are not among the sorted `names`, with their paths.
    pub(super) fn only_in_spare(&self, names: &[String]) -> Vec<(PathBuf, String)> {
        let Some(spare) = self.spare_dir() else {
            return Vec::new();
        };
        let deleted = kept_files(spare, "log")
            .into_iter()
            .filter(|name| names.binary_search(name).is_err());
        deleted
            .map(|name| (spare.join("log").join(&name), name))
            .collect()
    }

    pub(super) fn restore_from_spare(&self) -> Result<()> {
        let Some(spare) = self.spare_dir() else {
            return Ok(());
        };
        let mut restored = 0;
        for folder in FOLDERS {
            for name in kept_files(spare, folder) {
                let path = self.home.join(folder).join(&name);
                if fs::symlink_metadata(&path).is_err() {
                    disk::create_ignored_dir(&self.home.join(folder))
                        .doing("create", &self.home)?;
                    link_or_copy(&spare.join(folder).join(&name), &path).doing("restore", &path)?;
                    restored +=
                        usize::from(folder != "log" || name.ends_with(log_files::EXTENSION));
                }
            }
        }
        if restored > 0 {
            let (files, store, spare) = (
                counted(restored, "deleted file"),
                self.home.display(),
                spare.display(),
            );
            self.observer
                .note(&format!("restored {files} of {store} from the spare; to start afresh, delete {spare} as well"));
        }
        Ok(())
    }

    /// Brings the spare in step with the store. A git folder that cannot be written is no error.
    pub fn renew_spare(&self) {
        let Some(spare) = self.spare_dir() else {
            return;
        };
        for folder in FOLDERS {
            for name in kept_files(&self.home, folder) {
                let _ = self.renew(
                    &self.home.join(folder).join(&name),
                    &spare.join(folder).join(&name),
                    &name,
                );
            }
        }
    }

    fn renew(&self, path: &Path, spare: &Path, name: &str) -> io::Result<()> {
        match disk::unless_missing(same_file::is_same_file(path, spare))? {
            Some(true) => Ok(()),
            None => link_or_copy(path, spare),
            Some(false) if !name.ends_with(log_files::EXTENSION) => relink(path, spare),
            Some(false) if !extends(path, spare)? => {
                // Something replaced the log file, and the spare may hold the only intact lines.
                let dir = self.displaced_dir();
                disk::create_ignored_dir(&dir)?;
                let kept = dir.join(format!(
                    "spare-{}-{}",
                    crate::Timestamp::now().micros(),
                    name.replace('/', "_")
                ));
                link_or_copy(spare, &kept)?;
                relink(path, spare)
            }
            Some(false) => {
                let link = spare.with_file_name(".link");
                let _ = fs::remove_file(&link);
                fs::hard_link(path, &link)
                    .and_then(|()| fs::rename(&link, spare))
                    .or_else(|_| append_missing(path, spare))
            }
        }
    }

    /// After a store's file was rewritten on purpose, drops the old text from the spare too.
    pub(super) fn replace_in_spare(&self, path: &Path) -> Result<()> {
        let spare = self
            .spare_dir()
            .zip(path.strip_prefix(&self.home).ok())
            .map(|(spare, inner)| spare.join(inner));
        spare
            .filter(|spare| spare.exists())
            .map_or(Ok(()), |spare| {
                relink(path, &spare).doing("renew the spare", &spare)
            })
    }
}

fn link_or_copy(from: &Path, to: &Path) -> io::Result<()> {
    to.parent().map_or(Ok(()), disk::create_dir_durably)?;
    if fs::hard_link(from, to).is_ok() {
        return disk::sync_parent(to);
    }
    let mut copy = disk::Replacement::begin(to)?;
    io::copy(&mut File::open(from)?, &mut copy.file)?;
    copy.finish_durably()
}

fn relink(path: &Path, spare: &Path) -> io::Result<()> {
    fs::remove_file(spare)?;
    link_or_copy(path, spare)
}

/// Whether the log file holds, at the same place, the last bytes of its spare.
fn extends(path: &Path, spare: &Path) -> io::Result<bool> {
    let spare = File::open(spare)?;
    let length = spare.metadata()?.len();
    let (offset, compared) = (length.saturating_sub(1 << 16), length.min(1 << 16) as usize);
    Ok(disk::read_at(&File::open(path)?, offset, compared).ok()
        == Some(disk::read_at(&spare, offset, compared)?))
}

fn append_missing(path: &Path, spare: &Path) -> io::Result<()> {
    let (mut log, mut spare) = (
        File::open(path)?,
        OpenOptions::new().append(true).open(spare)?,
    );
    log.seek(SeekFrom::Start(spare.metadata()?.len()))?;
    io::copy(&mut log.by_ref(), &mut spare).map(drop)
}
