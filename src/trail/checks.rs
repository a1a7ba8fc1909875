//! The tests and builds that sessions were seen to run.

use super::files::Trails;
use crate::event::Timestamp;
use crate::model::changes::{Difference, Fingerprint};
use crate::model::check::Check;
use crate::model::trail::Trail;

/// Of more uncommitted files a trail keeps only a digest, since every tool call reads it.
const MOST_LISTED_FILES: usize = 50;

impl Trails<'_> {
    /// How the files stand now that a test or a build has ended, if a glance can tell.
    pub fn fingerprint(&self) -> Option<Fingerprint> {
        let commit = self.project.checked_out().commit;
        let glance = self.project.glance(commit).ok().filter(|it| it.is_exact)?;
        Some(Fingerprint::new(glance.baseline, MOST_LISTED_FILES))
    }

    /// For a check that only the transcript tells of. The files' times can show that it is stale,
    /// but not that it holds, since a file that is gone or was put back leaves no trace.
    pub fn compare_by_times(&self, check: &mut Check, trail: &Trail) {
        let mut paths = self.differing(trail).unwrap_or_default();
        paths.extend(trail.changed.keys().cloned());
        paths.retain(|path| self.is_rewritten_after(path, check.time));

        if !paths.is_empty() {
            check.compare(Difference::In(paths.into_iter().collect()), &[]);
        }
    }

    fn is_rewritten_after(&self, path: &str, time: Timestamp) -> bool {
        self.project.root.join(path).exists() && self.project.is_touched_since(path, time)
    }
}
