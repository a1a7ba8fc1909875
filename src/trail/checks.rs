//! The tests and builds that sessions were seen to run.

use super::files::Trails;
use crate::model::check::Check;
use crate::model::trail::{Trail, is_a_check};

impl Trails<'_> {
    /// Each test or build of the trail whose result is known, not yet compared with the files.
    pub fn seen_checks(trail: &Trail) -> Vec<Check> {
        let mut checks = Vec::new();
        for record in &trail.commands {
            if let (Some(exit_code), Some(time)) = (record.exit_code, record.ended)
                && is_a_check(&record.command)
            {
                let mut check = Check::new(
                    record.command.clone(),
                    exit_code,
                    record.output.clone(),
                    time,
                );
                check.seen = true;
                checks.push(check);
            }
        }
        checks
    }

    /// Nothing was noted of the files when it ran, so those count as changed that were written
    /// later. Git says which to look at.
    pub fn compare_seen_check(&self, check: &mut Check, trail: &Trail) {
        let Some(mut paths) = self.differing(trail) else {
            return self.compare_without_git(check, trail);
        };

        // A file that has been put back as it was no longer differs, and has changed all the same.
        paths.extend(trail.changed.keys().cloned());
        paths.retain(|path| self.is_later_than(check, path, trail));
        check.note_changed(paths.into_iter().collect());
    }

    fn is_later_than(&self, check: &Check, path: &str, trail: &Trail) -> bool {
        let is_written_later = trail
            .written
            .get(path)
            .is_some_and(|time| *time > check.time);
        self.project.is_touched_since(path, check.time)
            || (is_written_later && self.has_changed(trail, path))
    }

    /// The files that the session wrote can show that a result is stale, but not that it holds.
    fn compare_without_git(&self, check: &mut Check, trail: &Trail) {
        let mut paths: Vec<_> = trail.changed.keys().cloned().collect();
        paths.retain(|path| self.is_later_than(check, path, trail));
        if !paths.is_empty() {
            check.note_changed(paths);
        }
    }
}
