//! Reads source files, and finds the manifests above them.

use std::path::Path;

use crate::text::decode::read_document;

pub fn read(path: &Path) -> Option<String> {
    read_document(
        "",
        std::fs::File::open(path).ok().filter(|_| path.is_file())?,
    )
    .ok()
}

/// The folders from the file's own up to the project's top.
pub fn folders_above<'a>(file: &'a Path, root: &'a Path) -> impl Iterator<Item = &'a Path> {
    file.ancestors()
        .skip(1)
        .take_while(move |dir| dir.starts_with(root))
}
