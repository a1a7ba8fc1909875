//! Finding what is ready, claiming it, and giving it back.

use serde::Serialize;

use crate::error::{Error, Result};
use crate::event::Hash;
use crate::ledger::{Inputs, Ledger, Receipt};
use crate::limits;
use crate::model::Author;
use crate::model::messages::Messages;
use crate::model::ticket::backlog::{self, Claim};
use crate::model::ticket::ready::{Extent, Ready, TicketSummary};
use crate::model::ticket::{self, BacklogStatus, LeftoversSaved, Parking, Ticket};
use crate::model::trail::Recovered;
use crate::operation::Context;
use crate::query::ready::{claim_on, ready, summary_of};
use crate::query::resume::Resume;
use crate::query::stages::decide_start;
use crate::trail::Trails;

/// A feature that has just been claimed.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Claimed {
    /// The event that started it.
    pub hash: Hash,
    /// Its entry in the backlog. In JSON these keys are at the top level.
    #[serde(flatten)]
    pub ticket: TicketSummary,
    /// The text to carry on from.
    pub brief: String,
}

/// A ticket that was just started.
pub(super) struct StartedTicket {
    pub receipt: Receipt,
    /// The ticket as it was before it started.
    pub before: Ticket,
}

impl Ledger {
    /// The features that can start, and those that wait, up to `limit` of each. One whose holder has
    /// died is among the first, with what was seen of its work.
    pub fn ready(&self, limit: Option<usize>) -> Result<Ready> {
        let most = limit.unwrap_or(usize::MAX);
        let extent = Extent {
            most_ready: most,
            most_blocked: most,
            most_examined: usize::MAX,
        };
        let inputs = Inputs::backlog_if_changed();
        let mut found = self.inspect_after_edits(&inputs, |cx| Ok(ready(cx, extent)))?;

        for summary in &mut found.ready {
            if summary.status == BacklogStatus::InProgress {
                let ticket =
                    self.query(|snapshot| ticket::require(&snapshot.state, &summary.id))?;
                summary.recovered = self.work_of_the_holder(&ticket)?;
            }
        }
        Ok(found)
    }

    /// Starts the first feature that is ready. Of any number of callers at once, each gets another.
    pub fn claim(&self) -> Result<Claimed> {
        let session = self.session_to_hold_a_claim();
        let started = self.start_ticket(session, first_to_claim)?;
        self.with_its_brief(started)
    }

    /// As [`start_feature`](Self::start_feature), and gives its brief as [`claim`](Self::claim) does.
    pub fn claim_feature(&self, id: &str) -> Result<Claimed> {
        let session = self.session_to_hold_a_claim();
        let started = self.start_ticket(session, |cx| ticket::require(cx.state, id))?;
        self.with_its_brief(started)
    }

    fn with_its_brief(&self, started: StartedTicket) -> Result<Claimed> {
        let StartedTicket { receipt, before } = started;
        let id = &before.feature;
        let request = Resume::new().feature(id).bounded(true).trails(true);
        let mut resumed = self.resume(&request)?;

        // Whoever takes a ticket over is told in full of its last holder's work, and only once.
        if before.status == BacklogStatus::InProgress {
            resumed.recovered = self.work_of_the_holder(&before)?;
            let holder = before.holding_session();
            resumed
                .other_sessions
                .retain(|other| Some(other.session_id.as_str()) != holder);
        }

        // Starting has wiped out why it was parked, which whoever takes it needs most.
        if let Some(parking) = &before.parked
            && let Some(now) = &mut resumed.ticket
        {
            let parked = self.inspect(|cx| Ok(summary_of(cx, before.clone())))?;
            now.reason = parked.reason.map(|reason| format!("it was {reason}"));
            now.last_output = parked.last_output;
            if parking.went_wrong() {
                now.leftovers = parked.leftovers;
            }
        }

        let mut ticket = self.inspect(|cx| Ok(summary_of(cx, ticket::require(cx.state, id)?)))?;
        ticket.recovered.clone_from(&resumed.recovered);
        Ok(Claimed {
            hash: receipt.hash,
            ticket,
            brief: self.brief(&resumed, Some(Self::BRIEF_BYTES))?,
        })
    }

