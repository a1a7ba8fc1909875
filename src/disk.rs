//! Every file operation whose order matters for durability.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

/// Turns "no such file" into `None`.
pub fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error)
            if matches!(
                error.kind(),
                io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
            ) =>
        {
            Ok(None)
        }
        result => result.map(Some),
    }
}

/// Opens a file to read it. A FIFO or a device is refused, since reading one could block for ever.
pub fn open_regular(path: &Path) -> io::Result<File> {
    // Checked before opening, because opening a FIFO already waits for its writer.
    let kind = fs::metadata(path)?.file_type();
    if kind.is_dir() {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    if !kind.is_file() {
        return Err(io::Error::new(
            io::ErrorKind::InvalidInput,
            "it is a FIFO, a socket or a device, not a regular file",
        ));
    }

    File::open(path)
}

/// Reads a whole file, with the same refusals as [`open_regular`].
pub fn read_regular(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open_regular(path)?.read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn read_at(mut file: &File, offset: u64, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length];
    file.seek(SeekFrom::Start(offset))?;
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}

/// The regular files below `dir`, by their `/`-separated names from there, in order.
pub fn files_below(dir: &Path) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in unless_missing(fs::read_dir(dir))?.into_iter().flatten() {
        let entry = entry?;
        let (kind, Ok(name)) = (entry.file_type()?, entry.file_name().into_string()) else {
            continue;
        };
        if kind.is_dir() {
            names.extend(
                files_below(&entry.path())?
                    .into_iter()
                    .map(|inner| format!("{name}/{inner}")),
            );
        } else if kind.is_file() {
            names.push(name);
        }
    }
    names.sort();
    Ok(names)
}

/// Makes a new name in `dir` survive power loss.
pub fn sync_dir(dir: &Path) -> io::Result<()> {
    if cfg!(windows) {
        return Ok(());
    }
    match File::open(dir)?.sync_all() {
        Err(error)
            if matches!(
                error.kind(),
                io::ErrorKind::InvalidInput | io::ErrorKind::Unsupported
            ) =>
        {
            Ok(())
        }
        result => result,
    }
}

pub fn sync_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), sync_dir)
}

/// Makes a file that was written without a sync survive power loss.
pub fn sync_if_present(path: &Path) -> io::Result<()> {
    // Windows syncs only what is open for writing.
    let file = unless_missing(
        OpenOptions::new()
            .read(true)
            .write(cfg!(windows))
            .open(path),
    )?;
    file.map_or(Ok(()), |file| {
        file.sync_all().and_then(|()| sync_parent(path))
    })
}

pub fn create_dir_durably(dir: &Path) -> io::Result<()> {
    if dir.is_dir() {
        return Ok(());
    }
    dir.parent().map_or(Ok(()), create_dir_durably)?;
    match fs::create_dir(dir) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists || !dir.is_dir() => Err(error),
        _ => sync_parent(dir),
    }
}

/// Creates a folder that git ignores.
pub fn create_ignored_dir(dir: &Path) -> io::Result<()> {
    let ignore = dir.join(".gitignore");
    if !fs::symlink_metadata(&ignore).is_ok_and(|file| file.len() > 0) {
        create_dir_durably(dir)?;
        fs::write(ignore, "*\n")?;
    }
    Ok(())
}

/// Appends and syncs. A failed sync is never tried again: the data may be gone though a retry succeeds.
pub fn append_durably(path: &Path, bytes: &[u8]) -> io::Result<File> {
    let mut file = OpenOptions::new().append(true).create(true).open(path)?;
    let length = file.metadata()?.len();
    let appended = file.write_all(bytes).and_then(|()| file.sync_data());
    if let Err(error) = appended.and_then(|()| {
        if length == 0 {
            sync_parent(path)
        } else {
            Ok(())
        }
    }) {
        // Nobody must build on a line that may not have reached the disk.
        let _ = truncate_durably(path, length);
        return Err(error);
    }
    Ok(file)
}

pub fn truncate_durably(path: &Path, length: u64) -> io::Result<()> {
    let file = OpenOptions::new().write(true).open(path)?;
    file.set_len(length)?;
    file.sync_data()
}

/// A file that takes another's place in one step, or is removed if it never does.
/// Only the holder of the ledger's lock makes one, so its name need not be unique.
pub struct Replacement {
    pub file: File,
    temporary: PathBuf,
    target: PathBuf,
    finished: bool,
}

impl Replacement {
    pub fn begin(target: &Path) -> io::Result<Self> {
        let temporary = target.with_file_name(".handoff-new.tmp");
        // Creating anew follows no symlink that was left at this name.
        let create = || File::create_new(&temporary);
        let file = create().or_else(|error| match error.kind() {
            io::ErrorKind::AlreadyExists => fs::remove_file(&temporary).and_then(|()| create()),
            io::ErrorKind::NotFound => target
                .parent()
                .map_or(Ok(()), fs::create_dir_all)
                .and_then(|()| create()),
            _ => Err(error),
        })?;
        let replacement = Self {
            file,
            temporary,
            target: target.to_owned(),
            finished: false,
        };
        if let Ok(old) = fs::metadata(target) {
            let _ = replacement.file.set_permissions(old.permissions());
        }
        Ok(replacement)
    }

    pub fn finish(mut self) -> io::Result<()> {
        fs::rename(&self.temporary, &self.target)?;
        self.finished = true;
        Ok(())
    }

    pub fn finish_durably(self) -> io::Result<()> {
        let target = self.target.clone();
        self.file.sync_all()?;
        self.finish()?;
        sync_parent(&target)
    }
}

impl Drop for Replacement {
    fn drop(&mut self) {
        if !self.finished {
            let _ = fs::remove_file(&self.temporary);
        }
    }
}

/// Replaces a file in one step. After power loss it may be empty, which suits what can be made again.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut replacement = Replacement::begin(path)?;
    replacement.file.write_all(bytes)?;
    replacement.finish()
}

pub fn replace_durably(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut replacement = Replacement::begin(path)?;
    replacement.file.write_all(bytes)?;
    replacement.finish_durably()
}

/// Whether the open file is still the one at `path`.
pub fn is_at(file: &File, path: &Path) -> bool {
    let handles = file
        .try_clone()
        .and_then(same_file::Handle::from_file)
        .ok()
        .zip(same_file::Handle::from_path(path).ok());
    handles.is_some_and(|(open, named)| open == named)
}

/// A number that differs between a file and its copy, as far as the platform tells.
pub fn file_identity(metadata: &fs::Metadata) -> String {
    #[cfg(unix)]
    let inode = std::os::unix::fs::MetadataExt::ino(metadata);
    #[cfg(not(unix))]
    let inode = 0;
    format!("{inode} {:?}", metadata.created().ok())
}

/// Overwrites a small record in place, with a checksum: no rename, no sync, and hard links stay whole.
pub fn write_checked(mut file: &File, record: &str) -> io::Result<()> {
    file.write_all(format!("{record} {}\n", checksum(record)).as_bytes())
}

/// Reads what [`write_checked`] wrote, unless it is torn.
pub fn read_checked(path: &Path) -> Option<String> {
    checked(&String::from_utf8_lossy(&fs::read(path).ok()?)).map(str::to_owned)
}

pub fn checked(text: &str) -> Option<&str> {
    let (record, sum) = text.lines().next()?.rsplit_once(' ')?;
    (checksum(record) == sum).then_some(record)
}

fn checksum(record: &str) -> String {
    blake3::hash(record.as_bytes()).to_hex()[..16].to_owned()
}
