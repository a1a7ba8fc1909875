//! Resuming from a handoff.

use crate::error::{Error, Result};
use crate::ledger::{Inputs, Ledger};
use crate::model::handoff::Resumed;
use crate::operation::Context;
use crate::prompt::brief;
use crate::query::resume::{self, Resume};

impl Ledger {
    /// The size of brief that agent hosts take whole.
    pub const BRIEF_BYTES: usize = brief::DEFAULT_BYTES;

    /// The handoff to carry on from. What was typed into its views is recorded first.
    pub fn resume(&self, request: &Resume) -> Result<Resumed> {
        self.join_shared_folder();
        self.pull_unasked();

        self.resume_here(request, |cx, error| {
            if self.could_be_fetched(cx) {
                return error.with_hint(
                    "the ledger here is empty; run `handoff sync` to fetch it, or write a handoff \
                     with `handoff write --task \"…\"`",
                );
            }
            resume::note_what_else_is_open(cx, request);
            error
        })
    }

    /// As [`resume`](Self::resume), asking no remote. `explain` is given the error if there is no
    /// handoff to choose.
    pub(in crate::ledger) fn resume_here(
        &self,
        request: &Resume,
        explain: impl Fn(&Context, Error) -> Error,
    ) -> Result<Resumed> {
        let inputs = Inputs::everyday().and_roles_of(|cx| resume::feature_of(cx, request));

        let (mut resumed, recorded, checkout) = self.inspect_after_edits(&inputs, |cx| {
            let chosen = resume::choose(cx, request).map_err(|error| explain(cx, error))?;
            let (resumed, recorded) = resume::load(cx, request, chosen)?;
            Ok((resumed, recorded, cx.checkout.clone()))
        })?;

        // This may take a while, so it comes last, when the cache is closed.
        if request.checks_drift() {
            resumed.drift = Some(self.project.drift(&recorded, &checkout));
        }
        Ok(resumed)
    }

    /// Whether the ledger is empty, and there is a remote that may have it.
    fn could_be_fetched(&self, cx: &Context) -> bool {
        !cx.is_in_the_past() && cx.snapshot.event_count() == 0 && self.has_a_remote()
    }

    /// The text for the next agent, in at most `max_bytes`. It names whatever it leaves out.
    pub fn brief(&self, resumed: &Resumed, max_bytes: Option<usize>) -> Result<String> {
        brief::render(&self.templates(), resumed, max_bytes)
    }
}
