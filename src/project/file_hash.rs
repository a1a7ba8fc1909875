//! Content hashes of files, folders and globs, blind to line ends.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};

use super::Project;
use super::hint::is_glob;
pub use super::walk::regular_files;
use crate::event::Hash;
use crate::model::handoff::FileHash;

/// A larger file would hold up the write, so its hint goes unchecked.
const FILE_BYTES: u64 = 64 << 20;
/// A folder within both bounds is digested by content, a larger one by the names in it.
const FOLDER_FILES: usize = 200;
const FOLDER_BYTES: u64 = 1 << 20;
/// How many entries are looked at to expand a glob.
const GLOB_ENTRIES: usize = 5000;

/// The hash and length of a regular file's content, with CRLF read as LF unless it is binary.
pub fn hash_file(path: &Path) -> Option<(Hash, u64)> {
    path.metadata()
        .ok()
        .filter(|file| file.len() <= FILE_BYTES)
        .and_then(|_| hash_whole_file(path))
}

/// As [`hash_file`], however large the file is.
pub fn hash_whole_file(path: &Path) -> Option<(Hash, u64)> {
    let length = path.metadata().ok().filter(|file| file.is_file())?.len();
    let mut file = File::open(path).ok()?;
    let mut hasher = blake3::Hasher::new();
    let mut buffer = Vec::with_capacity(length.min(1 << 16) as usize + 1);
    let mut binary = None;
    while file.by_ref().take(1 << 16).read_to_end(&mut buffer).ok()? > 0 {
        let mut start = 0;
        if !*binary.get_or_insert_with(|| buffer.contains(&0)) {
            for at in memchr::memmem::find_iter(&buffer, b"\r\n") {
                hasher.update(&buffer[start..at]);
                start = at + 1;
            }
        }
        // A last CR waits to see whether LF follows.
        let end = buffer.len() - usize::from(buffer.ends_with(b"\r"));
        hasher.update(&buffer[start..end]);
        buffer.drain(..end);
    }
    hasher.update(&buffer);
    Some((Hash(*hasher.finalize().as_bytes()), hasher.count()))
}

pub fn glob_matcher(glob: &str) -> Option<GlobMatcher> {
    Some(
        GlobBuilder::new(glob)
            .literal_separator(true)
            .build()
            .ok()?
            .compile_matcher(),
    )
}

impl Project {
    /// What is at a relative path or glob now; `None` if nothing can be read there.
    pub fn hash_path(&self, relative: &str) -> Option<FileHash> {
        let (hash, bytes) = match self.readable(relative) {
            Some(path) if path.is_dir() => (self.digest_folder(&path), None),
            Some(path) => hash_file(&path).map(|(hash, bytes)| (hash, Some(bytes)))?,
            None => {
                let files = self
                    .expand_glob(relative)
                    .filter(|files| !files.is_empty())?;
                (
                    digest_contents(&self.root, &files)
                        .unwrap_or_else(|| digest_names(&self.root, &files)),
                    None,
                )
            }
        };
        Some(FileHash {
            path: relative.to_owned(),
            hash,
            bytes,
        })
    }

    /// As [`hash_path`](Self::hash_path), for evidence: no file is too large.
    pub fn hash_evidence(&self, relative: &str) -> Option<FileHash> {
        self.hash_path(relative).or_else(|| {
            let (hash, bytes) = hash_whole_file(&self.readable(relative)?)?;
            Some(FileHash {
                path: relative.to_owned(),
                hash,
                bytes: Some(bytes),
            })
        })
    }

    /// The files that a glob matches, in order; `None` if it is no glob or reaches too many entries.
    pub fn expand_glob(&self, glob: &str) -> Option<Vec<PathBuf>> {
        let matcher = glob_matcher(glob).filter(|_| is_glob(glob))?;
        let fixed: Vec<_> = glob.split('/').take_while(|part| !is_glob(part)).collect();
        let start = self.root.join(fixed.join("/"));
        if self.readable(&fixed.join("/")).is_none() {
            return Some(Vec::new());
        }
        let depth = (!glob.contains("**")).then(|| glob.split('/').count() - fixed.len());
        let entries: Vec<_> = self
            .walk(&start)
            .max_depth(depth)
            .build()
            .flatten()
            .take(GLOB_ENTRIES + 1)
            .collect();
        let matched = |path: &PathBuf| {
            path.strip_prefix(&self.root)
                .is_ok_and(|inner| matcher.is_match(inner))
        };
        (entries.len() <= GLOB_ENTRIES)
            .then(|| sorted(regular_files(entries.into_iter()).filter(matched)))
    }

    fn digest_folder(&self, folder: &Path) -> Hash {
        let files =
            sorted(regular_files(self.walk(folder).build().flatten()).take(FOLDER_FILES + 1));
        digest_contents(folder, &files).unwrap_or_else(|| {
            let children = self
                .walk(folder)
                .max_depth(Some(1))
                .build()
                .flatten()
                .map(ignore::DirEntry::into_path);
            digest_names(folder, &sorted(children))
        })
    }
}

fn sorted(paths: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    let mut paths: Vec<_> = paths.collect();
    paths.sort();
    paths
}

fn name_from(base: &Path, path: &Path) -> String {
    path.strip_prefix(base)
        .unwrap_or(path)
        .to_string_lossy()
        .replace('\\', "/")
}

fn digest_names(base: &Path, paths: &[PathBuf]) -> Hash {
    Hash::of(
        paths
            .iter()
            .map(|path| name_from(base, path) + "\0")
            .collect::<String>(),
    )
}

fn digest_contents(base: &Path, files: &[PathBuf]) -> Option<Hash> {
    let (mut listing, mut total) = (String::new(), 0);
    for file in files.iter().take_while(|_| files.len() <= FOLDER_FILES) {
        // Twice the bound, as CRLF must not decide which digest is used.
        file.metadata()
            .ok()
            .filter(|file| file.len() <= 2 * FOLDER_BYTES)?;
        let (hash, bytes) = hash_file(file)?;
        total = Some(total + bytes).filter(|total| *total <= FOLDER_BYTES)?;
        listing += &format!("{}\0{hash}\0", name_from(base, file));
    }
    (files.len() <= FOLDER_FILES).then(|| Hash::of(listing))
}
