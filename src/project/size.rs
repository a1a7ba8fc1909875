//! How many tokens an agent would spend on reading the project's files.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::Project;
use super::file_hash::regular_files;
use crate::text::tokens;

/// A longer file is priced by this much of its start.
const SAMPLE_BYTES: u64 = 1 << 20;

impl Project {
    /// The estimate for a file, a folder or a glob; `None` if nothing can be read there.
    pub fn estimate_tokens(&self, path: &str) -> Option<u64> {
        let relative = self.relative(&self.root, path)?;
        let files = match self.readable(&relative) {
            Some(folder) if folder.is_dir() => {
                regular_files(self.walk(&folder).build().flatten()).collect()
            }
            Some(file) => return of_file(&file),
            None => self
                .expand_glob(&relative)
                .filter(|files| !files.is_empty())?,
        };
        Some(files.iter().filter_map(|file| of_file(file)).sum())
    }
}

fn of_file(path: &Path) -> Option<u64> {
    let (length, mut sample) = (
        path.metadata().ok().filter(|file| file.is_file())?.len(),
        Vec::new(),
    );
    File::open(path)
        .ok()?
        .take(SAMPLE_BYTES)
        .read_to_end(&mut sample)
        .ok()?;
    let text = crate::text::decode::decode("", &sample)
        .unwrap_or_else(|_| String::from_utf8_lossy(&sample).into_owned());
    Some(tokens::estimate(&text).saturating_mul(length) / sample.len().max(1) as u64)
}
