//! The record of what the caller's session has been briefed on.

use super::caller::Caller;
use super::setting::Operation;
use crate::event::Timestamp;
use crate::model::handoff::Briefing;
use crate::store::{RecordFile, Store};

impl Caller {
    /// The file of the session's briefs. There is none without a session, nor when the past is
    /// read, since today's briefs say nothing about it.
    pub fn briefing_file(&self, store: &Store) -> Option<RecordFile<Briefing>> {
        if self.at.is_some() {
            return None;
        }
        Some(store.layout().briefing(self.session.as_deref()?))
    }

    pub fn briefing(&self, store: &Store) -> Briefing {
        let file = self.briefing_file(store);
        file.and_then(|file| file.load()).unwrap_or_default()
    }

    /// Notes that the session is being briefed. A brief is true without that, so a store that
    /// cannot be written is no error.
    pub fn note_briefed(&self, store: &Store, note: impl FnOnce(&mut Briefing)) {
        if let Some(file) = self.briefing_file(store) {
            let _ = file.update(|briefing| {
                briefing.began.get_or_insert_with(Timestamp::now);
                note(briefing);
            });
        }
    }
}

impl Operation<'_> {
    pub fn briefing(&self) -> Briefing {
        self.caller.briefing(self.store)
    }
}
