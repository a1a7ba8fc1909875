//! A folder of chunks: a shared drive, a mounted bucket, or part of the work tree. Files are only ever added.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use super::{Arrival, Chunk, Remote};
use crate::disk;
use crate::error::{IoContext, Result};
use crate::event::{Hash, random_bytes};

pub struct Folder {
    dir: PathBuf,
    /// Whether a chunk that has gone is made up for. In a work tree it may only be on another branch.
    restores: bool,
    seen: BTreeSet<String>,
    unseen: Vec<String>,
}

impl Folder {
    pub fn new(dir: PathBuf, restores: bool) -> Self {
        Self {
            dir,
            restores,
            seen: BTreeSet::new(),
            unseen: Vec::new(),
        }
    }

    fn write(&self, chunk: &Chunk, path: &Path) -> Result<()> {
        // Other machines write here too, so the temporary name must be our own.
        let temporary = self.dir.join(format!(
            ".{:.16}.tmp",
            Hash(random_bytes(format_args!("chunk file"))?)
        ));
        let written = disk::create_dir_durably(&self.dir)
            .and_then(|()| File::create_new(&temporary))
            .and_then(|mut file| {
                file.write_all(chunk.text.as_bytes())
                    .and_then(|()| file.sync_all())?;
                fs::rename(&temporary, path).and_then(|()| disk::sync_dir(&self.dir))
            });
        written
            .inspect_err(|_| _ = fs::remove_file(&temporary))
            .doing("write", path)
    }
}

impl Remote for Folder {
    fn open(&mut self, position: &str) -> Result<bool> {
        let mut present = disk::files_below(&self.dir).doing("list", &self.dir)?;
        present.retain(|name| {
            name.ends_with(".jsonl")
                && !name
                    .rsplit('/')
                    .next()
                    .is_some_and(|name| name.starts_with('.'))
        });
        self.seen = position.split_terminator('\0').map(str::to_owned).collect();
        let is_whole = !self.restores
            || self
                .seen
                .iter()
                .all(|name| present.binary_search(name).is_ok());
        if !is_whole {
            self.seen.clear();
        }
        self.unseen = present
            .into_iter()
            .filter(|name| !self.seen.contains(name))
            .collect();
        // Roughly in the order of writing, which spares the ledger from folding again.
        self.unseen.sort_by_cached_key(|name| {
            std::cmp::Reverse(
                self.dir
                    .join(name)
                    .metadata()
                    .and_then(|file| file.modified())
                    .ok(),
            )
        });
        Ok(is_whole)
    }

    fn next(&mut self) -> Result<Option<Arrival>> {
        let Some(name) = self.unseen.pop() else {
            return Ok(None);
        };
        let arrival = match File::open(self.dir.join(&name)) {
            Ok(file) => Chunk::check(&name, file),
            Err(error) => Arrival::Refused(format!("{name}: it cannot be read: {error}")),
        };
        // One that is still being copied is looked at again next time.
        self.seen
            .extend(matches!(arrival, Arrival::Events(_)).then_some(name));
        Ok(Some(arrival))
    }

    fn publish(&mut self, chunks: &[Chunk]) -> Result<()> {
        for chunk in chunks {
            let (name, path) = (chunk.name(), self.dir.join(chunk.name()));
            if !File::open(&path)
                .is_ok_and(|file| matches!(Chunk::check(&name, file), Arrival::Events(_)))
            {
                self.write(chunk, &path)?;
            }
            self.seen.insert(name);
        }
        Ok(())
    }

    fn position(&self) -> String {
        self.seen.iter().flat_map(|name| [name, "\0"]).collect()
    }
}
