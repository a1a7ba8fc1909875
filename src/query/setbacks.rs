//! Work that went wrong and now waits for a person, each with the cause that its events give.

use super::finding::Finding;
use super::obstacles::reasons_of;
use crate::error::Result;
use crate::event::{Event, Hash, Order, Timestamp};
use crate::model::dispatch::{self, DispatchReturned, DispatchState, DispatchVerified, Record};
use crate::model::lifecycle::FeatureReopened;
use crate::model::role::{self, ContextWritten};
use crate::model::ticket::graph::relink_command;
use crate::model::ticket::questions::stage_questions;
use crate::model::ticket::ready::dead_ends;
use crate::model::ticket::{self, RunOutcome, StageBlocked, StageRejected};
use crate::model::{Direction, body_of, feature};
use crate::operation::Context;
use crate::store::Selection;
use crate::text::shell_flag;

/// Among how many of the events before a parking its stage's last one is looked for.
const EVENTS_BEFORE_A_PARKING: usize = 20;

/// A ticket that an unattended run has parked.
pub struct Parking {
    pub feature: String,
    pub outcome: RunOutcome,
    /// The event that parked it.
    pub hash: Hash,
    /// That event with its body. An error counts only where the event is needed.
    pub loaded: Result<(Event, FeatureReopened)>,
}

/// The parked ticket of one feature, or those of all.
pub fn load_parkings(cx: &Context, only: Option<&str>) -> Vec<Parking> {
    let tickets = match only {
        Some(name) => Vec::from_iter(ticket::find(cx.state, name)),
        None => ticket::parked_by_a_run(cx.state, usize::MAX),
    };

    let mut parkings = Vec::new();
    for ticket in tickets {
        // Only a run gives an outcome.
        if let Some(parked) = ticket.parked
            && let Some(outcome) = parked.outcome
        {
            parkings.push(Parking {
                feature: ticket.feature,
                outcome,
                hash: parked.event,
                loaded: cx.snapshot.load(parked.event),
            });
        }
    }
    parkings
}

/// The setbacks of one feature, or of all. `parkings` are those of the same features.
pub fn setbacks(cx: &Context, only: Option<&str>, parkings: Vec<Parking>) -> Result<Vec<Finding>> {
    let mut found = Vec::new();

    for parking in parkings {
        found.extend(parked_ticket(cx, parking)?);
    }

    let mut records = dispatch::rejected(cx.state, only);
    records.retain(|record| is_open(cx, &record.summary.feature));
    records.extend(dispatch::violated(cx.state, only));
    for record in &records {
        found.push(unsettled_dispatch(cx, record)?);
    }

    found.extend(stuck_roles(cx, only)?);
    found.extend(tickets_at_a_dead_end(cx, only));
    Ok(found)
}

fn is_open(cx: &Context, name: &str) -> bool {
    feature::find(cx.state, name).is_some_and(|feature| feature.is_open())
}

/// `None` while it waits for an answer, since its question is listed.
fn parked_ticket(cx: &Context, parking: Parking) -> Result<Option<Finding>> {
    let name = &parking.feature;
    if !stage_questions(cx.state, name).is_empty() {
        return Ok(None);
    }

    let (event, reopened) = parking.loaded?;
    let outcome = parking.outcome.in_words();
    let flag = shell_flag("--feature", name);

    let finding = match last_setback(cx, name, event.order(), parking.outcome) {
        Some(Setback::Answered) => {
            let message = "parked for a question that is now settled, so it can run again";
            Finding::about(name, message, format!("handoff workflow run {flag}"))
        }
        setback => {
            let reason = match setback {
                Some(Setback::InWords(whole)) => whole,
                _ => reopened.reason.unwrap_or_default(),
            };
            let mut message = format!("parked ({outcome}): {reason}");
            if let Some(parked) = reopened.parked.filter(|it| !it.output.is_empty()) {
                message += &format!("\nThe last lines printed:\n{}", parked.output);
            }
            Finding::about(name, &message, format!("handoff resume {flag}"))
        }
    };
    Ok(Some(finding.of_kind("parked").at(event.header().time)))
}