    /// Starts a feature in this worktree, or takes it over from another worktree or from a session
    /// that has died. With a workflow it then closes only through its gates.
    pub fn start_feature(&self, id: &str) -> Result<Receipt> {
        let session = self.session_to_hold_a_claim();
        let started = self.start_ticket(session, |cx| ticket::require(cx.state, id))?;
        Ok(started.receipt)
    }

    /// Gives a feature in progress back to the backlog. With a workflow, what it has changed in this
    /// worktree is set aside until it starts again.
    pub fn park_feature(&self, id: &str, reason: Option<&str>) -> Result<Receipt> {
        limits::check_document_size("the reason", reason.map_or(0, str::len))?;

        let receipt = self.record_parking(id, reason, &Parking::default())?;
        self.try_to_set_leftovers_aside();
        Ok(receipt)
    }

    pub(super) fn record_parking(
        &self,
        id: &str,
        reason: Option<&str>,
        parking: &Parking,
    ) -> Result<Receipt> {
        self.record(&Inputs::for_tickets(), |cx| {
            backlog::decide_park(&ticket::require(cx.state, id)?, reason, parking)
        })
    }

    /// Starts the ticket that `choose` gives, under one lock. `session` holds it if the caller has
    /// named none.
    pub(super) fn start_ticket(
        &self,
        session: Option<String>,
        choose: impl Fn(&Context) -> Result<Ticket>,
    ) -> Result<StartedTicket> {
        self.refuse_the_past()?;
        self.set_leftovers_aside(None)?;

        self.transact(&Inputs::for_tickets(), choose, |transaction, ticket| {
            if ticket.status == BacklogStatus::Pending
                && let Some(event) = ticket.leftovers
            {
                // No file comes back unless the start is going to be allowed.
                let (_, saved) = transaction.query(|cx| {
                    decide_start(cx, &ticket, &mut Messages::default())?;
                    cx.snapshot.load::<LeftoversSaved>(event)
                })?;
                if let Some(note) = self.bring_leftovers_back(&ticket, &saved) {
                    transaction.note(note);
                }
            }

            let mut draft = transaction
                .query(|cx| cx.with_messages(|messages| decide_start(cx, &ticket, messages)))?;
            draft.author = Author::Caller { session };
            Ok(StartedTicket {
                receipt: transaction.record(draft)?,
                before: ticket,
            })
        })
    }

    /// The caller's session as its trail shows it, if the caller has named none. A claim with no
    /// session would never lapse.
    fn session_to_hold_a_claim(&self) -> Option<String> {
        if self.caller.session.is_some() || self.caller.host.is_none() {
            return None;
        }

        let mut own = self.trails()?.as_stored();
        own.retain(|trail| self.is_own_trail(trail));
        let [only] = own.try_into().ok()?;
        Some(only.session)
    }

    /// What was seen of the session that holds the ticket, in whichever worktree it ran.
    fn work_of_the_holder(&self, ticket: &Ticket) -> Result<Option<Recovered>> {
        let (Some(run), Some(session)) = (&ticket.run, ticket.holding_session()) else {
            return Ok(None);
        };
        let Some(worktree) = self.project.worktree_with_id(&run.worktree) else {
            return Ok(None);
        };
        let trails = Trails::new(&worktree, &self.store, &self.secrets);
        let Some(trail) = trails.starting_with(session) else {
            return Ok(None);
        };

        let work = self.work_of_session(&trails, trail, &mut trails.latest())?;
        if !work.recovered.tells_of_work() {
            return Ok(None);
        }
        Ok(Some(work.recovered))
    }
}

fn first_to_claim(cx: &Context) -> Result<Ticket> {
    // With a workflow nothing else can start here while a dead session's ticket is in progress.
    if cx.project.has_workflow()
        && let Some(here) = ticket::in_progress(cx.state, Some(&cx.worktree)).pop()
        && claim_on(cx, &here) == Claim::Lapsed
    {
        return Ok(here);
    }

    match ready(cx, Extent::first_ready(1)).ready.first() {
        Some(first) => ticket::require(cx.state, &first.id),
        None => Err(Error::not_found(
            "no feature is ready",
            "see what waits with `handoff ready`, or add one with `handoff feature new`",
        )),
    }
}
