//! One hash for whatever is at a path, by which a change to it is noticed.

use std::fs::Metadata;
use std::path::Path;

use super::git_paths::differing_from;
use crate::event::Hash;
use crate::model::changes::{Changes, digest};
use crate::project::file_hash::hash_whole_file;
use crate::project::git::Repository;

/// What is at a path: a file's content, a symlink's target, or a nested repository's commit and
/// changes.
pub fn content(path: &Path) -> Option<Hash> {
    content_given(path, &path.symlink_metadata().ok()?)
}

/// As [`content`], for a caller that has the path's own metadata already.
pub fn content_given(path: &Path, metadata: &Metadata) -> Option<Hash> {
    if metadata.is_symlink() {
        let target = path.read_link().ok()?;
        Some(Hash::of(target.as_os_str().as_encoded_bytes()))
    } else if metadata.is_file() {
        Some(file_content(path, metadata))
    } else {
        repository_content(path)
    }
}

fn file_content(path: &Path, metadata: &Metadata) -> Hash {
    let hash = match hash_whole_file(path) {
        Some((hash, _)) => hash,
        // A file that cannot be read is still there, and still changes.
        None => Hash::of(format!("{} {:?}", metadata.len(), metadata.modified())),
    };

    if is_executable(metadata) {
        Hash::of(format!("executable {hash}"))
    } else {
        hash
    }
}

#[cfg(unix)]
fn is_executable(metadata: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;

    const OWNER_MAY_EXECUTE: u32 = 0o100;
    metadata.mode() & OWNER_MAY_EXECUTE != 0
}

#[cfg(not(unix))]
fn is_executable(_: &Metadata) -> bool {
    false
}

fn repository_content(top: &Path) -> Option<Hash> {
    let commit = Repository::at(top)?.checkout().commit;

    let mut changes = Changes::new();
    for name in differing_from(top, commit.as_deref()).unwrap_or_default() {
        let hash = content(&top.join(&name));
        changes.insert(name, hash);
    }
    Some(Hash::of(format!("{commit:?} {}", digest(&changes))))
}