/// What a stage said last before its feature was parked.
enum Setback {
    /// It only asked a question, which is no longer open.
    Answered,
    InWords(String),
}

/// A parking keeps only the start of a long reason. The stage's own event has all of it.
fn last_setback(
    cx: &Context,
    feature: &str,
    parking: Order,
    outcome: RunOutcome,
) -> Option<Setback> {
    let earlier = Selection {
        feature: Some(feature),
        before: Some(parking),
        ..Selection::default()
    };
    let entries = cx
        .snapshot
        .entries(&earlier, Direction::Descending, EVENTS_BEFORE_A_PARKING);
    let last = entries.iter().find(|it| it.kind.starts_with("stage."))?;
    let event = cx.snapshot.shown(cx.snapshot.event(last)?);

    match outcome {
        RunOutcome::Rejected => {
            let rejected: StageRejected = body_of(&event)?;
            let reasons = reasons_of(cx.snapshot, &rejected).join("; ");
            let words = format!("{} is rejected: {reasons}", rejected.stage);
            Some(Setback::InWords(words))
        }
        RunOutcome::Blocked => {
            let blocked: StageBlocked = body_of(&event)?;
            if blocked.question.is_some() && blocked.needs.is_empty() {
                return Some(Setback::Answered);
            }
            let request = blocked.request_within(usize::MAX);
            Some(Setback::InWords(format!(
                "{} is blocked: {request}",
                blocked.stage
            )))
        }
        _ => None,
    }
}

fn unsettled_dispatch(cx: &Context, record: &Record) -> Result<Finding> {
    let summary = &record.summary;
    let agent = &summary.agent;

    let (message, cause) = match (summary.state, record.verified, record.returned) {
        (DispatchState::Rejected, Some(hash), _) => {
            let (_, verified): (_, DispatchVerified) = cx.snapshot.load(hash)?;
            let notes = verified.notes.unwrap_or(verified.verdict);
            (format!("the work of {agent} was rejected: {notes}"), hash)
        }
        (_, _, Some(hash)) => {
            let (_, returned): (_, DispatchReturned) = cx.snapshot.load(hash)?;
            let files = returned.violations.join(", ");
            (
                format!("{agent} changed what it must not touch: {files}"),
                hash,
            )
        }
        _ => (
            format!("the work of {agent} is not settled"),
            record.first.hash,
        ),
    };

    let command = format!("handoff dispatch show {}", summary.id);
    let finding = Finding::about(&summary.feature, &message, command);
    Ok(finding.of_kind("dispatch").at(time_of(cx, cause)))
}

fn time_of(cx: &Context, event: Hash) -> Option<Timestamp> {
    Some(cx.snapshot.entry(event)?.time)
}

fn stuck_roles(cx: &Context, only: Option<&str>) -> Result<Vec<Finding>> {
    let mut found = Vec::new();

    for mark in role::stuck(cx.state, only) {
        if !is_open(cx, &mark.feature) {
            continue;
        }

        let (_, context): (_, ContextWritten) = cx.snapshot.load(mark.hash)?;
        let mut message = format!("{} cannot get past an error", mark.asker());
        if !context.findings.is_empty() {
            message += &format!(": {}", context.findings.join("; "));
        }

        let command = format!("handoff show {}", mark.hash.short());
        let finding = Finding::about(&mark.feature, &message, command);
        found.push(finding.of_kind("role").at(mark.time));
    }
    Ok(found)
}

fn tickets_at_a_dead_end(cx: &Context, only: Option<&str>) -> Vec<Finding> {
    let mut found = Vec::new();

    for (id, why) in dead_ends(cx.state) {
        if only.is_none_or(|name| name == id) {
            let active = feature::find(cx.state, &id).map(|feature| feature.active);
            let finding =
                Finding::about(&id, &format!("it cannot start: {why}"), relink_command(&id));
            found.push(finding.of_kind("blocked").at(active));
        }
    }
    found
}
