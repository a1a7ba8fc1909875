//! Reads source files, and finds the manifests above them.

use std::path::Path;

use crate::disk;
use crate::text::decode::read_document;

/// The text of a source file or a manifest, if it is one that can be read.
pub fn read_source(path: &Path) -> Option<String> {
    let file = disk::open_regular(path).ok()?;
    read_document("", file).ok()
}

/// The folders from the file's own up to the project's top.
pub fn folders_above<'a>(file: &'a Path, root: &'a Path) -> impl Iterator<Item = &'a Path> {
    file.ancestors()
        .skip(1)
        .take_while(move |dir| dir.starts_with(root))
}
