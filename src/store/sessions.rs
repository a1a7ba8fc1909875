//! Clearing away the files of old sessions, so that a session's start costs the same after thousands.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::layout::{BASELINE_EXTENSION, Layout};

/// A session that has been silent for this long has ended without saying so.
const KEPT_FOR: Duration = Duration::from_secs(14 * 86_400);
/// Of how many sessions the counters are kept, and of how many subagents besides.
const MOST_COUNTERS: usize = 100;
const MOST_BRIEFINGS: usize = 400;

impl Layout {
    /// Removes the records that are too old, and the oldest of those that are too many. The counters
    /// at `own` stay.
    pub fn sweep_sessions(&self, own: &Path) {
        let mut sessions = Vec::new();
        let mut subagents = Vec::new();
        let mut briefings = Vec::new();

        for path in self.session_files() {
            let Ok(modified) = path.metadata().and_then(|file| file.modified()) else {
                continue;
            };

            if modified.elapsed().is_ok_and(|age| age > KEPT_FOR) {
                let _ = fs::remove_file(path);
                continue;
            }
            // A baseline is written only once, so it goes with its session's counters.
            let is_a_baseline = path == baseline_beside(&path);
            if path == own || is_a_baseline {
                continue;
            }

            // Counters have no extension, and only a session's have a baseline beside them.
            if path.extension().is_some() {
                briefings.push((modified, path));
            } else if baseline_beside(&path).exists() {
                sessions.push((modified, path));
            } else {
                subagents.push((modified, path));
            }
        }

        for path in all_but_the_latest(sessions, MOST_COUNTERS) {
            let _ = fs::remove_file(baseline_beside(&path));
            let _ = fs::remove_file(path);
        }
        for path in all_but_the_latest(subagents, MOST_COUNTERS) {
            let _ = fs::remove_file(path);
        }
        for path in all_but_the_latest(briefings, MOST_BRIEFINGS) {
            let _ = fs::remove_file(path);
        }
    }
}

fn baseline_beside(path: &Path) -> PathBuf {
    path.with_extension(BASELINE_EXTENSION.trim_start_matches('.'))
}

fn all_but_the_latest(mut files: Vec<(SystemTime, PathBuf)>, kept: usize) -> Vec<PathBuf> {
    files.sort();
    files.truncate(files.len().saturating_sub(kept));
    files.into_iter().map(|(_, path)| path).collect()
}
