//! A spare of the log under the git folder, so that `git clean -fdx` loses nothing.
//!
//! It is made of hard links, which cost nothing per append, or of copies where links cannot be had.
//! So it guards against a file being deleted or replaced, but not against one being overwritten.
//! Whatever changes it holds the store's lock.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::layout::{self, Area, EVENTS_EXTENSION, Layout, TEMPORARY_LINK};
use super::log_file::LogFile;
use crate::disk::{self, FileFacts, FileIdentity, Replacement};
use crate::error::{IoContext, Result};

/// How much of the end of a copy is compared, to tell that its log file has only grown.
const COMPARED_BYTES: u64 = 1 << 16;

/// How the spare compares with the store.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SpareState {
    /// It would bring everything back, or the project has no place for one.
    Whole,
    /// It lacks some files, or holds displaced ones that have been deleted.
    Outdated,
    /// A file of events has been replaced, and the spare may hold events that the log lacks.
    Diverged,
}

#[derive(Clone)]
pub struct Spare {
    home: Layout,
    spare: Layout,
}

/// Whether the spare keeps the area's file of this name.
fn is_kept(area: Area, name: &str) -> bool {
    if name.starts_with('.') {
        return false;
    }
    area == Area::Displaced || name.ends_with(EVENTS_EXTENSION) || layout::is_log_record(name)
}

fn kept_names(layout: &Layout, area: Area) -> Vec<String> {
    let mut names = disk::files_below(&layout.area(area)).unwrap_or_default();
    names.retain(|name| is_kept(area, name));
    names
}

impl Spare {
    pub fn new(home: Layout, dir: PathBuf) -> Self {
        Self {
            home,
            spare: Layout::new(dir),
        }
    }

    pub fn layout(&self) -> &Layout {
        &self.spare
    }

    /// The names in the spare's log folder, in order.
    pub fn log_names(&self) -> Vec<String> {
        kept_names(&self.spare, Area::Log)
    }

    /// The spare of a file in the log's folder.
    pub fn log_path(&self, name: &str) -> PathBuf {
        self.spare.log_dir().join(name)
    }

    /// Compares the spare with the store from names and metadata alone, since every command asks.
    pub fn state(&self, files: &[LogFile], names: &[String], spare_names: &[String]) -> SpareState {
        for file in files {
            let Ok(spare) = FileFacts::at(&self.log_path(file.name())) else {
                continue;
            };
            let is_linked = Some(spare.identity) == file.identity;
            if !is_linked && spare.len() != file.length {
                return SpareState::Diverged;
            }
        }

        let lacks_a_file = names
            .iter()
            .any(|name| is_kept(Area::Log, name) && spare_names.binary_search(name).is_err());
        if lacks_a_file || displaced_time(&self.home) != displaced_time(&self.spare) {
            return SpareState::Outdated;
        }
        SpareState::Whole
    }

    /// Whether the store has a file that the spare does not.
    pub fn lacks_a_file(&self) -> bool {
        [Area::Log, Area::Displaced].into_iter().any(|area| {
            let kept = kept_names(&self.spare, area);
            let names = kept_names(&self.home, area);
            names.iter().any(|name| kept.binary_search(name).is_err())
        })
    }

    /// A guess at [`is_writable`](Self::is_writable) for someone who does not hold the lock.
    pub fn looks_writable(&self) -> bool {
        self.log_names().first().is_some_and(|name| {
            let path = self.log_path(name);
            OpenOptions::new().append(true).open(path).is_ok()
        })
    }

    /// Whether files can be made in the spare. Agents' sandboxes make the git folder read-only.
    /// Any other failure, such as a full disk, is an error and not a sandbox.
    pub fn is_writable(&self) -> Result<bool> {
        use io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem};

