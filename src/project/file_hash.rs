//! Content hashes of files, folders and globs, blind to line ends.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use ignore::DirEntry;

use super::Project;
use super::hint::is_glob;
use super::walk::regular_files;
use crate::disk;
use crate::event::Hash;
use crate::model::handoff::FileHash;

/// A larger file would hold up the write, so its hint goes unchecked.
const FILE_BYTES: u64 = 64 << 20;
/// A file is read in blocks of this size. The first one decides whether it is binary.
const BLOCK_BYTES: u64 = 1 << 16;
/// A folder within both bounds is digested by content, a larger one by the names in it.
const FOLDER_FILES: usize = 200;
const FOLDER_BYTES: u64 = 1 << 20;
/// How many entries are looked at to expand a glob.
const GLOB_ENTRIES: usize = 5000;

/// The hash and length of a regular file's content, with CRLF read as LF unless it is binary.
pub fn hash_file(path: &Path) -> Option<(Hash, u64)> {
    if path.metadata().ok()?.len() > FILE_BYTES {
        return None;
    }
    hash_whole_file(path)
}

/// As [`hash_file`], however large the file is.
pub fn hash_whole_file(path: &Path) -> Option<(Hash, u64)> {
    let file = disk::open_regular(path).ok()?;
    let length = file.metadata().ok()?.len();
    hash_content(file, length).ok()
}

/// What a file at `relative` would hash to, if it held these bytes.
pub(super) fn hash_bytes(relative: &str, content: &[u8]) -> Option<FileHash> {
    let hashed = hash_content(content, content.len() as u64).ok()?;
    Some(of_one_file(relative, hashed))
}

fn hash_content(mut content: impl Read, length: u64) -> io::Result<(Hash, u64)> {
    let mut hasher = blake3::Hasher::new();
    let mut buffer = Vec::with_capacity(length.min(BLOCK_BYTES) as usize + 1);
    let mut read_block =
        |buffer: &mut Vec<u8>| content.by_ref().take(BLOCK_BYTES).read_to_end(buffer);

    let mut bytes_read = read_block(&mut buffer)?;
    let is_binary = buffer.contains(&0);
    while bytes_read > 0 {
        // A CR at the end of a block stays in the buffer, since the next block may open with LF.
        let end = buffer.strip_suffix(b"\r").unwrap_or(&buffer).len();
        if is_binary {
            hasher.update(&buffer[..end]);
        } else {
            update_with_line_feeds(&mut hasher, &buffer[..end]);
        }

        buffer.drain(..end);
        bytes_read = read_block(&mut buffer)?;
    }
    hasher.update(&buffer);

    Ok((Hash(*hasher.finalize().as_bytes()), hasher.count()))
}

/// Hashes the text as if each CRLF in it were LF.
fn update_with_line_feeds(hasher: &mut blake3::Hasher, text: &[u8]) {
    let mut start = 0;
    for carriage_return in memchr::memmem::find_iter(text, b"\r\n") {
        hasher.update(&text[start..carriage_return]);
        start = carriage_return + 1;
    }
    hasher.update(&text[start..]);
}

fn glob_matcher(glob: &str) -> Option<GlobMatcher> {
    let glob = GlobBuilder::new(glob)
        .literal_separator(true)
        .build()
        .ok()?;
    Some(glob.compile_matcher())
}

impl Project {
    /// What is at a relative path or glob now; `None` if nothing can be read there.
    pub fn hash_path(&self, relative: &str) -> Option<FileHash> {
        let hash = match self.readable(relative) {
            Some(path) if path.is_dir() => self.digest_folder(&path)?,
            Some(path) => return hash_file(&path).map(|hashed| of_one_file(relative, hashed)),
            None => self.digest_glob(relative)?,
        };

        Some(FileHash {
            path: relative.to_owned(),
            hash,
            bytes: None,
        })
    }

