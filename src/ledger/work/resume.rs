//! Resuming from a handoff.

use crate::error::{Error, ErrorKind, Result};
use crate::event::Timestamp;
use crate::ledger::{Inputs, Ledger};
use crate::model::handoff::{RecordedHandoff, Resumed};
use crate::model::oversight::LooseChanges;
use crate::operation::Context;
use crate::project::git::Checkout;
use crate::prompt::brief;
use crate::query::checks::RecordedChecks;
use crate::query::resume::{self, Resume};
use crate::query::{carried, loose};

/// What the ledger says, with all that is needed to check it against the working tree.
struct Loaded {
    resumed: Resumed,
    recorded: RecordedHandoff,
    origins_of_checks: Vec<RecordedHandoff>,
    noted: Vec<LooseChanges>,
    checks: RecordedChecks,
    checkout: Checkout,
}

/// The handoff to carry on from, and its feature's checks, which are not in it yet.
pub struct Found {
    pub resumed: Resumed,
    checks: RecordedChecks,
}

impl Ledger {
    /// The size of brief that agent hosts take whole.
    pub const BRIEF_BYTES: usize = brief::DEFAULT_BYTES;

    /// The handoff to carry on from. What was typed into its views is recorded first.
    pub fn resume(&self, request: &Resume) -> Result<Resumed> {
        let found = match self.resume_without_noting(request) {
            Ok(found) => found,
            Err(error) if request.named_feature().is_some() => {
                return self.resume_from_a_ticket(request, error);
            }
            Err(error) => return self.resume_from_a_trail(request, error),
        };
        let mut resumed = found.resumed;
        self.note_briefed_on(&resumed);

        let observed = self.observe(request, found.checks)?;
        observed.add_to(&mut resumed);
        Ok(resumed)
    }

    /// Resumes a named feature that has no handoff from its entry in the backlog. If it has no entry
    /// either, `error` is returned.
    fn resume_from_a_ticket(&self, request: &Resume, error: Error) -> Result<Resumed> {
        if error.kind() != ErrorKind::NotFound {
            return Err(error);
        }

        let inputs = Inputs::backlog_if_changed();
        let found = self.inspect_after_edits(&inputs, |cx| Ok(resume::of_a_ticket(cx, request)))?;
        let mut resumed = found.ok_or(error)?;

        let checks = self.inspect_again(|cx| RecordedChecks::of(cx, request.named_feature()))?;
        let observed = self.observe(request, checks)?;
        observed.add_to(&mut resumed);
        Ok(resumed)
    }

    /// Resumes from what was seen of a session, as there is no handoff. If no trail tells of any
    /// work, `error` is returned.
    fn resume_from_a_trail(&self, request: &Resume, error: Error) -> Result<Resumed> {
        if error.kind() != ErrorKind::NotFound || !request.reads_trails() {
            return Err(error);
        }

        let checks = self.inspect_again(|cx| RecordedChecks::of(cx, None))?;
        let observed = self.observe(request, checks)?;
        let Some(recovered) = &observed.recovered else {
            for check in &observed.checks {
                let outcome = brief::check_in_words(check, Timestamp::now());
                let first_line = outcome.lines().next().unwrap_or_default();
                self.observer().note(first_line);
            }
            return Err(error);
        };

        let mut resumed = self.inspect(|cx| Ok(resume::of_a_trail(cx, request, recovered)))?;
        observed.add_to(&mut resumed);
        Ok(resumed)
    }

    /// The handoff that [`resume`](Self::resume) chooses, without noting that the session has seen
    /// it. This is for a caller who may decide not to show it.
    pub(crate) fn resume_without_noting(&self, request: &Resume) -> Result<Found> {
        self.join_shared_folder();
        self.pull_unasked();

        let found = self.resume_without_sync(request, |cx, error| {
            if self.could_be_fetched(cx) {
                return error.with_hint(
                    "the ledger here is empty; run `handoff sync` to fetch it, or write a handoff \
                     with `handoff write --task \"…\"`",
                );
            }
            resume::note_what_else_is_open(cx, request);
            error
        })?;
        if !found.resumed.is_of_other_work() {
            return Ok(found);
        }

        let Some(feature) = self.latest_feature_that_the_branch_grew_from()? else {
            return Ok(found);
        };
        let request = request.clone().feature(feature);
        let mut of_the_branch = self.resume_without_sync(&request, |_, error| error)?;
        of_the_branch.resumed.chosen_by = found.resumed.chosen_by;
        Ok(of_the_branch)
    }

    fn latest_feature_that_the_branch_grew_from(&self) -> Result<Option<String>> {
        let (handoffs, checkout) =
            self.inspect(|cx| Ok((resume::of_open_features(cx)?, cx.checkout.clone())))?;

        let ancestor = handoffs
            .iter()
            .find(|handoff| self.project.descends_from(handoff, &checkout));
        Ok(ancestor.map(|handoff| handoff.event.feature().to_owned()))
    }

    /// Remembers which handoffs the session has seen.
    pub(crate) fn note_briefed_on(&self, resumed: &Resumed) {
        let mut shown = vec![resumed.handoff.hash];
        shown.extend(resumed.diverged.iter().map(|other| other.hash));

        self.caller.note_briefed(&self.store, |briefing| {
            briefing.note(&resumed.handoff.feature, &shown, &resumed.branch_key);
        });
    }

    /// As [`resume_without_noting`](Self::resume_without_noting), asking no remote. `explain` is given the error if
    /// there is no handoff to choose.
    pub(in crate::ledger) fn resume_without_sync(
        &self,
        request: &Resume,
        explain: impl Fn(&Context, Error) -> Error,
    ) -> Result<Found> {
        let inputs = Inputs::everyday().and_roles_of(|cx| resume::feature_of(cx, request));

        let loaded = self.inspect_after_edits(&inputs, |cx| {
            let chosen = resume::choose(cx, request).map_err(|error| explain(cx, error))?;
            let (resumed, recorded) = resume::load(cx, request, chosen)?;
            Ok(Loaded {
                origins_of_checks: carried::origins_of_checks(cx, &resumed.carried)?,
                noted: loose::noted_here(cx),
                checks: RecordedChecks::of(cx, Some(&resumed.handoff.feature))?,
                checkout: cx.checkout.clone(),
                resumed,
                recorded,
            })
        })?;

        // This may take a while, so it comes last, when the cache is closed.
        let mut resumed = loaded.resumed;
        let mut noted = loaded.noted;
        if request.checks_drift() {
            resumed.drift = Some(self.project.drift(&loaded.recorded, &loaded.checkout));
            let origins = &loaded.origins_of_checks;
            carried::note_changes(&self.project, &mut resumed.carried, origins);
            noted = self.still_loose(noted);
        }

        resumed.set_loose_changes(noted);
        Ok(Found {
            resumed,
            checks: loaded.checks,
        })
    }

    /// Those of the noted changes that are still in the working tree. When the past is read they
    /// all count, since today's tree says nothing about it.
    pub(crate) fn still_loose(&self, noted: Vec<LooseChanges>) -> Vec<LooseChanges> {
        if self.caller.at.is_some() {
            return noted;
        }
        loose::still_there(&self.project, noted)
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
