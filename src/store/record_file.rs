//! Small files that hold one record, on one line, with a checksum.
//!
//! A record is overwritten in place. That needs no rename and no sync, and keeps a hard link in the
//! spare whole. A write that a crash tore fails its checksum, and reads as no record.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek, Write};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::disk;
use crate::event::Hash;
use crate::text::json;

/// A file that holds a `T` as JSON.
pub struct RecordFile<T> {
    path: PathBuf,
    /// The folder of the store that the file is in, which git is told to ignore.
    area: PathBuf,
    holds: PhantomData<fn() -> T>,
}

impl<T: Serialize + DeserializeOwned> RecordFile<T> {
    pub(super) fn new(area: PathBuf, name: &str) -> Self {
        Self {
            path: area.join(name),
            area,
            holds: PhantomData,
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The record, unless the file is missing, torn or of another shape.
    pub fn load(&self) -> Option<T> {
        serde_json::from_str(&read_record(&self.path)?).ok()
    }

    pub fn save(&self, record: &T) -> io::Result<()> {
        write_record(&self.open()?, &json::to_line(record))
    }

    pub fn save_durably(&self, record: &T) -> io::Result<()> {
        self.save(record)?;
        disk::sync_if_present(&self.path)
    }

    pub fn remove(&self) -> io::Result<()> {
        disk::remove_if_present(&self.path)
    }

    /// Opens the file, creating it and its folders if need be.
    pub fn open(&self) -> io::Result<File> {
        let mut options = OpenOptions::new();
        options.read(true).write(true);
        if let Some(file) = disk::unless_missing(disk::open_or_create(&self.path, &options))? {
            return Ok(file);
        }

        disk::create_ignored_dir(&self.area)?;
        if let Some(folder) = self.path.parent() {
            disk::create_dirs(folder)?;
        }
        disk::open_or_create(&self.path, &options)
    }
}

impl<T: Serialize + DeserializeOwned + Default + Clone + PartialEq> RecordFile<T> {
    /// Changes the record under a lock on its own file, so that no other process's change is lost.
    pub fn update<R>(&self, change: impl FnOnce(&mut T) -> R) -> io::Result<R> {
        let mut file = self.open()?;
        // On a file system with no locks, a change that may be lost is better than none.
        let _ = fs2::FileExt::lock_exclusive(&file);

        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        let before: T = checked(&bytes)
            .and_then(|record| serde_json::from_str(record).ok())
            .unwrap_or_default();

        let mut after = before.clone();
        let result = change(&mut after);
        if after != before {
            file.rewind()?;
            write_record(&file, &json::to_line(&after))?;
        }
        Ok(result)
    }
}

/// The text of the record at `path`, if it is whole.
pub(super) fn read_record(path: &Path) -> Option<String> {
    let bytes = disk::read_regular(path).ok()?;
    checked(&bytes).map(str::to_owned)
}

/// Writes the record's line. What a longer, earlier record leaves after that line is ignored.
pub(super) fn write_record(mut file: &File, record: &str) -> io::Result<()> {
    file.write_all(line_of(record).as_bytes())
}

pub(super) fn line_of(record: &str) -> String {
    format!("{record} {}\n", checksum(record))
}

pub(super) fn checked(bytes: &[u8]) -> Option<&str> {
    let first_line = bytes.split(|byte| *byte == b'\n').next()?;
    let first_line = std::str::from_utf8(first_line).ok()?;

    let (record, sum) = first_line.trim_end_matches('\r').rsplit_once(' ')?;
    (checksum(record) == sum).then_some(record)
}

fn checksum(record: &str) -> String {
    format!("{:.16}", Hash::of(record))
}