    /// As [`hash_path`](Self::hash_path), for evidence: no file is too large.
    pub fn hash_evidence(&self, relative: &str) -> Option<FileHash> {
        if let Some(hash) = self.hash_path(relative) {
            return Some(hash);
        }

        let hashed = hash_whole_file(&self.readable(relative)?)?;
        Some(of_one_file(relative, hashed))
    }

    /// The files that a glob matches, in order; `None` if it is no glob, or reaches too many
    /// entries or some that cannot be walked.
    pub fn expand_glob(&self, glob: &str) -> Option<Vec<PathBuf>> {
        if !is_glob(glob) {
            return None;
        }
        let matcher = glob_matcher(glob)?;

        // The walk starts below the glob's literal folders, and goes no deeper than it can match.
        let literal: Vec<_> = glob.split('/').take_while(|part| !is_glob(part)).collect();
        let start = literal.join("/");
        if self.readable(&start).is_none() {
            return Some(Vec::new());
        }
        let mut walk = self.walk(&self.root.join(start));
        if !glob.contains("**") {
            walk.limit_depth(glob.split('/').count() - literal.len());
        }

        let entries: Vec<_> = walk.entries().take(GLOB_ENTRIES + 1).collect();
        walk.check_complete().ok()?;
        if entries.len() > GLOB_ENTRIES {
            return None;
        }

        let matches = regular_files(entries.into_iter()).filter(|path| {
            path.strip_prefix(&self.root)
                .is_ok_and(|inner| matcher.is_match(inner))
        });
        Some(sorted(matches))
    }

    fn digest_glob(&self, glob: &str) -> Option<Hash> {
        let files = self.expand_glob(glob)?;
        if files.is_empty() {
            return None;
        }

        digest_contents(&self.root, &files).or_else(|| Some(digest_names(&self.root, &files)))
    }

    fn digest_folder(&self, folder: &Path) -> Option<Hash> {
        let mut walk = self.walk(folder);
        let files = sorted(walk.files().take(FOLDER_FILES + 1));
        let digest = digest_contents(folder, &files).unwrap_or_else(|| {
            walk.limit_depth(1);
            digest_names(folder, &sorted(walk.entries().map(DirEntry::into_path)))
        });

        // A digest of only a part of the folder would pass for a change.
        walk.check_complete().ok()?;
        Some(digest)
    }
}

fn of_one_file(relative: &str, (hash, bytes): (Hash, u64)) -> FileHash {
    FileHash {
        path: relative.to_owned(),
        hash,
        bytes: Some(bytes),
    }
}

fn sorted(paths: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    let mut paths: Vec<_> = paths.collect();
    paths.sort();
    paths
}

/// The path from `base`, spelled alike on every system.
fn name_from(base: &Path, path: &Path) -> String {
    let inner = path.strip_prefix(base).unwrap_or(path);
    inner.to_string_lossy().replace('\\', "/")
}

fn digest_names(base: &Path, paths: &[PathBuf]) -> Hash {
    let listing: String = paths
        .iter()
        .map(|path| name_from(base, path) + "\0")
        .collect();
    Hash::of(listing)
}

/// A digest of the files' names and contents, unless they are too many, too large or unreadable.
fn digest_contents(base: &Path, files: &[PathBuf]) -> Option<Hash> {
    if files.len() > FOLDER_FILES {
        return None;
    }

    let mut listing = String::new();
    let mut total_bytes = 0;
    for file in files {
        // A file of twice the bound may still fit once its CRLFs are read as LF, and line ends
        // must not decide which kind of digest is used.
        if file.metadata().ok()?.len() > 2 * FOLDER_BYTES {
            return None;
        }

        let (hash, bytes) = hash_file(file)?;
        total_bytes += bytes;
        if total_bytes > FOLDER_BYTES {
            return None;
        }
        listing.push_str(&format!("{}\0{hash}\0", name_from(base, file)));
    }
    Some(Hash::of(listing))
}
