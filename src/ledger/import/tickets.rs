//! Deciding which of another tracker's tickets are new.

use std::collections::HashSet;

use indexmap::IndexSet;

use super::request::{ImportKind, ImportedFile};
use crate::document::trackers::{Tracked, TrackedItem};
use crate::error::{Error, Result};
use crate::event::{Hash, Timestamp};
use crate::limits;
use crate::model::ticket::graph::{Graph, cycle_in_words, relink_command};
use crate::model::ticket::{self, BacklogStatus, ClosedElsewhere, FeatureEdited, Folders, Ticket};
use crate::model::{Draft, Origin, recorded_source};
use crate::operation::{Context, refuse_secret_name};
use crate::text::{counted, json, listed};

/// A tracker's tickets, as they were found.
pub struct FoundTickets {
    pub tracked: Tracked,
    /// Stands in for a time that a ticket does not give.
    pub undated: Timestamp,
}

/// The report on the tickets, and the events for those that are new or have been closed since.
pub fn decide_tickets(
    cx: &Context,
    report: ImportedFile,
    found: &FoundTickets,
) -> (ImportedFile, Vec<Draft>) {
    let tracked = &found.tracked;
    let mut import = TicketImport {
        found,
        report,
        drafts: Vec::new(),
        folders: Folders::default(),
        graph: Graph::new(cx.state),
    };
    import.report.kind = Some(ImportKind::Tickets);
    import.report.problems.clone_from(&tracked.problems);

    let mut seen = HashSet::new();
    for item in &tracked.items {
        let added = if seen.insert(&item.id) {
            import.add(cx, item)
        } else {
            Err(Error::refused("it is there twice", "only the first counts"))
        };
        if let Err(error) = added {
            let problem = error.within(format_args!("ticket `{}`", item.id));
            import.report.problems.push(problem.to_string());
        }
    }

    if !import.drafts.is_empty() {
        import.warn_of_what_stays_blocked(cx);
    }
    (import.report, import.drafts)
}

struct TicketImport<'a> {
    found: &'a FoundTickets,
    report: ImportedFile,
    drafts: Vec<Draft>,
    folders: Folders,
    graph: Graph<'a>,
}

impl TicketImport<'_> {
    fn add(&mut self, cx: &Context, item: &TrackedItem) -> Result<()> {
        let id = &item.id;
        limits::check_name("feature", id)?;
        refuse_secret_name(cx.secrets, "feature", id)?;
        limits::check_document_size("its text", json::to_line(&item.ticket).len())?;

        let key = Hash::of(format!("{} {id}", self.found.tracked.tracker));
        if let Some(known) = ticket::find(cx.state, id) {
            let is_the_same =
                recorded_source(cx.state, key).is_some() || known.title == item.ticket.title;
            if !is_the_same {
                return Err(Error::refused(
                    "another feature in the backlog has that id",
                    "it is not imported; add it by hand under another",
                ));
            }
            self.follow_status(item, &known);
            return Ok(());
        }

        let mut body = item.ticket.clone();
        body.folder = self.folders.next_for(cx.state, id);
        body.imported = Some(Origin {
            key,
            time: item.created.unwrap_or(self.found.undated),
            ..Origin::default()
        });
        self.graph.plan(id, body.status, body.links());
        self.drafts.push(Draft::new(Some(id), &body));
        self.report.imported += 1;
        Ok(())
    }

    /// Of a ticket that we have, only its being closed there is taken in, and only if nobody has
    /// taken it up here.
    fn follow_status(&mut self, item: &TrackedItem, known: &Ticket) {
        let is_untouched = known.status == BacklogStatus::Pending && !known.was_tried;
        if !is_untouched || item.ticket.status == BacklogStatus::Pending {
            self.report.known += 1;
            return;
        }

        let closed = ClosedElsewhere {
            status: item.ticket.status,
            gates: item.ticket.gates.clone(),
            extra: item.ticket.extra.clone(),
        };
        let body = FeatureEdited {
            closed_elsewhere: Some(closed),
            ..FeatureEdited::default()
        };
        self.graph
            .preload(&item.id, item.ticket.status, known.links.clone());
        self.drafts.push(Draft::new(Some(&item.id), &body));
        self.report.imported += 1;
    }

    fn warn_of_what_stays_blocked(&mut self, cx: &Context) {
        let tracked = &self.found.tracked;
        let mut unknown = IndexSet::new();

        for item in &tracked.items {
            if self.graph.status(&item.id) != Some(BacklogStatus::Pending) {
                continue;
            }
            for other in item.ticket.links().after {
                if self.graph.status(&other).is_none() {
                    unknown.insert(other);
                }
            }
            if let Some(cycle) = self.graph.cycle_from(&item.id) {
                let fix = relink_command(&cycle[0]);
                cx.warn(format!(
                    "{}; break it, as with `{fix}`",
                    cycle_in_words(&cycle)
                ));
            }
        }

        if !unknown.is_empty() {
            cx.warn(format!(
                "tickets wait for {}, which the backlog lacks; `handoff ready` shows them as blocked",
                listed(unknown)
            ));
        }
        if tracked.passed_over > 0 {
            let records = counted(tracked.passed_over, "record");
            cx.note(format!("passed over what is no piece of work: {records}"));
        }
    }
}
