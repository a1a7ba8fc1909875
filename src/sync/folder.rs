//! A folder of chunks: a shared drive, a mounted bucket, or part of the work tree. Files are only
//! ever added.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::chunk::{Arrival, Chunk};
use super::remote::Remote;
use crate::disk;
use crate::error::{IoContext, Result};
use crate::project::git;
use crate::text::json;

const EXTENSION: &str = ".jsonl";

/// What it means when a chunk that was in the folder has gone.
pub enum Gone {
    /// Its events must be sent again.
    Lost,
    /// The folder is in the work tree at this root. A chunk that git has is only on another branch,
    /// and one that was removed before its commit is lost.
    LostUnlessCommitted(PathBuf),
}

#[derive(Default, Serialize, Deserialize)]
struct Position {
    /// The chunks that have been taken in or sent.
    seen: BTreeSet<String>,
    /// Those of them that git was found to have, so that it is asked about each only once.
    committed: BTreeSet<String>,
}

pub struct Folder {
    dir: PathBuf,
    gone: Gone,
    position: Position,
    /// The next to be read is last.
    unseen: Vec<String>,
}

impl Folder {
    pub fn new(dir: PathBuf, gone: Gone) -> Self {
        Self {
            dir,
            gone,
            position: Position::default(),
            unseen: Vec::new(),
        }
    }

    /// Whether a chunk that we have seen is not among the `present` ones, and is lost.
    fn has_lost_a_chunk(&mut self, present: &[String]) -> bool {
        let mut gone = self.position.seen.clone();
        gone.retain(|name| present.binary_search(name).is_err());
        let Gone::LostUnlessCommitted(root) = &self.gone else {
            return !gone.is_empty();
        };

        gone.retain(|name| !self.position.committed.contains(name));
        if gone.is_empty() {
            return false;
        }

        let in_git = chunks_in_git(root, &self.dir);
        let is_lost = gone.iter().any(|name| !in_git.contains(name));
        self.position.committed.extend(gone);
        is_lost
    }

    fn read(&self, name: &str) -> Arrival {
        match disk::open_regular(&self.dir.join(name)) {
            Ok(file) => Chunk::check(name, file),
            Err(error) => Arrival::Refused(format!("{name}: it cannot be read: {error}")),
        }
    }

    fn write(&self, chunk: &Chunk, path: &Path) -> io::Result<()> {
        disk::create_dir_durably(&self.dir)?;

        // Other machines write here too, so the temporary name must be our own.
        let mut temporary = tempfile::Builder::new()
            .prefix(".")
            .suffix(".tmp")
            .make_in(&self.dir, disk::create_new)?;
        temporary.write_all(chunk.text.as_bytes())?;
        disk::sync_file(temporary.as_file())?;

        temporary.persist(path)?;
        disk::sync_dir(&self.dir)
    }
}

/// The chunks that any commit has put into the folder. If git cannot say, there are none: sending
/// events twice does no harm, and not sending them does.
fn chunks_in_git(root: &Path, dir: &Path) -> BTreeSet<String> {
    let Ok(inner) = dir.strip_prefix(root) else {
        return BTreeSet::new();
    };
    let inner = inner.to_string_lossy().replace('\\', "/");

    let relative = format!("--relative={inner}/");
    let arguments = [
        "log",
        "--all",
        "--format=",
        "--name-only",
        "-z",
        &relative,
        "--full-history",
        "--",
        &inner,
    ];
    let listing = git::read(root, &arguments).unwrap_or_default();

    let names = listing.split('\0').map(|name| name.trim_matches('\n'));
    names.map(str::to_owned).collect()
}

fn is_chunk_name(name: &str) -> bool {
    let file_name = name.rsplit('/').next().unwrap_or(name);
    file_name.ends_with(EXTENSION) && !file_name.starts_with('.')
}

impl Remote for Folder {
    fn open(&mut self, position: &str) -> Result<bool> {
        let mut present = disk::files_below(&self.dir).doing("list", &self.dir)?;
        present.retain(|name| is_chunk_name(name));

        self.position = serde_json::from_str(position).unwrap_or_default();
        let is_whole = !self.has_lost_a_chunk(&present);
        if !is_whole {
            self.position = Position::default();
        }

        // They are read roughly in the order of writing, which spares the ledger from folding again.
        present.retain(|name| !self.position.seen.contains(name));
        present.sort_by_cached_key(|name| {
            let file = self.dir.join(name).metadata();
            Reverse(file.and_then(|file| file.modified()).ok())
        });
        self.unseen = present;
        Ok(is_whole)
    }

    fn next(&mut self) -> Result<Option<Arrival>> {
        let Some(name) = self.unseen.pop() else {
            return Ok(None);
        };

        // One that is refused may still be being copied, so it is looked at again next time.
        let arrival = self.read(&name);
        if matches!(arrival, Arrival::Events(_)) {
            self.position.seen.insert(name);
        }
        Ok(Some(arrival))
    }

    fn publish(&mut self, chunks: &[Chunk]) -> Result<()> {
        for chunk in chunks {
            let name = chunk.name();
            if !matches!(self.read(&name), Arrival::Events(_)) {
                let path = self.dir.join(&name);
                self.write(chunk, &path).doing("write", &path)?;
            }
            self.position.seen.insert(name);
        }
        Ok(())
    }

    fn position(&self) -> String {
        // An empty position is what says that nothing is known of a remote.
        if self.position.seen.is_empty() {
            return String::new();
        }
        json::to_line(&self.position)
    }
}
