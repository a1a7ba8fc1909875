//! Reading and listing files that may be missing, or may not be files at all.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use super::in_use::once_not_in_use;

/// Turns "no such file" into `None`.
pub fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) => match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Ok(None),
            _ => Err(error),
        },
    }
}

pub fn remove_if_present(path: &Path) -> io::Result<()> {
    unless_missing(once_not_in_use(|| fs::remove_file(path)))?;
    Ok(())
}

/// Opens a file to read it. A FIFO or a device is refused, since reading one could block for ever.
pub fn open_regular(path: &Path) -> io::Result<File> {
    // Checked before opening, because opening a FIFO already waits for its other end.
    require_regular(&fs::metadata(path)?)?;
    File::open(path)
}

pub(super) fn require_regular(metadata: &fs::Metadata) -> io::Result<()> {
    if metadata.is_file() {
        return Ok(());
    }
    if metadata.is_dir() {
        return Err(io::ErrorKind::IsADirectory.into());
    }

    Err(io::Error::new(
        io::ErrorKind::InvalidInput,
        "it is a FIFO, a socket or a device, not a regular file",
    ))
}

/// Reads a whole file, with the same refusals as [`open_regular`].
pub fn read_regular(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open_regular(path)?.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Reads exactly `length` bytes, starting at `offset`.
pub fn read_at(mut file: &File, offset: u64, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length];
    file.seek(SeekFrom::Start(offset))?;
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}

/// Reads exactly this part of a file.
pub fn read_span(path: &Path, span: &Range<u64>) -> io::Result<Vec<u8>> {
    let length = span.end.saturating_sub(span.start);
    read_at(&File::open(path)?, span.start, length as usize)
}

/// The regular files below `dir`, by their `/`-separated names from there, in order.
pub fn files_below(dir: &Path) -> io::Result<Vec<String>> {
    let Some(entries) = unless_missing(fs::read_dir(dir))? else {
        return Ok(Vec::new());
    };

    let mut names = Vec::new();
    for entry in entries {
        let entry = entry?;
        let kind = entry.file_type()?;
        let Ok(name) = entry.file_name().into_string() else {
            continue;
        };

        if kind.is_dir() {
            for inner in files_below(&entry.path())? {
                names.push(format!("{name}/{inner}"));
            }
        } else if kind.is_file() {
            names.push(name);
        }
    }

    names.sort();
    Ok(names)
}
