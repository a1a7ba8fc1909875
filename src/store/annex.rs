//! Where a sandbox keeps a linked worktree from the shared store, it writes to an annex of its own.
//! The next command that can lock the shared store merges the annex into it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::exchange::Sent;
use super::head::Head;
use super::lock::Lock;
use super::log_files::{self, Cursor, Listing, LogFile};
use super::{Session, Store};
use crate::disk;
use crate::error::{IoContext, Result};
use crate::event::Event;

#[derive(Default)]
pub struct Annexes {
    /// This worktree's, if it is a linked one.
    own: Option<PathBuf>,
    /// Git's folder of linked worktrees, and where a store is from the top of each.
    all: Option<(PathBuf, PathBuf)>,
    in_use: AtomicBool,
}

impl Annexes {
    pub fn new(own: Option<PathBuf>, worktrees: PathBuf, inner: PathBuf) -> Self {
        Self {
            own,
            all: Some((worktrees, inner)),
            in_use: AtomicBool::new(false),
        }
    }

    pub(super) fn in_use(&self) -> Option<&Path> {
        self.own
            .as_deref()
            .filter(|_| self.in_use.load(Ordering::Relaxed))
    }

    /// The log folders of those that hold events.
    pub(super) fn waiting(&self) -> Vec<PathBuf> {
        let Some((worktrees, inner)) = self.all.as_ref().filter(|_| self.in_use().is_none()) else {
            return Vec::new();
        };
        let tops = fs::read_dir(worktrees)
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|entry| {
                Some(
                    entry
                        .path()
                        .join(
                            fs::read_to_string(entry.path().join("gitdir"))
                                .ok()?
                                .trim_end(),
                        )
                        .parent()?
                        .to_owned(),
                )
            });
        tops.map(|top| top.join(inner).join("log"))
            .filter(|log| !chain_files(log).is_empty())
            .collect()
    }
}

/// The chains that a store wrote in this folder. A file that a checkout put there has no head of ours.
fn chain_files(log: &Path) -> Vec<PathBuf> {
    let Some(log) = log.is_dir().then(|| log.canonicalize().ok()).flatten() else {
        return Vec::new();
    };
    let heads = Head::read_all(&log, &disk::files_below(&log).unwrap_or_default());
    heads
        .iter()
        .filter(|head| head.is_ours())
        .map(|head| log.join(log_files::file_name(head.tip.chain)))
        .filter(|file| file.exists())
        .collect()
}

impl Listing {
    pub(super) fn add_foreign(&mut self, label: &str, paths: impl IntoIterator<Item = PathBuf>) {
        for path in paths {
            let name = format!("{label}/{}", path.file_name().unwrap_or_default().display());
            self.files.extend(path.metadata().ok().map(|file| LogFile {
                length: file.len(),
                path,
                cursor: Cursor {
                    name,
                    ..Cursor::default()
                },
            }));
        }
    }
}

impl Store {
    pub fn is_in_a_linked_worktree(&self) -> bool {
        self.annexes.own.is_some()
    }

    pub fn is_annexed(&self) -> bool {
        self.annexes.in_use().is_some()
    }

    /// Turns to this worktree's annex if the shared lock cannot even be opened.
    pub(super) fn lock(&self, wait: Duration) -> Result<Lock> {
        Lock::acquire(&self.log_dir(), wait).or_else(|error| {
            if self.annexes.own.is_none() || self.is_annexed() || Lock::can_open(&self.log_dir()) {
                return Err(error);
            }
            self.annexes.in_use.store(true, Ordering::Relaxed);
            Lock::acquire(&self.log_dir(), wait).map_err(|_| {
                self.annexes.in_use.store(false, Ordering::Relaxed);
                error
            })
        })
    }

    /// The log, and whatever waits in annexes.
    pub(super) fn list_with_annexes(&self) -> Result<Listing> {
        let mut listing = self.list()?;
        let waiting = self.annexes.waiting();
        listing.needs_restoring |= !waiting.is_empty();
        listing.add_foreign("annex", waiting.iter().flat_map(|log| chain_files(log)));
        Ok(listing)
    }
}

impl Session<'_> {
    /// Takes in each annex that nobody is writing to, and removes it. The caller holds the lock.
    pub(super) fn merge_annexes(&mut self) -> Result<()> {
        for log in self
            .store
            .annexes
            .waiting()
            .into_iter()
            .filter(|log| *log != self.store.log_dir())
        {
            let Ok(_lock) = Lock::acquire(&log, Duration::from_millis(200)) else {
                continue;
            };
            for file in chain_files(&log) {
                let bytes = fs::read(&file).doing("read", &file)?;
                let lines: Vec<_> = bytes
                    .split(|byte| *byte == b'\n')
                    .filter(|line| !line.is_empty())
                    .map(Event::parse)
                    .collect();
                if lines.iter().any(Result::is_err) {
                    self.store.set_aside(&file.to_string_lossy(), &bytes)?;
                }
                self.receive(lines.into_iter().flatten().collect(), &mut Sent::default())?;
                fs::remove_file(file.with_extension("head"))
                    .and_then(|()| fs::remove_file(&file))
                    .doing("remove", &file)?;
            }
            let _ = fs::remove_dir_all(log.with_file_name("cache"));
        }
        Ok(())
    }
}