        match Replacement::begin(&self.log_path(TEMPORARY_LINK)) {
            Ok(_) => Ok(true),
            Err(error) if matches!(error.kind(), PermissionDenied | ReadOnlyFilesystem) => {
                Ok(false)
            }
            Err(error) => Err(error).doing("write to", &self.spare.log_dir()),
        }
    }

    /// Puts back the files that the store has lost, and says how many of them hold text.
    pub fn restore(&self) -> Result<usize> {
        let mut restored = 0;

        // Displaced files go first. Once the log is back, a missing one counts as thrown away.
        for area in [Area::Displaced, Area::Log] {
            let dir = self.home.area(area);
            for name in kept_names(&self.spare, area) {
                let path = dir.join(&name);
                if fs::symlink_metadata(&path).is_ok() {
                    continue;
                }

                disk::create_ignored_dir(&dir).doing("create", self.home.dir())?;
                link_or_copy(&self.spare.area(area).join(&name), &path).doing("restore", &path)?;
                if area == Area::Displaced || name.ends_with(EVENTS_EXTENSION) {
                    restored += 1;
                }
            }
        }
        Ok(restored)
    }

    /// Adds what the spare lacks, and drops the displaced files that have been deleted. The caller
    /// has restored the store if it needed that. A spare that cannot be written is no error.
    pub fn update(&self) {
        for name in kept_names(&self.home, Area::Log) {
            self.follow(&self.home.log_dir().join(name));
        }
        let _ = self.mirror_displaced();
    }

    /// Brings one file's spare up to date, unless that would drop events from it.
    pub fn follow(&self, path: &Path) {
        let Some(spare) = self.spare_of(path) else {
            return;
        };
        let holds_events = path.to_string_lossy().ends_with(EVENTS_EXTENSION)
            && path.starts_with(self.home.log_dir());

        let _ = match FileIdentity::at(&spare) {
            None => link_or_copy(path, &spare),
            Some(identity) if Some(identity) == FileIdentity::at(path) => Ok(()),
            Some(_) if holds_events => append_if_grown(path, &spare),
            Some(_) => replace_with_link_or_copy(path, &spare),
        };
    }

    /// Whether the spare of this log file may hold events that the file does not.
    pub fn may_hold_more(&self, file: &LogFile) -> bool {
        let spare = self.log_path(file.name());
        let identity = FileIdentity::at(&spare);
        if identity.is_none() || identity == file.identity {
            return false;
        }

        // If hard links work here, the spare was one, so the log's file must have been replaced. If
        // they do not, the spare is a copy, and only its content can tell.
        self.can_link(&file.path) || !has_only_grown(&file.path, &spare).unwrap_or(false)
    }

    /// Makes the file's spare the same as the file, whatever it held.
    pub fn overwrite(&self, path: &Path) -> Result<()> {
        match self.spare_of(path) {
            Some(spare) if spare.exists() => {
                replace_with_link_or_copy(path, &spare).doing("renew the spare", &spare)
            }
            _ => Ok(()),
        }
    }

    fn spare_of(&self, path: &Path) -> Option<PathBuf> {
        let inner = path.strip_prefix(self.home.dir()).ok()?;
        Some(self.spare.dir().join(inner))
    }

    fn can_link(&self, path: &Path) -> bool {
        let link = self.log_path(TEMPORARY_LINK);
        let _ = fs::remove_file(&link);

        let is_linked = fs::hard_link(path, &link).is_ok();
        let _ = fs::remove_file(&link);
        is_linked
    }

    fn mirror_displaced(&self) -> io::Result<()> {
        let time = displaced_time(&self.home);
        if time == displaced_time(&self.spare) {
            return Ok(());
        }

        let dir = self.spare.area(Area::Displaced);
        let names = kept_names(&self.home, Area::Displaced);
        for name in kept_names(&self.spare, Area::Displaced) {
            if names.binary_search(&name).is_err() {
                fs::remove_file(dir.join(name))?;
            }
        }
        let Some(time) = time else {
            return fs::remove_dir(dir);
        };

        disk::create_dir_durably(&dir)?;
        for name in &names {
            if !dir.join(name).exists() {
                link_or_copy(&self.home.area(Area::Displaced).join(name), &dir.join(name))?;
            }
        }

        // Equal times say that the two folders agree, which spares each command a walk of them.
        File::open(dir)?.set_modified(time)
    }
}

/// When a file was last added to the folder of displaced files, or removed from it.
fn displaced_time(layout: &Layout) -> Option<SystemTime> {
    let folder = fs::metadata(layout.area(Area::Displaced)).ok()?;
    folder.modified().ok()
}

fn link_or_copy(from: &Path, to: &Path) -> io::Result<()> {
    if let Some(parent) = to.parent() {
        disk::create_dir_durably(parent)?;
    }

    match fs::hard_link(from, to) {
        Ok(()) => disk::sync_parent(to),
        Err(_) => copy(from, to),
    }
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let mut copy = Replacement::begin(to)?;
    io::copy(&mut File::open(from)?, &mut copy.file)?;
    copy.finish_durably()
}

/// Replaces the spare in one step, so that there is no moment without one.
fn replace_with_link_or_copy(path: &Path, spare: &Path) -> io::Result<()> {
    let link = spare.with_file_name(TEMPORARY_LINK);
    disk::remove_if_present(&link)?;
    if fs::hard_link(path, &link).is_err() {
        return copy(path, spare);
    }

    fs::rename(&link, spare)?;
    // A rename between two links to one file does nothing, and leaves both.
    disk::remove_if_present(&link)?;
    disk::sync_parent(spare)
}

/// Whether the log file holds, at the same place, the last bytes of its spare.
fn has_only_grown(path: &Path, spare: &Path) -> io::Result<bool> {
    let spare = disk::open_regular(spare)?;
    let length = spare.metadata()?.len();
    let offset = length.saturating_sub(COMPARED_BYTES);
    let compared = (length - offset) as usize;

    let in_spare = disk::read_at(&spare, offset, compared)?;
    let in_log = disk::read_at(&File::open(path)?, offset, compared).ok();
    Ok(in_log == Some(in_spare))
}

fn append_if_grown(path: &Path, spare: &Path) -> io::Result<()> {
    if !has_only_grown(path, spare)? {
        return Ok(());
    }

    let mut spare = OpenOptions::new().append(true).open(spare)?;
    let mut log = File::open(path)?;
    log.seek(SeekFrom::Start(spare.metadata()?.len()))?;
    io::copy(&mut log, &mut spare)?;
    Ok(())
}
