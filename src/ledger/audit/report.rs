//! The report, for a person who comes back to what agents have done.

use crate::error::Result;
use crate::event::Timestamp;
use crate::ledger::Ledger;
use crate::operation::Caller;
use crate::report::{self, Contents, Report, Scope};

impl Ledger {
    /// Reports on one feature or on all, from a time on or from the start, up to the last 2,000
    /// events. What needs attention and the open features are there whatever their age.
    pub fn report(&self, feature: Option<&str>, since: Option<Timestamp>) -> Result<Report> {
        let verification = self.for_any_reader(None)?.verify()?;
        let mut overview = self.status(feature)?;
        overview.ledger_damaged |= !verification.ok;

        let scope = Scope {
            feature,
            since,
            at: self.caller.at.as_deref(),
        };
        let mut contents =
            self.inspect_again(|cx| Contents::gather(cx, scope, &overview.in_progress))?;

        if let Some(first) = contents.window.events.first().map(|event| event.order()) {
            let of_the_past = self.for_any_reader(Some(first.hash.short()))?;
            let operation = of_the_past.operation();
            self.store
                .play_back(first, |playback| contents.play(&operation, playback))?;
        }

        let at_the_end = self.for_any_reader(self.caller.at.clone())?;
        at_the_end.inspect_again(|cx| contents.add_briefs_of_quiet_features(cx))?;

        report::render(&self.project, scope, &contents, &overview, verification)
    }

    /// This ledger for someone with no session, since the page may be read by anyone.
    fn for_any_reader(&self, at: Option<String>) -> Result<Self> {
        let caller = Caller {
            session: None,
            at,
            ..self.caller.clone()
        };
        Self::new(self.project.clone(), self.store.clone(), caller)
    }
}
