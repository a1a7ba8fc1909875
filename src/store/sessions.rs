//! Clearing away the files of old sessions, so that a session's start costs the same after thousands.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use super::layout::{BASELINE_EXTENSION, Layout};

/// A session that has been silent for this long has ended without saying so.
const KEPT_FOR: Duration = Duration::from_secs(14 * 86_400);
/// Of how many agents the counters are kept, and how many other records.
const MOST_COUNTERS: usize = 100;
const MOST_BRIEFINGS: usize = 400;

impl Layout {
    /// Removes the records that are too old, and the oldest of those that are too many.
    pub fn sweep_sessions(&self) {
        let mut counters = Vec::new();
        let mut briefings = Vec::new();

        for path in self.session_files() {
            let Ok(modified) = path.metadata().and_then(|file| file.modified()) else {
                continue;
            };

            if modified.elapsed().is_ok_and(|age| age > KEPT_FOR) {
                let _ = fs::remove_file(path);
            } else if path.extension().is_none() {
                counters.push((modified, path));
            } else if !path.to_string_lossy().ends_with(BASELINE_EXTENSION) {
                briefings.push((modified, path));
            }
        }

        // A baseline is written only once, so it goes with its session's counters.
        for path in all_but_the_latest(counters, MOST_COUNTERS) {
            let _ = fs::remove_file(path.with_extension(&BASELINE_EXTENSION[1..]));
            let _ = fs::remove_file(path);
        }
        for path in all_but_the_latest(briefings, MOST_BRIEFINGS) {
            let _ = fs::remove_file(path);
        }
    }
}

fn all_but_the_latest(mut files: Vec<(SystemTime, PathBuf)>, kept: usize) -> Vec<PathBuf> {
    files.sort();
    files.truncate(files.len().saturating_sub(kept));
    files.into_iter().map(|(_, path)| path).collect()
}
