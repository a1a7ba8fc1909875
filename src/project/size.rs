//! How many tokens an agent would spend on reading the project's files.

use std::io::Read;
use std::path::Path;

use super::Project;
use crate::disk;
use crate::text::decode::decode;
use crate::text::tokens;

/// A longer file is priced by this much of its start.
const SAMPLE_BYTES: u64 = 1 << 20;

impl Project {
    /// The estimate for a file, a folder or a glob; `None` if nothing can be read there.
    pub fn estimate_tokens(&self, path: &str) -> Option<u64> {
        let relative = self.relative(&self.root, path)?;
        let files = match self.readable(&relative) {
            Some(folder) if folder.is_dir() => {
                let walk = self.walk(&folder);
                let files = walk.files().collect();
                walk.check_complete().ok()?;
                files
            }
            Some(file) => return estimate_file(&file),
            None => self
                .expand_glob(&relative)
                .filter(|files| !files.is_empty())?,
        };

        Some(files.iter().filter_map(|file| estimate_file(file)).sum())
    }
}

fn estimate_file(path: &Path) -> Option<u64> {
    let file = disk::open_regular(path).ok()?;
    let length = file.metadata().ok()?.len();
    let mut sample = Vec::new();
    file.take(SAMPLE_BYTES).read_to_end(&mut sample).ok()?;

    // A file that is not text has a price too, and a sample may end in the middle of a character.
    let text =
        decode("", &sample).unwrap_or_else(|_| String::from_utf8_lossy(&sample).into_owned());
    let sample_bytes = sample.len().max(1) as u64;
    Some(tokens::estimate(&text).saturating_mul(length) / sample_bytes)
}
