//! Telling an agent that another session here is at work on the file that it is about to write.

use super::counters::{Counters, note_path};
use crate::event::Timestamp;
use crate::ledger::Ledger;
use crate::model::guard::Target;
use crate::text::{excerpt, printable};

const REQUEST_CHARS: usize = 100;

impl Ledger {
    /// A note for each of the files that a running session has changed, unless the agent has had it.
    pub(super) fn untold_overlaps(
        &self,
        counters: &mut Counters,
        writes: &[Target],
    ) -> Vec<String> {
        let mut notes = Vec::new();
        if writes.is_empty() {
            return notes;
        }
        let Some(own) = &self.caller.session else {
            return notes;
        };
        let Some(trails) = self.trails() else {
            return notes;
        };

        for path in writes.iter().filter(|it| it.is_inside).map(|it| &it.real) {
            if counters.told_overlaps.contains(path) {
                continue;
            }
            let Some(other) = trails.running_on(path, own).pop() else {
                continue;
            };

            let asked = match other.requests.latest_that_names_work() {
                Some(request) => format!(", on \"{}\"", excerpt(&request.text, REQUEST_CHARS)),
                None => String::new(),
            };
            let note = format!(
                "Note: another session of {} is running in this worktree (last active {}{asked}), and \
                 has changed {path} too. Read the file as it is now, and keep that session's changes.",
                other.host,
                other.last_seen().age(Timestamp::now())
            );
            notes.push(printable(&note).into_owned());
            note_path(&mut counters.told_overlaps, path);
        }
        notes
    }
}
